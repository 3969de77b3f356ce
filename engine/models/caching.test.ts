import { expect, test } from "vitest";
import { runBilledTask } from "../../testing/billed-task.ts";
import { PromptCache } from "../../testing/cache-billing.ts";
import { ModelSettings } from "../settings/schema.ts";
import { asksForCaching } from "./caching.ts";

const LONG = 20_000;

test.each([
  ["Anthropic's wire", { callsInTurn: 1 }],
  ["Anthropic's wire, with turns longer than the look-back", { callsInTurn: 12, fileChars: 2000 }],
  ["the compatible wire", { entry: { provider: "openai-compatible", prompt_caching: true } }],
] as const)("on %s each turn reads the whole prompt before it, and is charged as billed", async (_, task) => {
  const { status, usage, server, events } = await runBilledTask({ turns: 5, fileChars: LONG, ...task });
  expect(status).toBe("draft");
  const prompts = server.bills.map(({ plain, read, written }) => plain + read + written);
  // The first prompt is below the minimum length.
  expect(server.bills.map(({ read }) => read)).toEqual([0, 0, ...prompts.slice(1, -1)]);
  expect(usage.cost_usd).toBeCloseTo(server.charged(), 9);
  const last = events.findLast(({ kind }) => kind === "model_replied");
  expect(last.spend).toMatchObject({ input_tokens: prompts[4], cache_read_tokens: prompts[3] });
});

test("a task with no tools pays for no write", async () => {
  const plan = { agent: undefined, context: "word ".repeat(3800) };
  const { status, server } = await runBilledTask({ turns: 1, fileChars: 0, plan });
  expect(status).toBe("draft");
  expect(server.bills[0].plain).toBeGreaterThan(4096);
  expect(server.bills[0].written).toBe(0);
});

test("an unknown server is sent no cache_control", async () => {
  const { server } = await runBilledTask({ turns: 2, fileChars: LONG, entry: { provider: "openai-compatible" } });
  expect(server.requests).toHaveLength(2);
  expect(JSON.stringify(server.requests)).not.toContain("cache_control");
});

test.each([
  [true, "https://api.anthropic.com/v1", "claude-sonnet-4-5", { provider: "anthropic" }],
  [false, "https://api.anthropic.com/v1", "claude-sonnet-4-5", { provider: "anthropic", prompt_caching: false }],
  [false, "https://api.anthropic.com/v1", "claude-sonnet-4-5", {}],
  [false, "http://127.0.0.1:8080/v1", "qwen3", { provider: "anthropic" }],
  [true, "https://openrouter.ai/api/v1", "anthropic/claude-sonnet-4.5", {}],
  [true, "https://openrouter.ai/api/v1", "qwen/qwen3-coder-plus", {}],
  [false, "https://openrouter.ai/api/v1", "openai/gpt-4o", {}],
  [false, "https://api.openai.com/v1", "gpt-4o", {}],
])("caching is asked for: %s, at %s for %s with %o", (asks, base_url, model, more) => {
  expect(asksForCaching(ModelSettings.parse({ id: "m", base_url, model, ...more }))).toBe(asks);
});

test("the stand-in keeps the documented rules", () => {
  const prompt = (first: string, blocks: number, marks: number[]) => {
    const content = Array.from({ length: blocks }, (_, at) => ({
      type: "text",
      text: at === 0 ? first : "more",
      ...(marks.includes(at) && { cache_control: { type: "ephemeral" } }),
    }));
    return { messages: [{ role: "user", content }] };
  };
  const long = "x".repeat(LONG);
  const cache = new PromptCache();
  expect(cache.bill(prompt("short", 1, [0]))).toMatchObject({ read: 0, written: 0 });
  const { written } = cache.bill(prompt(long, 1, [0]));
  expect(written).toBeGreaterThan(4096);
  expect(cache.bill(prompt(long, 1, [])).read).toBe(0);
  expect(cache.bill(prompt(`${long}.`, 1, [0])).read).toBe(0);
  expect(cache.bill(prompt(long, 21, [20])).read).toBe(0);
  expect(cache.bill(prompt(long, 20, [19])).read).toBe(written);
  expect(cache.bill(prompt(long, 5, [0, 1, 2, 3, 4]))).toBeNull();
});
