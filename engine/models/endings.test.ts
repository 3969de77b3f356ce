import { expect, test } from "vitest";
import { python } from "../../testing/model-server.ts";
import { READ, runOnWire, WIRES } from "../../testing/provider-harness.ts";

test.each([
  ["openai-compatible", { finish: "content_filter" }, /content filter.*content_filter/],
  ["openai-compatible", { finish: "RECITATION" }, /content filter.*RECITATION/],
  ["openai-compatible", { finish: "insufficient_system_resource" }, /insufficient_system_resource/],
  ["openai-compatible", { finish: "error" }, /before the model had finished/],
  ["openai-compatible", { refusal: "I cannot help." }, /refused: I cannot help/],
  ["openai-compatible", { refusal: "I cannot", finish: "length" }, /refused: I cannot/],
  ["openai-compatible", { finish: "content_filter", calls: [READ] }, /content filter/],
  ["anthropic", { finish: "refusal" }, /refused to go on/],
  ["anthropic", { refusal: "Against policy." }, /refused: Against policy/],
  ["anthropic", { finish: "pause_turn" }, /pause_turn/],
  ["anthropic", { finish: "model_context_window_exceeded" }, /context filled up/],
])("on %s, a reply that ends with %j blocks, and is charged", async (provider, ending, cause) => {
  const run = await runOnWire({ provider }, [{ text: "The total is", ...ending }]);
  expect(run).toMatchObject({ status: "blocked", code: "G6_E_MODEL_NO_ANSWER", output: "" });
  expect(run.message).toMatch(cause);
  expect(run.usage).toMatchObject({ tokens: 120, tokens_basis: "measured", tool_calls: 0 });
  expect((await run.events("model_failed"))[0].text).toContain("The total is");
});

test("code in a filtered reply does not run", async () => {
  const reply = { text: python("final_answer(1)"), finish: "content_filter" };
  const run = await runOnWire({}, [reply], { agent: { agent_type: "code" } });
  expect([run.code, await run.events("code_started")]).toEqual(["G6_E_MODEL_NO_ANSWER", []]);
});

test.each(["eos", "STOP", "eos_token"])("%s is an ordinary end", async (finish) => {
  expect(await runOnWire({}, [{ text: "42", finish }])).toMatchObject({ status: "draft", output: "42" });
});

test.each([
  [WIRES[0], { text: "Let me look.", finish: "tool_calls" }],
  [WIRES[0], { text: "Let me look.", finish: "function_call_filter: MALFORMED_FUNCTION_CALL" }],
  [WIRES[1], { text: "Let me look.", finish: "tool_use" }],
  [WIRES[0], "<read_file><path>a.txt</path></read_file>"],
  [WIRES[1], "<function=read_file><parameter=path>a.txt</parameter></function>"],
])("on %s, %j is sent back to be written again", async (provider, reply) => {
  const run = await runOnWire({ provider }, [reply, { calls: [READ] }, "42"]);
  expect(run).toMatchObject({ output: "42", usage: { failed_steps: 1, tool_calls: 1 } });
});

test("an agent with no tools is told so when it writes a call in markup", async () => {
  const run = await runOnWire({}, ["<function=search>{}</function>", "42"], {});
  expect(run.output).toBe("42");
  expect((await run.events("reply_unread"))[0].told).toContain("no tools");
});
