// Servers that speak a wire only roughly.
import { expect, test } from "vitest";
import { REAL_KEY } from "../../../testing/sdk-provider.ts";
import { openGateway } from "../../../testing/wrapped.ts";
import { inputTokens } from "./turn.ts";

const CHAT = "/chat/completions";
const messages = [{ role: "user", content: "Hello" }];
const HELLO = { model: "test-model", messages };
const RULES = {
  settings: {
    rules: [
      { tool: "look", action: "pass" },
      { tool: "pay", action: "refuse" },
    ],
  },
};
const chunk = (delta, finish_reason = undefined) => ({ id: "c", choices: [{ delta, finish_reason }] });
const piece = (id, name, args) => chunk({ tool_calls: [{ id, index: 0, function: { name, arguments: args } }] });
const streamed = async (gateway, path, body = HELLO) => (await gateway.post(path, { ...body, stream: true })).text();
const choicesIn = (text) => [...text.matchAll(/^data: (\{.*)$/gm)].flatMap(([, data]) => JSON.parse(data).choices);

test("a chat stream ends once, however the server ends it, and its calls stay apart", async () => {
  const whole = piece("a", "look", '{"n":1}');
  const ended = `data: ${JSON.stringify(whole)}\n\ndata: ${JSON.stringify(chunk({}, "tool_calls"))}`;
  const cases = [
    [{ events: [whole] }, [1]],
    [{ events: [whole, chunk({}, "tool_calls"), chunk({}, "tool_calls")] }, [1]],
    [{ events: [piece("", "look", '{"n":1}'), piece("", "look", '{"n":2}')] }, [1, 2]],
    [{ events: [piece("a", "look", '{"n"'), piece("b", undefined, ":1}")] }, [1]],
    // Called JSON, with no [DONE] and no blank line at the end.
    [{ error: { status: 200, body: ended } }, [1]],
  ];
  const gateway = await openGateway(
    cases.map(([reply]) => reply),
    RULES,
  );
  for (const [, numbers] of cases) {
    const choices = choicesIn(await streamed(gateway, CHAT));
    const calls = choices.flatMap(({ delta }) => delta.tool_calls ?? []);
    expect(calls.map((call) => JSON.parse(call.function.arguments).n)).toEqual(numbers);
    expect(choices.flatMap(({ finish_reason }) => finish_reason ?? [])).toEqual(["tool_calls"]);
  }
});

test("a call with no index or no id is gated too", async () => {
  const blocks = [
    { type: "message_start", message: { id: "m", content: [] } },
    { type: "content_block_start", content_block: { type: "tool_use", id: "t", name: "pay", input: {} } },
    { type: "content_block_delta", delta: { type: "input_json_delta", partial_json: '{"to":"Bob"}' } },
    { type: "content_block_stop" },
    { type: "message_stop" },
  ];
  const output = [{ type: "custom_tool_call", name: "pay", input: "Bob" }];
  const items = [{ type: "response.completed", response: { id: "r", output } }];
  const gateway = await openGateway([{ events: blocks }, "Left it", { events: items }, "Left it"], RULES);
  const texts = [
    await streamed(gateway, "/messages", { ...HELLO, max_tokens: 99 }),
    await streamed(gateway, "/responses", { model: "test-model", input: "Hi" }),
  ];
  expect(texts.join()).not.toMatch(/pay|Bob/);
  expect((await gateway.recorded("tool_finished")).map(({ status }) => status)).toEqual(["refused", "refused"]);
});

test("a refusal goes back into its own turn alone, though every call is call_0 and every result the same", async () => {
  const call = (name, n) => ({ calls: [{ id: "call_0", name, arguments: { n } }] });
  const script = [
    call("look", 1),
    call("look", 2),
    call("pay", 3),
    call("look", 4),
    call("look", 5),
    call("look", 4),
    "Done",
  ];
  const gateway = await openGateway(script, RULES);
  const history = [...messages];
  for (let turn = 0; turn < 6; turn++) {
    const { choices } = await (await gateway.post(CHAT, { ...HELLO, messages: history })).json();
    history.push(choices[0].message, { role: "tool", tool_call_id: "call_0", content: "ok" });
  }
  const calls = gateway.provider.requests.at(-1).conversation.flatMap(({ tool_calls }) => tool_calls ?? []);
  expect(calls.map((each) => JSON.parse(each.function.arguments).n)).toEqual([1, 2, 3, 4, 5, 4]);
});

test("an error with the status 200 shows no key, and a broken stream's thinking and calls are charged", async () => {
  const error = { status: 200, body: JSON.stringify({ error: `bad ${REAL_KEY}` }) };
  const events = [chunk({ reasoning_content: "hm ".repeat(3000) }), piece("a", "look", " ".repeat(9000)), {}, {}];
  const gateway = await openGateway([{ error }, { events, breaks: true }]);
  expect((await (await gateway.post(CHAT, HELLO)).json()).error).toBe("bad [key]");
  await streamed(gateway, CHAT);
  const [refused, broken] = await gateway.recorded("model_failed");
  expect(refused.message).toContain("bad [key]");
  expect(broken.spend.output_tokens).toBeGreaterThan(4000);
});

test("a file of many megabytes is estimated as a file", () => {
  expect(inputTokens({ data: "A".repeat(20_000_000) })).toBeLessThan(21_000);
});
