import { expect, test } from "vitest";
import { Sandbox } from "../../sandbox/sandbox.ts";
import { readCode } from "./code.ts";
import cases from "./model-replies.cases.json" with { type: "json" };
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
