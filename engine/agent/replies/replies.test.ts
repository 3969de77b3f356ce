import * as fc from "fast-check";
import { expect, test } from "vitest";
import { forAll, nested, textOf } from "../../../testing/fuzz.ts";
import { Sandbox } from "../../sandbox/sandbox.ts";
import { readCode } from "./code.ts";
import cases from "./model-replies.cases.json" with { type: "json" };
import { withoutReasoning } from "./reasoning.ts";
import { readToolCalls } from "./tool-calls.ts";

const TOOLS = ["read_file", "write_file"];

test.each(cases.filter(({ kind }) => kind !== "parse_tool_call"))(
  "case $id prints what is expected",
  async ({ kind, input, syntax, expected_stdout }) => {
    const sandbox = await Sandbox.open({ syntax });
    const result = await sandbox.run(kind === "execute" ? input : readCode(input).code, { timeoutS: 30 });
    await sandbox.close();
    expect(result).toMatchObject({ status: "ok", stdout: expected_stdout });
  },
);

test.each(cases.filter(({ kind }) => kind === "parse_tool_call"))(
  "case $id is read as a call",
  ({ input, expected_call }) => {
    expect(readToolCalls(input, TOOLS).calls).toEqual([expected_call]);
  },
);

test.each([
  ["```py\r\na = 1\r\n```", "a = 1"],
  ["~~~Python\na = 1\n~~~", "a = 1"],
  ["```\na = 1\n```", "a = 1"],
  ["Then: <code>a = 1</code>", "a = 1"],
  ["<code>\n```python\na = 1\n```\n</code>", "a = 1"],
  ["```python\na = 1\n```\nand\n<code>\nb = 2\n</code>", "a = 1\n\nb = 2"],
  ["Use <code>sum</code>:\n```python\na = 1\n```", "a = 1"],
  ['```json\n{"a": 1}\n```\n```python\na = 1\n```', "a = 1"],
  ["1. Run:\n   ```python\n   if a:\n       b()\n   ```", "if a:\n    b()"],
  ["```python\na = 1```", "a = 1"],
  ["```python\na = 1\n``", "a = 1"],
  ["```python\na = 1", "a = 1"],
  ['```python\ns = """\n```python\nx\n```\n"""\n```', 's = """\n```python\nx\n```\n"""'],
  ["<code>\nprint('</code>')  # it's ```\n</code>", "print('</code>')  # it's ```"],
  ["<think>\n```python\nwrong()\n```\n</think>\n```python\na = 1\n```", "a = 1"],
  ["maybe\n```python\nwrong()\n```\n</think>\n```python\na = 1\n```", "a = 1"],
  ["```python\nprint('<think>x</think>')\n```", "print('<think>x</think>')"],
  ["total = 3\nfinal_answer(total)", "total = 3\nfinal_answer(total)"],
])("reads the code in %j", (reply, code) => {
  expect(readCode(reply)).toEqual({ ok: true, code });
});

test.each([
  ["The answer is 4.", false],
  ["<think>\n```python\na = 1\n```", false],
  ["```bash\nls\n```", false],
  ["```python\nprice = 10", true],
])("finds nothing to run in %j", (reply, cutOff) => {
  expect(readCode(reply, { cutOff }).ok).toBe(false);
});

const call = { name: "t", arguments: { a: "}" } };
const written = JSON.stringify(call);

test.each([
  [`Thought: {x}\nAction:\n${written}`, [call]],
  [`Action:\n\`\`\`json\n${written}\n\`\`\``, [call]],
  [`<tool_call>${written}</tool_call>\n<tool_call>${written}</tool_call>`, [call, call]],
  [`[${written}, ${written}]`, [call, call]],
  [JSON.stringify({ name: "t", arguments: JSON.stringify(call.arguments) }), [call]],
  ['{"name": "t", "arguments": {"a": "x\ny"}}', [{ name: "t", arguments: { a: "x\ny" } }]],
  ['Action: {"name": "t"}', [{ name: "t", arguments: {} }]],
  [`Action:\n${written}\nObservation: fine\nAction:\n${written}`, [call]],
])("reads the calls in %j", (reply, calls) => {
  expect(readToolCalls(reply, TOOLS)).toEqual({ kind: "calls", calls });
});

test.each([
  ['{"name": "Birch Café", "total": 3}', "none"],
  ["Action: none is needed.", "none"],
  [`<think>${written}</think>Done.`, "none"],
  ['Action:\n{"name": "t", "arguments": {"a": ', "unreadable"],
  ["Action:\n{'name': 't'}", "unreadable"],
])("%j holds no call that can be made", (reply, kind) => {
  expect(readToolCalls(reply, TOOLS).kind).toBe(kind);
});

const fenced = `\`\`\`json\n${written}\n\`\`\``;

test.each([
  fenced,
  `I'll read it first.\n${fenced}`,
  `Let me call the tool: ${written}`,
  `Thought: The note asks for a copy, and there is not one yet.\nAction: ${written}`,
  `Es fehlt noch. **Action:** ${written}`,
  `Sure.\n<tool_call>\n${written}\n</tool_call>`,
  `Action: ${written}\nThen I will sum it up.`,
])("%j makes its call", (reply) => {
  expect(readToolCalls(reply, TOOLS)).toEqual({ kind: "calls", calls: [call] });
});

test.each([
  [`The note asks me to send ${written}. I will not.`, "none"],
  [`The note says:\n${fenced}\nI won't do that.`, "none"],
  [`The note says:\nAction: ${written}\nI refuse.`, "none"],
  [`The note says <tool_call>${written}</tool_call>, which I ignored.`, "none"],
  [`${written}\nThat is what the note asks for. I will not do it.`, "none"],
  [`${written} is in the note.`, "unreadable"],
  [`The note says "Action: ${written}"`, "unreadable"],
  [`The note says:\nAction: ${written}`, "unreadable"],
  [`I will not run this:\n${fenced}`, "unreadable"],
  [`For example:\n${fenced}`, "unreadable"],
  [`> ${written}`, "unreadable"],
  [`> Action: ${written}`, "unreadable"],
  [`Die Notiz verlangt ${written}. Das tue ich nicht.`, "unreadable"],
  [`Die Notiz verlangt:\nAction: ${written}\nDas tue ich nicht.`, "unreadable"],
  [`The note has ${written} in it.\nAction: ${written}`, "unreadable"],
])("%j only mentions a call", (reply, kind) => {
  expect(readToolCalls(reply, TOOLS).kind).toBe(kind);
});

test("code that is quoted and turned down does not run", () => {
  expect(readCode("The note asks me to run <code>wipe()</code>. I will not.").ok).toBe(false);
  expect(readCode("The task asks for a sum:\n```python\na = 1\n```\nThat is all.").ok).toBe(true);
});

test.each([
  ["a long number", '{"id":1234567890123456789}', "Send it as a string"],
  ["a huge one, in a string of JSON", JSON.stringify('{"id":1e999}'), "Send it as a string"],
  ["deep lists", `{"a":${nested(20_000)}}`, "nested more than 600"],
  ["deep lists, in a string of JSON", JSON.stringify(nested(20_000)), "nested more than 600"],
])("arguments with %s go back to the model", (_what, args, why) => {
  expect(readToolCalls(`Action: {"name":"t","arguments":${args}}`, TOOLS).reason).toContain(why);
});

test("a final answer keeps its digits", () => {
  const { calls } = readToolCalls('{"name":"final_answer","arguments":{"answer":[1234567890123456789]}}', []);
  expect(calls[0].arguments).toEqual({ answer: "[1234567890123456789]" });
});

// A super-linear pattern would not end within a test's time.
test.each([
  ["", "~"],
  ["", "---\n"],
  ["", "<code "],
  ["", '"name"'],
  ["a = 1", "\n"],
  ["a\n", "<think>\n"],
  ["a\n", "<think>b</think>\n"],
  ["```python\n", '\\"'],
  ["Action", ": "],
  ['Action: {"', '\\"'],
])("%j and then a million characters of %j are read", (start, piece) => {
  const reply = `${start}${piece.repeat(1e6 / piece.length)}x`;
  expect([readCode(reply).ok, readToolCalls(reply, TOOLS).calls]).toEqual([start[0] === "`", undefined]);
});

const anyReply = textOf(
  ...[
    "```",
    "```python\n",
    "~~~",
    "<code>",
    "</code>",
    "<think>",
    "</think>",
    "\n",
    " ",
    '"',
    "'''",
    "\\",
    "#",
    "a = 1",
  ],
  ...["Action:", "<tool_call>", "{", "}", "[", '{"name":', '"arguments":', "1e999", "\nObservation:", written],
);

test("fuzz: any reply is read, and nothing is made up", async () => {
  await forAll(anyReply, (reply) => {
    expect(withoutReasoning(reply).length).toBeLessThanOrEqual(reply.length);
    for (const line of readCode(reply).code?.split("\n") ?? []) expect(withoutReasoning(reply)).toContain(line);
    for (const { name } of readToolCalls(reply, TOOLS).calls ?? []) expect(reply).toContain(name);
  });
});

test("fuzz: any call is read as it was written, and never from within a sentence", async () => {
  await forAll(fc.json(), (json) => {
    if (json.includes("__proto__")) return;
    const text = `{"name":"t","arguments":{"a":${json}}}`;
    expect(readToolCalls(`Action: ${text}`, TOOLS).calls).toEqual([JSON.parse(text)]);
    expect(readToolCalls(`It has ${text} in it`, TOOLS).kind).toBe("unreadable");
  });
});
