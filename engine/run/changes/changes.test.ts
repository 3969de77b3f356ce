import { existsSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { z } from "zod";
import { CONFINED_WAYS, SHELL_WAY, startSite } from "../../../testing/confined.ts";
import { diskOf } from "../../../testing/disk.ts";
import { FILE_AGENT, openHarness, PERSON, toolCall, until } from "../../../testing/harness.ts";
import { cli, startCli } from "../../../testing/processes.ts";
import { PLAIN_FACTS } from "../../policy/gate/facts.ts";
import { defineTool } from "../../tools/define.ts";
import { deleteRuns } from "./record.ts";
import { TaskChanges } from "./task-changes.ts";
import { undoOwnChanges } from "./undo.ts";

const { runs } = SHELL_WAY;
const agent = {
  ...FILE_AGENT,
  tools: [...FILE_AGENT.tools, { name: "shell", effect: "shell" }],
  permissions: { ...FILE_AGENT.permissions, shell: true },
};
const PLAN = { goal: "Work", agent };
const RULES = { rules: [{ when: "undoable", action: "pass" }] };
const write = (path, content) => toolCall("write_file", { path, content });

async function open(files = {}, settings = RULES) {
  const app = await openHarness({
    settings,
    files: Object.fromEntries(Object.entries(files).map(([name, text]) => [`out/${name}`, text])),
  });
  const at = (path = "") => join(app.dir, "out", path);
  const json = async (...args) => {
    const { status, stdout } = await cli(app.home, [...args, "--json"]);
    return { status, value: JSON.parse(stdout) };
  };
  return { ...app, at, json, read: (path) => readFileSync(at(path), "utf8") };
}

test("what tools and commands change is listed, undone around a person's work, and redone", async () => {
  const app = await open({ a: "one", b: "two", c: "three", ".gitignore": "log\n" });
  const script = [
    write("a", "1"),
    toolCall("delete_file", { path: "b" }),
    runs("echo 3 >c; echo x >log; mkdir e"),
    "Done",
  ];
  const { id, usage } = await app.run(PLAN, script);
  expect(usage.disk_bytes).toBe(5);
  expect((await app.json("changes", id)).value).toEqual([
    { path: "a", change: "modified" },
    { path: "b", change: "deleted" },
    { path: "c", change: "modified" },
    { path: "e/", change: "added" },
    { path: "log", change: "added" },
  ]);
  writeFileSync(app.at("c"), "mine");
  writeFileSync(app.at("own"), "mine");
  const edited = diskOf(app.at());
  expect(await app.json("undo", id, "own")).toMatchObject({ status: 2 });
  expect(await app.json("undo", id, "./a")).toMatchObject({ status: 0, value: { restored: ["a"], conflicts: [] } });
  expect(await app.json("undo", id)).toMatchObject({
    status: 1,
    value: { restored: ["b", "e/", "log"], conflicts: ["c"] },
  });
  expect(["a", "b", "c", "own"].map(app.read)).toEqual(["one", "two", "mine", "mine"]);
  for (let turn = 0; turn < 2; turn++) await app.json("undo", id, "--redo");
  expect(diskOf(app.at())).toEqual(edited);
  expect(await app.events(id, "undo_finished")).toHaveLength(4);
  expect((await app.engine.ledger.verify()).ok).toBe(true);
});

test("a file that a person edits at a card, between two calls on it, is a conflict", async () => {
  const app = await open({}, {});
  const { id, finished } = await app.start(PLAN, [write("a", "one\n"), runs("echo three >>a"), "Done"]);
  const card = await app.request();
  expect(card.rule.reason).toContain("can be undone");
  expect(card.proposals[0].rules).toEqual([{ when: "undoable", folder: app.at(), action: "pass" }]);
  writeFileSync(app.at("a"), "one\nmine\n");
  writeFileSync(app.at("own"), "mine");
  await app.answer();
  expect((await app.answer()).rule.reason).toContain("asked again");
  await finished;
  expect((await app.json("undo", id)).value).toMatchObject({ restored: [], conflicts: ["a"] });
  expect(app.read("a")).toBe("one\nmine\nthree\n");
});

test.each(CONFINED_WAYS)("what a person saves while $tool waits at a host's card is not undone", async (way) => {
  const app = await open({ a: "one", notes: "old" }, { rules: [{ tool: way.tool, action: "pass" }] });
  const { fetch } = await startSite();
  const script = [way.runs(`echo 1 >a; ${fetch} >page`), way.answers];
  const { id, finished } = await app.start({ goal: "x", agent: way.agent({ network: true }) }, script);
  const opened = async () => (await app.events(id, "snapshot_taken")).length;
  expect((await app.request()).call.tool).toBe("network");
  await until(async () => (await opened()) === 2);
  writeFileSync(app.at("notes"), "mine");
  await app.answer();
  await finished;
  expect(app.read("page")).toBe("visit 1\n");
  expect((await app.json("undo", id)).value).toMatchObject({ restored: ["a", "page"], conflicts: ["notes"] });
  expect(["a", "notes"].map(app.read)).toEqual(["one", "mine"]);
});

test("a path to undo may lead through a link to the workspace", async () => {
  const app = await open({ a: "one" });
  const { id } = await app.run(PLAN, [write("a", "1"), write("b", "2"), "Done"]);
  const link = join(app.dir, "link");
  symlinkSync(app.at(), link);
  expect((await app.json("undo", id, join(link, "a"))).value.restored).toEqual(["a"]);
  expect((await app.json("undo", id, link)).value.restored).toEqual(["b"]);
});

test("a command that only reads takes no snapshot", async () => {
  const app = await open({ a: "one" });
  const { id } = await app.run(PLAN, [runs("cat a"), "Done"]);
  expect(await app.events(id, "tool_finished")).toMatchObject([{ told: "one" }]);
  expect(existsSync(join(app.home, "snapshots"))).toBe(false);
  // The same is said of an outside agent's run, and of one from before there were snapshots.
  expect((await cli(app.home, ["changes", id])).stdout).toContain("No changed file is on record");
});

test("changes are recorded after a time-out and after a kill, and a live run is not undone", async () => {
  const app = await open();
  const slow = toolCall("shell", { command: "touch late; sleep 60", timeout_s: 2 });
  const { id, run, finished } = await app.start(PLAN, [slow, runs("touch killed; sleep 60"), "Done"]);
  await until(() => existsSync(app.at("killed")));
  expect((await app.json("undo", id)).value.error.code).toBe("G6_E_UNDO_REFUSED");
  run.kill("enough");
  expect((await finished).receipt.in_flight).toHaveLength(1);
  expect((await app.events(id, "files_changed")).map(({ named }) => named)).toEqual([["late"], ["killed"]]);
  expect((await app.engine.ledger.startedCalls(id)).map(({ ended }) => ended)).toEqual([true, true]);
  expect((await app.json("undo", id)).value.restored).toEqual(["killed", "late"]);
});

test("after a crash in mid-call, the call is undone and a person's later work is kept", async () => {
  const app = await open({ a: "one", b: "two", gone: "three" });
  app.planOf(PLAN);
  writeFileSync(join(app.dir, "replies.json"), JSON.stringify([runs("rm gone; echo 1 >a; echo 2 >b; sleep 60")]));
  const host = startCli(app.home, [
    "run",
    join(app.dir, "plan.yaml"),
    "--live",
    "--replies",
    join(app.dir, "replies.json"),
  ]);
  await until(() => app.read("b") === "2\n");
  const [{ run_id }] = await app.engine.ledger.runs();
  await until(() => statSync(join(app.home, "snapshots/alive", run_id)).ctimeMs > statSync(app.at("b")).ctimeMs);
  host.child.kill("SIGKILL");
  await host.exited;
  writeFileSync(app.at("b"), "mine");
  writeFileSync(app.at("own"), "mine");
  expect((await app.json("undo", run_id)).value).toMatchObject({ restored: ["a", "gone"], conflicts: ["b", "own"] });
  expect(["a", "b", "gone", "own"].map(app.read)).toEqual(["one", "mine", "three", "mine"]);
});

test("an undo that is killed half-way is finished by two more at once, and packages pass max_files_changed", async () => {
  const names = Array.from({ length: 900 }, (_, index) => `node_modules/${1000 + index}`);
  const app = await open(Object.fromEntries(names.map((name) => [name, name])));
  const start = diskOf(app.at());
  const { id, usage } = await app.run(PLAN, [runs("sed -i s/node/x/ node_modules/*"), runs("touch b"), "Done"]);
  expect(usage.refused_steps).toBe(0);
  const first = startCli(app.home, ["undo", id]);
  await until(() => app.read(names[0]) === names[0]);
  first.child.kill("SIGKILL");
  await first.exited;
  const both = await Promise.all([app.json("undo", id), app.json("undo", id)]);
  expect(both.map(({ status }) => status)).toEqual([0, 0]);
  expect(Math.min(...both.map(({ value }) => value.restored.length))).toBe(0);
  expect(diskOf(app.at())).toEqual(start);
});

test("once commands have passed max_files_changed, only those that read may run", async () => {
  const app = await open({}, { ...RULES, policy: { max_files_changed: 2 } });
  const { id } = await app.run(PLAN, [runs("touch a b"), runs("touch c"), runs("touch d"), runs("ls"), "Done"]);
  expect((await app.events(id, "tool_finished")).map(({ status }) => status)).toEqual(["ok", "ok", "refused", "ok"]);
});

test("a call that may change what cannot be kept is held, and its card says why", async () => {
  const app = await open({ big: "x".repeat(2000), a: "" }, { ...RULES, snapshots: { max_workspace_mb: 0.001 } });
  await app.start(PLAN, [write("a", "fits"), runs("rm big"), "Done"]);
  const card = await app.request();
  expect(card.rule.reason).toContain("It is not undoable: big does not fit in the 0.001 MB");
  expect(card.proposals.flatMap(({ rules }) => rules).some(({ when }) => when)).toBe(false);
});

test("a yes to an undoable call is asked again once another run writes an overlapping workspace", async () => {
  const app = await open({ "inner/a": "" }, {});
  const first = await app.start(PLAN, [runs("touch b"), "Done"]);
  await app.request();
  const other = await openHarness({ home: app.home, dir: app.dir });
  const inner = { ...PLAN, agent: { ...agent, permissions: { ...agent.permissions, workspace: "out/inner" } } };
  const second = await other.start(inner, [write("new", ""), runs("touch c"), "Done"]);
  await other.request();
  await app.answer();
  expect((await app.answer()).rule.reason).toContain(`the run ${second.id.slice(0, 8)} is writing the same workspace`);
  await first.finished;
  expect((await app.json("undo", first.id)).value.error.code).toBe("G6_E_UNDO_REFUSED");
});

test("a caller's tool is not undoable, and what it changes in the workspace is still recorded", async () => {
  const app = await open({ a: "one" });
  const run = () => writeFileSync(app.at("unnamed"), "") ?? "Done";
  const tool = defineTool({
    name: "own",
    description: "",
    effect: "write",
    parameters: z.object({}),
    paths: () => ["a"],
    run,
  });
  const plan = { ...PLAN, agent: { ...agent, tools: [{ name: "own", effect: "write" }] } };
  const { id, finished } = await app.start(plan, [toolCall("own", {}), "Done"], { tools: [tool] });
  expect((await app.answer()).rule.reason).toContain("not undoable");
  await finished;
  expect((await app.json("undo", id)).value.restored).toEqual(["unnamed"]);
});

test("a continuation redoes a task whose files were undone, its call is no repeat, and undo reaches both runs", async () => {
  const app = await open();
  const plan = { ...PLAN, subtasks: [{ goal: "One" }, { goal: "Two", checks: [{ op: "eq", value: "Right" }] }] };
  const one = [write("a", "1"), write("keep", "1"), "Done"];
  const first = await app.run(plan, [...one, "Wrong"]);
  await app.json("undo", first.id, "a");
  const second = await app.run(plan, [...one, write("b", "2"), "Right"], { continues: first.id });
  expect(second.status).toBe("draft");
  expect(readdirSync(app.at())).toEqual(["a", "b", "keep"]);
  expect((await app.json("changes", second.id)).value[0]).toEqual({ path: "a", change: "added" });
  expect(await app.json("undo", second.id)).toMatchObject({ status: 0, value: { restored: ["a", "b", "keep"] } });
});

test("a waiting run can undo its own changes, and its snapshots go when it is deleted", async () => {
  const app = await open({ a: "CANARY" });
  const plan = { ...PLAN, subtasks: [{ goal: "One" }, { goal: "Two", breakpoints: [{ name: "look" }] }] };
  const { id, run, finished } = await app.start(plan, [write("a", "1"), "Done"]);
  await app.request();
  expect((await undoOwnChanges(run, PERSON)).restored).toEqual(["a"]);
  await app.answer({ decision: "reject", reason: "" });
  await finished;
  expect(await app.events(id, "undo_started")).toMatchObject([{ node_ids: ["root.0"] }]);
  const stored = () => readFileSync(join(app.home, "snapshots/snapshots.db"), "latin1").includes("CANARY");
  expect(stored()).toBe(true);
  await deleteRuns(app.engine.ledger, app.home, { run_ids: [id] }, PERSON);
  expect(stored()).toBe(false);
});

test("a call made from a step's code has its own changes, and what a person does while it waits is not the step's", async () => {
  const app = await open({ a: "one" });
  const { id, run } = await app.start({ ...PLAN, breakpoints: [{ name: "look" }] }, []);
  await app.request();
  const changes = new TaskChanges(run, run.task, app.at());
  const confined = { tool: {}, facts: { known: "shell", declared: "shell", confined: true } };
  const call = (tool, item, waiting, work) =>
    changes.around(confined, async (keeper) => {
      waiting();
      await keeper.look(PLAIN_FACTS);
      keeper.start({ tool, arguments: {} }, item);
      await work();
    });
  const save = (name) => () => writeFileSync(app.at(name), name);
  await call("outer", 101, save("own"), async () => {
    save("a")();
    await call("inner", 102, save("own too"), save("b"));
    save("c")();
  });
  await changes.close();
  await run.written();
  const recorded = await app.events(id, "files_changed");
  expect(recorded.map(({ item, named }) => `${item} ${named}`)).toEqual(["101 a", "102 b", "101 c"]);
});
