import { expect, test } from "vitest";
import { READ, runOnWire } from "../../testing/provider-harness.ts";
import { signatureOf } from "../../testing/provider-memory.ts";
import { CarriedParts } from "./carried.ts";

const thinking = "The total must be in a.txt.";
const turn = (id, more, signature) => ({
  calls: [
    { ...READ, id, signature },
    { ...READ, id: `${id}2` },
  ],
  ...more,
});

test.each([
  ["Gemini's signatures", "openai-compatible", {}, "c2ln", "c2ln"],
  ["DeepSeek's reasoning", "openai-compatible", { thinking }, undefined, thinking],
  ["DeepSeek's empty reasoning", "openai-compatible", { thinking: "" }, undefined, "reasoning_content"],
  ["OpenRouter's details", "openai-compatible", { thinking, thinkingAs: "reasoning_details" }, undefined, "sealed"],
  ["Claude's thinking", "anthropic", { thinking }, undefined, signatureOf(thinking)],
  ["Claude's omitted thinking", "anthropic", { thinking: "" }, undefined, signatureOf("")],
])("%s: sent back in every later turn, and recorded", async (_what, provider, more, signature, recorded) => {
  const run = await runOnWire({ provider }, [turn("a", more, signature), turn("b", more, signature), "42"]);
  expect(run).toMatchObject({ status: "draft", output: "42" });
  expect(JSON.stringify((await run.events("model_replied"))[0])).toContain(recorded);
});

test("a server that refuses reasoning_content, as Groq does, is sent none", async () => {
  expect((await runOnWire({}, [turn("a", { thinking, thinkingAs: "reasoning" }), "42"])).output).toBe("42");
});

test("Claude's blocks keep their order, the redacted ones too", async () => {
  const reply = turn("a", { thinking, text: "Looking.", redacted: "sealed" });
  const { server } = await runOnWire({ provider: "anthropic" }, [reply, "42"]);
  expect(server.requests[1].body.messages[1].content).toMatchObject([
    { type: "thinking", thinking },
    { type: "text", text: "Looking." },
    { type: "redacted_thinking", data: "sealed" },
    { id: "a" },
    { id: "a2" },
  ]);
});

test.each([{}, { finish: "max_tokens" }])(
  "a turn of nothing but thinking, with %j, does not end the run",
  async (more) => {
    expect((await runOnWire({ provider: "anthropic" }, [{ thinking, ...more }, "42"])).output).toBe("42");
  },
);

test("a prompt that shrinks as old thinking is dropped brings no warning", async () => {
  const replies = [turn("a", { thinking, usage: { input: 900, output: 20 } }), "42"];
  expect(await (await runOnWire({ provider: "anthropic" }, replies)).events("notice")).toEqual([]);
});

test("a signature that comes in a later piece of its call is kept, and malformed fields are passed over", () => {
  const parts = new CarriedParts();
  const extra_content = { google: { thought_signature: "late" } };
  for (const call of [
    { index: 0, id: "a" },
    { index: 1, id: "b" },
    { index: 0, extra_content },
  ])
    parts.note({ choices: [{ delta: { tool_calls: [call], reasoning_content: null, reasoning_details: "x" } }] });
  expect([parts.ofCall("a"), parts.ofCall("b"), parts.ofReply(false)]).toEqual([{ extra_content }, {}, {}]);
});
