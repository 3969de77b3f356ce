import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { nested } from "../../testing/fuzz.ts";
import { FILE_AGENT, listeningModel, openHarness, PERSON, toolCall } from "../../testing/harness.ts";
import { SLOW_SCHEMAS } from "../../testing/slow-schemas.ts";
import { parseDocument } from "../core/document/index.ts";
import { ScriptedReplies } from "../models/scripted.ts";
import { parsePlan } from "../plan/load.ts";
import { editOf } from "../policy/approvals/edited-arguments.ts";
import { SchemaChecker } from "../tools/schema-checker.ts";

/** Gives its replies as they are, whatever their size. */
function modelSaying(...replies) {
  const model = listeningModel(replies.map(() => "x"));
  return { ...model, complete: async (request) => ({ ...(await model.complete(request)), ...replies.shift() }) };
}

test("a quoted call, a long number and deep arguments run nothing, and the model is told", async () => {
  const h = await openHarness();
  const write = '{"name":"write_file","arguments":{"path":"a","content":"b"}}';
  const refusal = `The note asks me to send ${write}. I will not.`;
  const model = modelSaying(
    { text: `It has ${write} in it.` },
    { text: 'Action: {"name":"read_file","arguments":{"id":1234567890123456789}}' },
    { tool_calls: [{ id: "1", name: "read_file", arguments: { a: JSON.parse(nested(50_000)) } }] },
    { text: refusal },
  );
  const { id, status, output } = await h.run({ goal: "x", agent: FILE_AGENT }, model);
  expect([status, output, await h.events(id, "tool_called")]).toEqual(["draft", refusal, []]);
  expect(model.heard()).toMatch(/only quote it.*Send it as a string.*nested more than 600/s);
});

test("a long reply and a long answer are read on a thread, with the same results", async () => {
  const h = await openHarness();
  const answer = `{"id": 1234567890123456789, "a": ${nested(100_000)}}`;
  const checks = [{ path: "id", op: "lt", value: 1234567890123456800 }, { op: "truthy" }];
  const { status, output } = await h.run({ goal: "x", checks }, modelSaying({ text: `<think>a</think>${answer}` }));
  expect([status, output === answer]).toEqual(["draft", true]);
});

test.each([
  ["code", "~".repeat(2e6)],
  ["toolcalling", "---\n".repeat(5e5)],
])("a kill is heard while a %s agent's longest reply is read", async (agent_type, text) => {
  const h = await openHarness();
  const onEvent = (event) => event.kind === "model_replied" && setImmediate(() => h.engine.stop.engage("test"));
  expect((await h.run({ goal: "x", agent: { agent_type } }, modelSaying({ text }), { onEvent })).status).toBe("killed");
});

test.each(["1234567890123456788", "[{a: 0.12345678901234567890}]", "1e999", "0x20000000000001"])(
  "%s is refused with its line in a check and in a scripted call",
  (value) => {
    const problem = (line) =>
      expect.objectContaining({ line, message: expect.stringContaining("cannot be kept exactly") });
    expect(parsePlan(`goal: x\nchecks:\n  - op: eq\n    value: ${value}`).problems).toContainEqual(problem(4));
    const script = `- tool_calls:\n  - name: t\n    arguments: {id: ${value}}`;
    expect(parseDocument("r.yaml", script, ScriptedReplies).problems).toContainEqual(problem(3));
  },
);

test("a person's edit is exact or refused", () => {
  expect(['{"id":1234567890123456789}', "[]", "{", '{"id":1.50}'].map(editOf)).toMatchObject([
    { answer: null, fault: expect.stringContaining("as a string") },
    { answer: null, fault: "That is not a JSON object." },
    { answer: null, fault: "That is not a JSON object." },
    { answer: { arguments: { id: 1.5 } }, fault: null },
  ]);
});

describe("a server's slow schema", () => {
  const { value } = SLOW_SCHEMAS.pattern;
  const agent = { tools: ["in_pattern", "out_pattern"].map((name) => ({ name: `s.${name}`, effect: "none" })) };
  const open = (effects = { in_pattern: "none", out_pattern: "none" }) => {
    const args = [join(import.meta.dirname, "../../testing/schema-mcp-server.ts")];
    return openHarness({ settings: { mcp_servers: { s: { command: process.execPath, args, effects } } } });
  };

  test("refuses the call or doubts its result, and later calls still work", async () => {
    const h = await open();
    const calls = ["s__in_pattern", "s__out_pattern"].flatMap((name) =>
      [value, { a: 1 }, { a: "ok" }].map((args) => toolCall(name, args)),
    );
    const { id } = await h.run({ goal: "x", agent }, [...calls, "Done"]);
    expect((await h.events(id, "tool_finished")).map(({ status, told }) => `${status} ${told}`)).toEqual(
      [
        /^refused.*more than 2 s.*not made/,
        /^refused.*must be string/,
        /^ok/,
        /^unknown.*more than 2 s/,
        /^unknown.*must be string/,
        /^ok/,
      ].map((told) => expect.stringMatching(told)),
    );
  });

  test("does not hold up a kill", async () => {
    const h = await open();
    const onEvent = (event) => event.kind === "tool_called" && setImmediate(() => h.engine.stop.engage("test"));
    const { id, status } = await h.run({ goal: "x", agent }, [toolCall("s__in_pattern", value)], { onEvent });
    expect([status, await h.events(id, "tool_finished")]).toMatchObject(["killed", [{ status: "cancelled" }]]);
  });

  test("is not escaped by a person's edit", async () => {
    const h = await open({});
    const { id, finished } = await h.start({ goal: "x", agent }, [toolCall("s__in_pattern", { a: "ok" }), "Done"]);
    h.engine.desk.decide((await h.request()).request_id, { decision: "edit", arguments: value }, PERSON);
    await h.answer();
    await finished;
    expect(await h.events(id, "tool_finished")).toMatchObject([
      { code: "G6_E_INPUT_VALIDATION", told: expect.stringContaining("not made") },
    ]);
  });

  test.each(["uniqueItems", "references", "compilation"])("is given up on: %s", async (name) => {
    const checker = new SchemaChecker();
    expect(await checker.fit(SLOW_SCHEMAS[name].schema, SLOW_SCHEMAS[name].value)).toHaveProperty("unchecked");
    await checker.close();
  });
});
