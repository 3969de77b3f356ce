import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { FILE_AGENT, openHarness, PERSON, toolCall } from "../../../testing/harness.ts";
import { python } from "../../../testing/model-server.ts";
import { reopen } from "../../../testing/parked.ts";
import { cli } from "../../../testing/processes.ts";

const write = (content) => toolCall("write_file", { path: "a.txt", content });
const asking = (text, { id }) => ({ continues: id, followUp: { text, ...PERSON } });

test("a follow-up goes on from the last task's conversation and workspace, under the same gate, and can be parked", async () => {
  const first = await openHarness();
  const plan = {
    goal: "Two",
    subtasks: [{ goal: "Think" }, { goal: "Write", agent: { ...FILE_AGENT, max_steps: 2 } }],
  };
  const script = ["Thought", write("one"), "Wrote one", write("two"), "Wrote two"];
  const done = await first.run(plan, script);
  const options = asking("Make it two", done);
  await first.engine.start(await first.engine.prepare(first.planOf(plan), options), options);
  expect((await first.request()).diff).toContain("+two");
  const app = await reopen(first);
  const id = await app.click();
  expect(await app.ended(id)).toMatchObject({ status: "draft", output: "Wrote two" });
  expect(readFileSync(join(app.dir, "out/a.txt"), "utf8")).toBe("two");

  const { model } = await app.run(plan, ["You are welcome"], asking("Thanks", { id }));
  expect(model.asked).toHaveLength(1);
  expect(model.heard()).toMatch(/Task: Write[\s\S]*Wrote one[\s\S]*Make it two[\s\S]*Wrote two[\s\S]*Thanks$/);
});

test("a code agent keeps its variables, also from the command line", async () => {
  const app = await openHarness();
  const script = [python("n = 20\nfinal_answer(n)"), python("final_answer(n * 2)")];
  const { id } = await app.run({ goal: "Count", agent: { agent_type: "code" } }, script);
  const { stdout, status } = await cli(app.home, ["run", "--continue", id, "--live", "--follow-up", "Double it"]);
  expect([status, stdout]).toEqual([0, "40\n"]);
  expect((await cli(app.home, ["run", "--live", "--follow-up", "More"])).status).toBe(2);
});

test("it is refused with no draft, and where an earlier task would be done again", async () => {
  const app = await openHarness({ files: { "in.txt": "1" } });
  const plan = { goal: "Two", inputs: { data: "in.txt" }, subtasks: [{ goal: "A" }, { goal: "B" }] };
  await expect(app.run(plan, [], asking("More", await app.run(plan, ["a"])))).rejects.toThrow("ended with a draft");
  const done = await app.run(plan, ["a", "b"]);
  writeFileSync(join(app.dir, "in.txt"), "2");
  await expect(app.run(plan, [], asking("More", done))).rejects.toThrow('"A" would be done again');
});
