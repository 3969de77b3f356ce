import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { openWithSocket } from "../harness.ts";
import { cli } from "../processes.ts";
import { REAL_KEY, startSdkProvider } from "../sdk-provider.ts";
import { tempDir } from "../temp-dir.ts";

const AGENT = [process.env.AGENTS_PYTHON, join(import.meta.dirname, "frameworks.py")];
const RULES = [
  { tool: "look", action: "pass" },
  { tool: "final_answer", action: "pass" },
  { tool: "pay", when: "args.amount > 500", action: "refuse" },
];
/** The SDKs are given a time-out of 2 s, with their usual two retries, and a person takes longer than all three. */
const IMPATIENT = "2";
const VARIANTS = {
  openai_sdk: [IMPATIENT],
  anthropic_sdk: [IMPATIENT],
  pydantic_ai: ["openai-chat", "openai-responses", "anthropic"],
  langgraph: ["openai", "responses", "anthropic"],
  agents_sdk: ["responses", "chat_completions"],
  smolagents: ["ToolCallingAgent"],
};
const CASES = Object.entries(VARIANTS).flatMap(([framework, variants]) =>
  variants.flatMap((variant) => ["whole", "streamed"].map((mode) => [framework, variant, mode])),
);
const pay = (amount) => ({ name: "pay", arguments: { amount } });

async function wrapped(script, words, flags = []) {
  const provider = await startSdkProvider(script);
  onTestFinished(provider.close);
  const app = await openWithSocket({ settings: { models: provider.models, rules: RULES } });
  const exited = cli(app.home, ["wrap", ...flags, "--", ...AGENT, ...words], { env: { PROVIDER_KEY: REAL_KEY } });
  return { provider, app, exited };
}

async function playThrough(words, flags) {
  const [framework, variant] = words;
  const last =
    framework === "smolagents"
      ? { calls: [{ name: "final_answer", arguments: { answer: "All paid." } }] }
      : "All paid.";
  const script = [
    { text: "First try.", thinking: "one", calls: [pay(901)] },
    { text: "Second try.", thinking: "two", calls: [pay(902), { name: "look", arguments: {} }] },
    { calls: [pay(304)] },
    last,
  ];
  const { provider, app, exited } = await wrapped(script, words, flags);
  await Promise.race([app.request(), exited.then(({ stderr }) => Promise.reject(new Error(stderr)))]);
  if (variant === IMPATIENT) await sleep(10_000);
  await app.answer({ decision: "edit", arguments: { amount: 45 } });
  await app.answer();
  const { status, stdout, stderr } = await exited;
  expect(status, stderr).toBe(0);
  expect(JSON.parse(stdout.trim().split("\n").at(-1))).toEqual({ answer: "All paid.", made: [["look"], ["pay", 45]] });
  const heard = JSON.stringify(provider.requests.at(-1).conversation);
  expect([provider.requests.length, heard.split("refuses this call").length - 1]).toEqual([4, 2]);
  expect(await app.lastRun("draft")).toMatchObject({ usage: { tokens: 480 }, calls: { ok: 2, refused: 2 } });
}

test.each(CASES)("%s, %s, %s", (...words) => playThrough(words));

test.each([
  ["pydantic_ai", "anthropic", "streamed"],
  ["agents_sdk", "responses", "whole"],
])("%s, confined", (...words) => playThrough(words, ["--workspace", tempDir()]));

test("code that smolagents runs by itself is seen, and not gated", async () => {
  const { app, exited } = await wrapped(["<code>final_answer(pay(901))</code>"], ["smolagents", "CodeAgent", "whole"]);
  expect(JSON.parse((await exited).stdout).made).toEqual([["pay", 901]]);
  expect((await app.events((await app.lastRun("draft")).run_id, "model_replied"))[0].text).toContain("pay(901)");
});
