import { existsSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { FILE_AGENT, openHarness, toolCall } from "../../testing/harness.ts";
import { python } from "../../testing/model-server.ts";
import { cli } from "../../testing/processes.ts";
import { tempDir } from "../../testing/temp-dir.ts";
import { parsePlan } from "../plan/load.ts";

const writes = (path) => toolCall("write_file", { path, content: "42" });
const PASS = { rules: [{ tool: "shell", action: "pass" }] };
const sendBack = (reason) => ({ decision: "reject", reason });

test("checks judge the answer, files and commands, in their order, and the model sees none", async () => {
  const app = await openHarness({ settings: PASS, files: { "out/folder/x": "" } });
  symlinkSync(join(tempDir({ far: "x" }), "far"), join(app.dir, "out/link"));
  const checks = [
    { file: "a.txt" },
    { op: "eq", value: "Done" },
    { command: "touch ran; grep 42 a.txt" },
    { command: "echo 1 failed; exit 2" },
    ...["chart.png", "folder", "link"].map((file) => ({ file })),
  ];
  const agent = { ...FILE_AGENT, max_tool_calls: 1 };
  const { id, status, code, model } = await app.run({ goal: "Write", agent, checks }, [writes("a.txt"), "Done"]);
  expect([status, code]).toEqual(["blocked", "G6_E_HARNESS_CHECK_FAILED"]);
  const [finished] = await app.events(id, "node_finished");
  expect(finished.checks.map(({ passed, reason }) => [passed, reason])).toEqual([
    [true, "it has 2 bytes"],
    [true, 'the answer is "Done"'],
    [true, "exit status 0: 42"],
    [false, "exit status 2: 1 failed"],
    [false, "there is no such file"],
    [false, "it is not a file"],
    [false, "link is outside the workspace"],
  ]);
  expect(model.heard()).not.toMatch(/grep|chart/);
});

test("a check's command takes the gate, and fails if it is turned down", async () => {
  const app = await openHarness();
  const { finished } = await app.start({ goal: "x", agent: FILE_AGENT, checks: [{ command: "touch ran" }] }, ["Done"]);
  expect(await app.answer(sendBack("No"))).toMatchObject({ editable: false, if_rejected: "The check fails." });
  expect((await finished).code).toBe("G6_E_HARNESS_CHECK_FAILED");
  expect(existsSync(join(app.dir, "out/ran"))).toBe(false);
});

test.each([
  ["{ file: a, op: truthy }", "a check of a file takes no op"],
  ["{ file: a, command: b }", "a check of a file takes no command"],
  ["{ path: a }", "needs an op, a file or a command"],
  ["{ comand: a }", "command"],
])("the check %s is refused with its line", (check, words) => {
  const { problems } = parsePlan(`goal: x\nchecks:\n  - ${check}\n`);
  expect(problems).toContainEqual(expect.objectContaining({ line: 3, message: expect.stringContaining(words) }));
});

test("a check of the work needs a workspace", async () => {
  const app = await openHarness();
  await expect(app.start({ goal: "x", checks: [{ file: "a" }] }, [])).rejects.toThrow(/needs a workspace/);
});

test.each([
  ["text", FILE_AGENT, ["First", "Second"]],
  ["a call", FILE_AGENT, ["First", "Second"].map((answer) => toolCall("final_answer", { answer }))],
  ["code", { agent_type: "code" }, [python("kept = 'Second'\nfinal_answer('First')"), python("final_answer(kept)")]],
])("work that is sent back goes on in the same conversation (an answer in %s)", async (_, agent, replies) => {
  const app = await openHarness();
  const checks = [{ op: "eq", value: "Second" }];
  const { id, finished, model } = await app.start({ goal: "x", agent, checks, review: true }, replies);
  expect(await app.answer(sendBack("Try harder"))).toMatchObject({ output: "First", checks: [{ passed: false }] });
  expect(await app.answer()).toMatchObject({ kind: "review", output: "Second", checks: [{ passed: true }] });
  expect(await finished).toMatchObject({ status: "draft", output: "Second" });
  const roles = model.asked[1].messages.map(({ role }) => role).join();
  expect(roles).toBe(_ === "a call" ? "user,assistant,tool,user" : "user,assistant,user");
  expect(model.asked[1].messages.at(-1).text).toContain("Their reason: Try harder");
  expect((await app.engine.ledger.view(id)).nodes.root.review.accepted).toBe(true);
});

test("a parent is reviewed once, after its last task, and a yes lifts no failed check", async () => {
  const app = await openHarness();
  const subtasks = [{ goal: "a" }, { goal: "b" }];
  const { finished } = await app.start({ goal: "x", subtasks, review: true, checks: [{ op: "falsey" }] }, ["A", "B"]);
  expect(await app.answer()).toMatchObject({ node_id: "root.1", output: "B" });
  expect((await finished).code).toBe("G6_E_HARNESS_CHECK_FAILED");
});

test("with nobody to review it, the run ends blocked and shows its answer", async () => {
  const dir = tempDir({ "plan.yaml": "goal: x\nreview: true\n", "replies.yaml": "[Done]" });
  const args = ["run", join(dir, "plan.yaml"), "--live", "--json", "--replies", join(dir, "replies.yaml")];
  const { status, stdout } = await cli(tempDir(), args);
  expect([status, JSON.parse(stdout).nodes[0].output]).toEqual([1, "Done"]);
  expect(stdout).toContain("G6_E_GOAL_APPROVAL_REQUIRED");
});

test("a continued run neither runs a kept task's check again nor asks for its review again", async () => {
  const app = await openHarness({ settings: PASS });
  const first = { goal: "a", review: true, checks: [{ command: "echo x >>count; test $(wc -l <count) = 1" }] };
  const plan = { goal: "x", agent: FILE_AGENT, subtasks: [first, { goal: "b" }] };
  const earlier = await app.start(plan, ["A"]);
  await app.answer();
  expect((await earlier.finished).status).toBe("blocked");
  expect(await app.run(plan, ["B"], { continues: earlier.id })).toMatchObject({ status: "draft", output: "B" });
});

test("undo and stop takes back the reviewed part's files, and no earlier task's", async () => {
  const app = await openHarness();
  const plan = { goal: "x", agent: FILE_AGENT, subtasks: [{ goal: "a" }, { goal: "b", review: true }, { goal: "c" }] };
  const { finished, model } = await app.start(plan, [
    writes("a.txt"),
    "A",
    writes("b.txt"),
    writes("mine.txt"),
    "B",
    "C",
  ]);
  expect((await app.request()).can_undo).toBe(true);
  writeFileSync(join(app.dir, "out/mine.txt"), "the person's");
  await app.answer({ decision: "undo" });
  expect(await finished).toMatchObject({
    code: "G6_E_APPROVAL_REJECTED",
    message:
      "The work was turned down by tester. 1 change undone. 1 conflict, left as found. mine.txt: It was changed since.",
  });
  expect([readdirSync(join(app.dir, "out")), model.asked.length]).toEqual([["a.txt", "mine.txt"], 5]);
});

test("undo and stop in a continued run spares a task that was redone before the reviewed one", async () => {
  const app = await openHarness();
  const plan = (goal) => ({ goal: "x", agent: FILE_AGENT, subtasks: [{ goal }, { goal: "b", review: true }] });
  const first = await app.start(plan("a"), ["A", writes("b.txt"), "B"]);
  await app.answer({ decision: "undo" });
  await first.finished;
  const second = await app.start(plan("new"), [writes("a.txt"), "A", writes("b.txt"), "B"], { continues: first.id });
  await app.answer({ decision: "undo" });
  await second.finished;
  expect(readdirSync(join(app.dir, "out"))).toEqual(["a.txt"]);
});

test("undo and stop says why a file stays, and how to undo later if it cannot now", async () => {
  const settings = { rules: [{ tool: "*", action: "pass" }], snapshots: { max_workspace_mb: 0 } };
  const app = await openHarness({ settings, files: { "out/big": "large" } });
  const other = await openHarness({ home: app.home, dir: app.dir });
  const plan = { goal: "x", agent: FILE_AGENT, review: true };
  const first = await other.start(plan, [writes("a.txt"), "A"]);
  await other.request();
  const second = await app.start(plan, [writes("big"), "B"]);
  await app.request();
  await other.answer({ decision: "undo" });
  expect((await first.finished).suggested_action).toContain(`holdpoint undo ${first.id.slice(0, 8)}`);
  await app.answer({ decision: "undo" });
  expect((await second.finished).message).toContain("big: No copy of it was kept.");
});
