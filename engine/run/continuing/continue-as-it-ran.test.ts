import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { FILE_AGENT, openHarness, PERSON, toolCall, until } from "../../../testing/harness.ts";
import { startModelServer } from "../../../testing/model-server.ts";
import { cli } from "../../../testing/processes.ts";
import { isScripted } from "../../ledger/folds/run-view.ts";
import { reviewDraft } from "../../ledger/reviews.ts";
import { guidedExample } from "../../plan/examples.ts";

const REJECT = { decision: "reject", reason: "" };
const PLAN = { goal: "x", subtasks: [{ goal: "a" }, { goal: "b", checks: [{ op: "eq", value: "right" }] }] };

/** A run that blocks at its second task, on the model that is not the default. */
async function onCheapModel() {
  const server = await startModelServer(["A", "wrong", "right", "right"]);
  onTestFinished(() => server.close());
  const models = ["dear", "cheap"].map((id) => ({ id, model: id, base_url: server.url, local: true }));
  const h = await openHarness({ settings: { models, default_model: "dear" } });
  const { path } = h.planOf(PLAN);
  await cli(h.home, ["run", path, "--live", "--model-url", server.url, "--model", "cheap"]);
  const [{ run_id }] = await h.engine.ledger.runs();
  const again = async (...args) => {
    const result = await cli(h.home, ["run", "--live", "--continue", run_id.slice(0, 8), ...args]);
    return { ...result, asked: server.requests.slice(2).map(({ body }) => body.model) };
  };
  return { h, path, server, run_id, again };
}

test("with nothing else given, it goes on with the plan and the model that ran", async () => {
  const { path, again } = await onCheapModel();
  writeFileSync(path, "goal: Something else");
  expect(await again()).toMatchObject({ status: 0, stdout: "right\n", asked: ["cheap"] });
});

test("another model redoes nothing", async () => {
  const { again, server } = await onCheapModel();
  expect(await again("--model-url", server.url, "--model", "dear")).toMatchObject({ status: 0, asked: ["dear"] });
});

test("a file is the change, and what it redoes is said", async () => {
  const { h, again } = await onCheapModel();
  const { path } = h.planOf({ ...PLAN, subtasks: [{ goal: "a, reworded" }, PLAN.subtasks[1]] });
  const { stderr, asked } = await again(path);
  expect(asked).toEqual(["cheap", "cheap"]);
  expect(stderr).toContain("“a, reworded” is done again, as its goal, agent, inputs or checks changed.");
});

test("a model that has left settings is not replaced by the default", async () => {
  const { h, server, run_id } = await onCheapModel();
  const models = [{ id: "dear", model: "dear", base_url: server.url, local: true }];
  writeFileSync(join(h.home, "settings.json"), JSON.stringify({ models }));
  const { obstacles } = await h.engine.prepare(h.planOf(PLAN), { continues: run_id });
  expect(obstacles[0].message).toContain("cheap, is not in settings");
});

test("the guided example continues with no model set up", async () => {
  const h = await openHarness();
  const { plan, model } = guidedExample({ paceMs: 0 });
  const first = await h.engine.start(await h.engine.prepare(plan, { model }));
  await h.answer(REJECT);
  expect((await first.finished).status).toBe("blocked");
  const second = await h.engine.start(await h.engine.prepare(plan, { continues: first.run.id }));
  await h.answer();
  expect((await second.finished).status).toBe("draft");
});

test("a scripted answer that is kept keeps its label", async () => {
  const server = await startModelServer(["right"]);
  onTestFinished(() => server.close());
  const h = await openHarness({ settings: { models: [{ id: "m", model: "m", base_url: server.url, local: true }] } });
  const first = await h.run(PLAN, ["A", "wrong"]);
  const preparation = await h.engine.prepare(h.planOf(PLAN), { continues: first.id, model: "m" });
  expect((await h.preview(PLAN, { continues: first.id, model: "m" })).forecast).toMatchObject({
    kept: 1,
    scripted: true,
    redone: [],
  });
  const { run, finished } = await h.engine.start(preparation);
  await finished;
  expect(isScripted(await h.engine.ledger.view(run.id))).toBe(true);
});

test("an answer is not kept for another workspace", async () => {
  const h = await openHarness();
  const plan = { ...PLAN, agent: FILE_AGENT };
  const first = await h.run(plan, [toolCall("write_file", { path: "out.txt", content: "" }), "Wrote out.txt", "wrong"]);
  const moved = await openHarness({ home: h.home });
  const { forecast } = await moved.preview(plan, { continues: first.id });
  expect(forecast).toMatchObject({ kept: 0, redone: [{ goal: "a", why: "its workspace is another folder" }] });
  expect((await moved.run(plan, ["A", "right"], { continues: first.id })).model.asked).toHaveLength(2);
});

test("the model is told why its draft was rejected", async () => {
  const h = await openHarness();
  const { id } = await h.run({ goal: "x" }, ["In dollars"]);
  await reviewDraft(h.engine.ledger, { run_id: id, node_id: "root", accepted: false, reason: "Use euros" }, PERSON);
  expect((await h.run({ goal: "x" }, ["B"], { continues: id })).model.heard()).toMatch(
    /Use euros[\s\S]*In dollars|In dollars[\s\S]*Use euros/,
  );
});

async function steeredRun() {
  const h = await openHarness();
  const { run, id, finished } = await h.start(PLAN, [], { pausedBy: PERSON });
  await h.request();
  run.steering.apply({ type: "add_breakpoint", node_id: "root.1" }, PERSON);
  run.steering.apply({ type: "note", text: "Use euros" }, PERSON);
  await h.answer(REJECT);
  await finished;
  return { h, id };
}

test("the pause, an added breakpoint and a note go along", async () => {
  const { h, id } = await steeredRun();
  const { run, model, finished } = await h.start(PLAN, ["A", "right"], { continues: id });
  expect([(await h.request()).kind, model.asked]).toEqual(["step", []]);
  run.steering.apply({ type: "resume" }, PERSON);
  await until(() => model.asked[0]);
  expect(await h.answer()).toMatchObject({ kind: "breakpoint", node_id: "root.1" });
  await finished;
  expect(model.asked.map(({ messages }) => JSON.stringify(messages).includes("Use euros"))).toEqual([true, false]);
});

test("each of them can be left behind", async () => {
  const { h, id } = await steeredRun();
  const { status, model } = await h.run(PLAN, ["A", "right"], {
    continues: id,
    drop: ["pause", "breakpoints", "notes"],
  });
  expect([status, model.heard().includes("Use euros")]).toEqual(["draft", false]);
});

test("a note that was left behind does not come back", async () => {
  const { h, id } = await steeredRun();
  const second = await h.run(PLAN, [], { continues: id, drop: ["pause", "breakpoints", "notes"] });
  expect((await h.run(PLAN, ["A", "right"], { continues: second.id })).model.heard()).not.toContain("Use euros");
});

test("deleting a continuation lets the earlier run be continued again", async () => {
  const h = await openHarness();
  const first = await h.run(PLAN, ["A", "wrong"]);
  const second = await h.run(PLAN, ["wrong"], { continues: first.id });
  await h.engine.ledger.deleteRuns({ run_ids: [second.id] }, PERSON);
  expect(await h.engine.ledger.runs()).toMatchObject([{ continued_by: null }]);
  const third = await h.run(PLAN, ["right"], { continues: first.id });
  expect([third.status, third.model.asked.length]).toEqual(["draft", 1]);
});
