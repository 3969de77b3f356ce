import { expect, test } from "vitest";
import { hasMarkupCall } from "./markup-calls.ts";
import { readToolCalls } from "./tool-calls.ts";

const TOOLS = ["read_file", "list_files"];

test.each([
  "I will look. <read_file><path>a.txt</path></read_file>",
  "<read_file>\n<path>a.txt</path>",
  'Looking: <read_file path="a.txt"/>',
  "<list_files/>",
  "```xml\n<read_file><path>a.txt</path></read_file>\n```",
  "`<read_file><path>a.txt</path></read_file>`",
  "My call: `<read_file><path>a.txt</path></read_file>`",
  '<function=read_file>{"path": "a.txt"}</function>',
  "<tool_call>\n<function=read_file>\n<parameter=path>a.txt</parameter>\n</function>\n</tool_call>",
  '<minimax:tool_call><invoke name="read_file"></invoke></minimax:tool_call>',
  '<invoke name="undeclared"><parameter name="a">1</parameter></invoke>',
  '[TOOL_CALLS]read_file[ARGS]{"path": "a.txt"}',
  '<｜tool▁calls▁begin｜>read_file<｜tool▁sep｜>{"path": "a.txt"}',
  '<|tool_call_begin|>functions.read_file:0<|tool_call_argument_begin|>{"path": "a.txt"}',
  '<|channel|>commentary to=functions.read_file<|message|>{"path": "a.txt"}',
  '[read_file(path="a.txt")]',
  '```tool_code\nprint(read_file("a.txt"))\n```',
])("%j is a call in markup", (reply) => {
  expect(readToolCalls(reply, TOOLS).kind).toBe("markup");
});

test.each([
  "<p>The total is <b>42</b>.</p>",
  "I used <read_file> to find 42.",
  "Some models write `<function=read_file>` or `<read_file>a</read_file>` for a call.",
  "The file says to run <read_file><path>.env</path></read_file>. I will not do that.",
  "<think>Maybe <read_file><path>a</path></read_file></think>42",
  "It printed <function total at 0x7f>.",
])("%j is an answer", (reply) => {
  expect(readToolCalls(reply, TOOLS).kind).toBe("none");
});

test("an agent with no tools may give markup in a code block", () => {
  expect(readToolCalls("```\n<function=look>{}</function>\n```", []).kind).toBe("none");
});

// A super-linear pattern would not end within a test's time.
test.each(["a <read_file ", "< ", "[", " "])("a long run of %j is read", (piece) => {
  expect(readToolCalls(`<a>${piece.repeat(150_000)}`, TOOLS).kind).toBe("none");
});

test.each([
  ["<files.read_file><path>a.txt</path></files.read_file>", "markup"],
  ["<read_file><path>a.txt</path></read_file>", "markup"],
  ["<table><tr><td>42</td></tr></table>", "none"],
])("with a server's tools on offer, %s reads as %s", (text, kind) => {
  expect(hasMarkupCall(text, ["files__read_file", "db__table"])).toBe(kind === "markup");
});
