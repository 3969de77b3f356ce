import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { z } from "zod";
import { FILE_AGENT, openHarness, PERSON, toolCall, until } from "../../../testing/harness.ts";
import { Halt } from "../../core/halt.ts";
import { reviewDraft, settleCall } from "../../ledger/reviews.ts";
import { defineTool } from "../../tools/define.ts";

const failing = { goal: "c", checks: [{ op: "eq", value: "right" }] };
const planOf = (first = {}, second = {}) => ({
  goal: "x",
  subtasks: [{ goal: "a", inputs: { text: "in.txt" }, ...first }, { goal: "b", ...second }, failing],
});

async function blockedRun() {
  const h = await openHarness({ files: { "in.txt": "one" } });
  return { h, first: await h.run(planOf(), ["A", "B", "wrong"]) };
}

test("finished leaves keep their answers, usage still counts, and the runs are linked", async () => {
  const { h, first } = await blockedRun();
  const second = await h.run({ ...planOf(), resource_bounds: { max_tokens_per_day: 99_999 } }, ["wrong"], {
    continues: first.id,
  });
  const third = await h.run(planOf(), ["right"], { continues: second.id });
  expect(third).toMatchObject({ status: "draft", usage: { steps: 5 } });
  expect(third.model.heard()).toContain("Its answer: B");
  expect((await h.events(third.id, "node_finished")).map(({ kept_from }) => kept_from)).toEqual([
    first.id,
    first.id,
    null,
  ]);
  await expect(h.start(planOf(), [], { continues: first.id })).rejects.toThrow("continued already");
  expect(await h.engine.ledger.deleteRuns({ run_ids: [first.id] }, PERSON)).toEqual([]);
});

test.each([
  ["a later goal", () => planOf({}, { goal: "b, reworded" }), 2],
  ["an agent", () => planOf({ agent: { max_steps: 3 } }), 3],
  ["a check", () => planOf({ checks: [{ op: "truthy" }] }), 3],
  ["an input's bytes", (dir) => writeFileSync(join(dir, "in.txt"), "two") ?? planOf(), 3],
])("a change to %s redoes that leaf and those after it", async (_what, edit, redone) => {
  const { h, first } = await blockedRun();
  const { model } = await h.run(edit(h.dir), ["right", "right", "right"], { continues: first.id });
  expect(model.asked).toHaveLength(redone);
});

test("a rejected draft is not kept", async () => {
  const { h, first } = await blockedRun();
  await reviewDraft(h.engine.ledger, { run_id: first.id, node_id: "root.1", accepted: false, reason: "" }, PERSON);
  expect((await h.run(planOf(), ["B", "right"], { continues: first.id })).model.asked).toHaveLength(2);
});

test("a killed run cannot be continued, and one run cannot be continued twice at once", async () => {
  const { h, first } = await blockedRun();
  const both = await Promise.allSettled([1, 2].map(() => h.run(planOf(), ["right"], { continues: first.id })));
  expect(both.map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected"]);
  const killed = await h.start({ goal: "x", breakpoints: [{ name: "b" }] }, []);
  killed.run.kill("test");
  await killed.finished;
  await expect(h.start({ goal: "x" }, [], { continues: killed.id })).rejects.toThrow("killed run cannot");
});

test("a restarted leaf is told of its calls, is asked for approval again, and an identical call is held as done", async () => {
  // With no room for snapshots, the overwrite is not undoable.
  const before = await openHarness({ settings: { snapshots: { max_total_mb: 0 } } });
  const plan = { goal: "x", agent: FILE_AGENT, breakpoints: [{ name: "b" }] };
  const write = toolCall("write_file", { path: "a", content: "1" });
  const first = await before.start(plan, [write, toolCall("delete_file", { path: "a" })]);
  await before.answer();
  await before.request();
  first.run.halt(new Halt("G6_E_INTERRUPTED", "As by Ctrl-C, which does not park."));
  await before.engine.close();
  expect((await first.finished).status).toBe("interrupted");

  const after = await openHarness(before);
  const { model } = await after.start(plan, [write], { continues: first.id });
  expect((await after.answer()).kind).toBe("breakpoint");
  expect(await after.request()).toMatchObject({ rule: { code: "G6_E_AGENT_HELD_ALREADY_DONE" }, grantable: false });
  expect(model.heard()).toMatch(/write_file .*: completed/);
});

test.each([
  [undefined, "G6_E_AGENT_HELD_OUTCOME_UNKNOWN"],
  [true, "G6_E_AGENT_HELD_ALREADY_DONE"],
  [false, "G6_E_AGENT_HELD_EFFECT"],
])("a call of unknown outcome that is settled as %s is held with %s", async (happened, code) => {
  const before = await openHarness();
  const plan = { goal: "x", agent: { tools: [{ name: "pay", effect: "pay" }], permissions: { network: true } } };
  let calls = 0;
  const tools = [
    defineTool({
      name: "pay",
      description: "",
      effect: "pay",
      parameters: z.object({}),
      run: () => new Promise(() => calls++),
    }),
  ];
  const first = await before.start(plan, [toolCall("pay", {})], { tools });
  await before.answer();
  await until(() => calls);
  await before.engine.close();

  const after = await openHarness(before);
  const { ledger } = after.engine;
  expect((await ledger.runs())[0].unsettled_calls).toBe(1);
  if (happened !== undefined)
    await settleCall(ledger, { ...(await ledger.startedCalls(first.id))[0], happened }, PERSON);
  await after.start(plan, [toolCall("pay", {})], { tools, continues: first.id });
  expect([(await after.request()).rule.code, calls]).toEqual([code, 1]);
});

test("a kept answer keeps the count of what went wrong on the way to it", async () => {
  const h = await openHarness();
  const plan = { goal: "x", subtasks: [{ goal: "a", agent: FILE_AGENT }, failing] };
  const first = await h.run(plan, [toolCall("read_file", { path: "missing" }), "A", "wrong"]);
  await h.run(plan, ["right"], { continues: first.id });
  expect(await h.engine.ledger.runs()).toMatchObject([
    { status: "draft", calls: { failed: 1 } },
    { calls: { failed: 1 } },
  ]);
});
