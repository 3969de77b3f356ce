import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { FILE_AGENT, listeningModel, openHarness } from "../../testing/harness.ts";

// Replies that SmolLM2 (360M and 1.7B, Instruct) gave through llama.cpp's server and Ollama, shortened.

const CODER = { goal: "Work it out", agent: { agent_type: "code" } };

test("prose in place of code costs a step, and prose after the code is passed over", async () => {
  const { output, usage } = await (await openHarness()).run(CODER, [
    "Since the remainder is 0, the divisor is 11. Therefore, the greatest common divisor of 462 and 1071 is 11.",
    "```python\nimport math\n\nresult = math.pow(2, 20)\nprint(result)\n```\n\nThis will output `4096`.",
    "```python\nprint(final_answer(result))\n```\n\nThe `final_answer` function is a placeholder.",
  ]);
  expect([output, usage.failed_steps]).toEqual(["1048576.0", 1]);
});

test("code with no fence is run, and a module that it forgot to import is named", async () => {
  const forgetful = "result = math.gcd(462, 1071)\nfinal_answer(result)";
  const replies = [forgetful, "print(os)", `import math\n${forgetful}`];
  const { output, model } = await (await openHarness()).run(CODER, replies);
  expect(output).toBe("21");
  expect(model.heard()).toMatch(/'math' is not defined\. Add `import math`\.[\s\S]*'os' is not defined\n\nSay what/);
});

test("a fence that a sentence only mentions opens no block", async () => {
  const { output } = await (await openHarness()).run(CODER, [
    "I will use the formula. Then give a ```python block that does so.\n\n```python\nfinal_answer(200 * 201 // 2)\n```",
  ]);
  expect(output).toBe("20100");
});

test("an agent that takes the name final_answer for itself can still finish", async () => {
  const h = await openHarness();
  const { output, model } = await h.run(CODER, [
    'def final_answer(word):\n    print("The most common word is:", word)\n\nfinal_answer("the")',
    'final_answer("the")',
  ]);
  expect(model.heard()).toMatch(/The most common word is: the\s+Do not define final_answer/);
  expect(output).toBe("the");
  const asVariable = ["final_answer = 6 * 7\nprint(final_answer)", "final_answer(final_answer)"];
  expect((await h.run(CODER, asVariable)).output).toBe("42");
});

test("an input's start is quoted, and is not laid out for copying", async () => {
  const h = await openHarness();
  writeFileSync(join(h.dir, "sales.csv"), "item,price\r\napple,3\r\npear,5\r\nfig,12\r\n");
  const { model } = await h.run({ ...CODER, inputs: { sales: "sales.csv" } }, ["final_answer(20)"]);
  expect(model.heard()).toContain('Its first lines are "item,price", "apple,3", "pear,5". If it is CSV');
});

test.each([
  ["city,km\nOslo,120\n", "csv.DictReader(io.StringIO(given))"],
  ["INFO start\nERROR disk\n", "given.splitlines()"],
  ['{\n  "bolts": 40,\n  "nuts": 75\n}', "json.loads(given)"],
  ["a stitch in time", undefined],
])("the input %j comes with one way to read it at most", async (text, hint) => {
  const h = await openHarness();
  writeFileSync(join(h.dir, "given"), text);
  const { model } = await h.run({ ...CODER, inputs: { given: "given" } }, ["final_answer(1)"]);
  const hints = model
    .heard()
    .match(/csv\.DictReader\(io\.StringIO\(given\)\)|given\.splitlines\(\)|json\.loads\(given\)/g);
  expect(hints).toEqual(hint ? [hint] : null);
});

test("a date as the answer has no quotes round it, and quotes of an answer's own stay", async () => {
  const h = await openHarness();
  const dated = await h.run(CODER, ["import datetime\nresult = datetime.datetime(2027, 7, 4)\nfinal_answer(result)"]);
  const quoted = await h.run(CODER, [`final_answer('"Café", she said\\n')`]);
  expect([dated.output, quoted.output]).toEqual(["2027-07-04 00:00:00", '"Café", she said\n']);
});

test("a server that begins to drop the conversation's start is pointed out, once", async () => {
  const h = await openHarness();
  const scripted = listeningModel([...Array(4).fill("print(1)"), "final_answer(1)"]);
  const counts = [300, 480, 410, 400, 505];
  const complete = async (request) => ({
    ...(await scripted.complete(request)),
    usage: { input: counts.shift(), output: 5 },
  });
  const { id } = await h.run(CODER, { ...scripted, complete });
  const [notice, ...others] = await h.events(id, "notice");
  expect([notice.message, others]).toEqual([expect.stringContaining("OLLAMA_CONTEXT_LENGTH"), []]);
  expect((await h.events(id, "model_replied")).filter(({ seq }) => seq < notice.seq)).toHaveLength(3);
});

test("a model that copies the prompt's example gets no answer from it", async () => {
  const copying = listeningModel([]);
  const complete = async ({ system }) => ({
    ok: true,
    text: system.split("Example reply:")[1],
    tool_calls: [],
    cut_off: false,
    usage: null,
  });
  expect(await (await openHarness()).run(CODER, { ...copying, complete })).toMatchObject({
    status: "blocked",
    output: "",
  });
});

test("a made-up tool gets the list of real ones, and an error does not say where the workspace lies", async () => {
  const h = await openHarness();
  const replies = [
    '{\n  "name": "the owner",\n  "arguments": {\n    "path": "owner.txt"\n  }\n}',
    '{"name":"list_files","arguments":{"path":"..."}}',
    "Done",
  ];
  const { model } = await h.run(
    { goal: "Read owner.txt", agent: FILE_AGENT },
    { ...listeningModel(replies), nativeTools: false },
  );
  expect(model.heard()).toMatch(/no tool called the owner. Your tools: list_files, read_file[\s\S]*is not a folder/);
  expect(model.heard()).not.toContain(h.dir);
  expect(model.asked[0].system).toMatch(/read_file: .* path \(string\)/);
  expect(model.asked[0].system).not.toContain("properties");
});

test("a call that is copied from the list of tools is made or sent back, and is never the draft", async () => {
  const h = await openHarness();
  const copied = '{"type": "function", "function": {"name": "list_files", "arguments": {}}}';
  const reply = `**Step 1: List the files**\n\`\`\`xml\n<tools>\n${copied}\n</tools>\n\`\`\``;
  const { id, output } = await h.run({ goal: "List them", agent: FILE_AGENT }, listeningModel([reply, copied, "Done"]));
  expect([output, await h.events(id, "tool_called")]).toMatchObject([
    "Done",
    [{ step: 2, call: { tool: "list_files" } }],
  ]);
});

test("a reply that is cut off among many calls is told to make one at a time", async () => {
  const scripted = listeningModel(["", "Done"]);
  const tool_calls = ["a", "b"].map((id) => ({ id, name: "list_files", arguments: {} }));
  const cut = [{ tool_calls, cut_off: true }];
  const complete = async (request) => ({ ...(await scripted.complete(request)), ...cut.pop() });
  await (await openHarness()).run({ goal: "List them", agent: FILE_AGENT }, { ...scripted, complete });
  expect(scripted.heard()).toContain("make one call at a time");
});

test("a made-up absolute path is refused with advice, and a call in text that works is followed by how to go on", async () => {
  const h = await openHarness();
  writeFileSync(join(h.dir, "door.txt"), "The door code is 7391.");
  const agent = { ...FILE_AGENT, permissions: { workspace: ".", read_files: true } };
  const read = (path) => `Action: {"name": "read_file", "arguments": {"path": "${path}"}}`;
  const scripted = listeningModel([read("/home/user/door.txt"), read("door.txt"), "7391"]);
  const { model } = await h.run({ goal: "Read door.txt", agent }, { ...scripted, nativeTools: false });
  const [, , refusal, , result] = model.asked[2].messages.map(({ text }) => text);
  expect(refusal).toMatch(/outside the workspace. Give a relative path[^\n]*$/);
  expect(result).toMatch(/7391.\s+If the task needs another call/);
});

test("the sample call is shown only to an agent that can read files", async () => {
  const h = await openHarness();
  const systemFor = async (agent) =>
    (await h.run({ goal: "Go", agent }, { ...listeningModel(["Done"]), nativeTools: false })).model.asked[0].system;
  expect(await systemFor(FILE_AGENT)).toContain('Action: {"name": "read_file"');
  expect(await systemFor({ ...FILE_AGENT, tools: [{ name: "write_file", effect: "write" }] })).not.toContain(
    "read_file",
  );
});

test("a call with its name outside the JSON is asked for again, and is not taken for the answer", async () => {
  const h = await openHarness();
  const replies = [
    'write_file: {"path": "sugar.txt", "content": "15"}',
    'read_file("stock.csv")',
    'count: {"sugar": 15}',
  ];
  const { id, output } = await h.run({ goal: "Note the sugar", agent: FILE_AGENT }, replies);
  expect(await h.events(id, "reply_unread")).toHaveLength(2);
  expect(output).toBe(replies[2]);
});

test("a call that worked and is made again at once is pointed out", async () => {
  const h = await openHarness();
  const list = 'Action: {"name": "list_files", "arguments": {"path": "."}}';
  const write = 'Action: {"name": "write_file", "arguments": {"path": "todo.txt", "content": "buy yeast"}}';
  const { model } = await h.run({ goal: "Note it", agent: FILE_AGENT }, [list, write, list, list, "Done"]);
  const results = model.asked[4].messages.filter(({ text }) => text.startsWith("Result of"));
  expect(results.map(({ text }) => text.includes("this very call just before"))).toEqual([false, false, false, true]);
});
