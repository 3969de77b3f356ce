import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { AppConnection } from "../../engine/outside/socket/connection.ts";
import { openWithSocket, PERSON, until } from "../../testing/harness.ts";
import { cli, startCli, startProgram } from "../../testing/processes.ts";
import { tempDir } from "../../testing/temp-dir.ts";

const event = (tool_name, tool_input, more) =>
  JSON.stringify({
    hook_event_name: "PreToolUse",
    session_id: "s1",
    cwd: tempDir(),
    permission_mode: "default",
    tool_use_id: "toolu_1",
    tool_name,
    tool_input,
    ...more,
  });
const READ = ["Read", { file_path: "a.txt" }];
const bash = (command) => ["Bash", { command }];

async function hook(home, input, ...flags) {
  const { status, stdout } = await cli(home, ["hook", ...flags], { input });
  const { hookSpecificOutput, ...rest } = stdout === "" ? {} : JSON.parse(stdout);
  return {
    status,
    decision: hookSpecificOutput?.permissionDecision ?? stdout,
    reason: hookSpecificOutput?.permissionDecisionReason,
    ...rest,
  };
}

test("a read passes in silence, and its result is recorded in its conversation's run", async () => {
  const h = await openWithSocket();
  expect(await hook(h.home, event(...READ))).toMatchObject({ status: 0, decision: "" });
  await hook(h.home, event(...READ, { hook_event_name: "PostToolUse", tool_response: { text: "hello" } }));
  await hook(h.home, event(...READ, { tool_use_id: "toolu_2" }));
  await hook(h.home, event(...READ, { session_id: "s2" }));
  const runs = await h.engine.ledger.runs();
  expect(runs).toMatchObject([
    { source: "hook" },
    { usage: { tool_calls: 2, tokens_basis: "unknown", cost_usd: null } },
  ]);
  expect(await h.events(runs[1].run_id, "tool_finished")).toMatchObject([{ status: "ok", told: '{"text":"hello"}' }]);
});

test("anything else is held: allow after an approval, deny with the reason, and no question under a grant", async () => {
  const h = await openWithSocket();
  const answered = async (answer) => (await Promise.all([hook(h.home, event(...bash("make"))), h.answer(answer)]))[0];
  expect(await answered()).toMatchObject({ status: 0, decision: "allow" });
  expect(await answered({ decision: "reject", reason: "Not now" })).toMatchObject({
    status: 0,
    decision: "deny",
    reason: expect.stringContaining("Not now"),
  });
  await answered({ decision: "grant", node_id: "root", uses: 2, minutes: 5 });
  expect((await hook(h.home, event(...bash("make")))).decision).toBe("allow");
  expect((await hook(h.home, event(...bash("make")), "--deadline", "0.3")).decision).toBe("deny");
});

test("rules decide by tool and argument, but never open the data folder or a secret", async () => {
  const rules = [
    { tool: "Bash", argument: "command", pattern: "git status*", action: "pass" },
    { tool: "mcp__mail__*", action: "refuse" },
    { tool: "Write", action: "pass" },
  ];
  const h = await openWithSocket({ settings: { outside: { rules } } });
  const outcome = async (call) => {
    const asked = hook(h.home, event(...call));
    let done = false;
    void asked.then(() => (done = true));
    await until(() => done || h.engine.desk.requests()[0]);
    if (done) return (await asked).decision || "pass";
    await Promise.all([asked, h.answer({ decision: "reject", reason: "" })]);
    return "held";
  };
  const cases = [
    [bash("git status -s"), "pass"],
    [bash("git status; make"), "held"],
    [["mcp__mail__send", {}], "deny"],
    [["Write", { file_path: join(h.home, "settings.json") }], "deny"],
    [bash(`git status ${h.home}`), "deny"],
    [["Read", { file_path: ".env" }], "held"],
  ];
  for (const [call, wanted] of cases) expect([call, await outcome(call)]).toEqual([call, wanted]);
});

test("it fails closed without the app, on bad input, and when the app goes away", async () => {
  const DENIED = { status: 2, decision: "deny" };
  expect(await hook(tempDir(), event(...READ))).toMatchObject({
    ...DENIED,
    reason: expect.stringContaining("not running"),
  });
  const h = await openWithSocket();
  for (const input of [
    "",
    "{",
    "null",
    event(undefined, {}),
    event("Read", "text"),
    event(...READ, { session_id: null }),
  ])
    expect(await hook(h.home, input)).toMatchObject(DENIED);
  const [lost] = await Promise.all([hook(h.home, event(...bash("make"))), h.request().then(h.closeSocket)]);
  expect(lost).toMatchObject(DENIED);
});

test("when the hook is cancelled its card is withdrawn, and nothing starts", async () => {
  const h = await openWithSocket();
  const { child } = startCli(h.home, ["hook"]);
  child.stdin.end(event(...bash("make")));
  const { run_id } = await h.request();
  child.kill();
  expect(await until(async () => (await h.events(run_id, "tool_finished"))[0])).toMatchObject({ status: "cancelled" });
  expect([h.engine.desk.requests(), await h.events(run_id, "tool_started")]).toEqual([[], []]);
});

test("after a kill it denies and halts every later call, also across a restart", async () => {
  const HALTED = { status: 0, decision: "deny", continue: false };
  const h = await openWithSocket();
  const [waiting] = await Promise.all([
    hook(h.home, event(...bash("make"))),
    h.request().then(({ run_id }) => h.engine.runs.get(run_id).kill("test")),
  ]);
  expect(waiting).toMatchObject(HALTED);
  h.closeSocket();
  await h.engine.close();
  const restarted = await openWithSocket({ home: h.home });
  expect(await hook(h.home, event(...READ))).toMatchObject(HALTED);
  expect((await hook(h.home, event(...READ, { session_id: "other" }))).decision).toBe("");
  await restarted.engine.stop.engage("test");
  restarted.closeSocket();
  expect(await hook(h.home, event(...READ, { session_id: "other" }))).toMatchObject(HALTED);
});

test("a session is limited in calls, and closed when idle", async () => {
  const limited = await openWithSocket({ settings: { outside: { max_calls: 1 } } });
  await hook(limited.home, event(...READ));
  expect((await hook(limited.home, event(...READ))).reason).toContain("max_calls");
  const brief = await openWithSocket({ settings: { outside: { idle_minutes: 0.001 } } });
  await hook(brief.home, event(...READ));
  expect((await brief.lastRun("draft")).code).toBe("G6_E_RUN_ENDED");
});

test("--print-config gives the host a longer timeout than the hook's own deadline", async () => {
  const { hooks } = JSON.parse((await cli(tempDir(), ["hook", "--print-config"])).stdout);
  expect(hooks).toMatchObject({
    PreToolUse: [{ matcher: "*", hooks: [{ type: "command", timeout: 600, onFailure: "block" }] }],
    PostToolUse: [{}],
  });
});

test("what --print-config gives runs with no shell, for each event, from a folder with an odd name", async () => {
  const h = await openWithSocket({ home: join(tempDir({ "it's $HOME/x": "" }), "it's $HOME") });
  const { hooks } = JSON.parse((await cli(h.home, ["hook", "--print-config"])).stdout);
  const send = async (hook_event_name, more) => {
    const { command, args } = hooks[hook_event_name][0].hooks[0];
    const { child, exited } = startProgram(command, args, { HOLDPOINT_HOME: tempDir() });
    child.stdin.end(event(...READ, { hook_event_name, ...more }));
    expect(await exited).toEqual({ status: 0, stdout: "", stderr: "" });
  };
  await send("UserPromptSubmit", { prompt: "\n Mend the <b>parser</b>\nand its tests" });
  await send("PreToolUse");
  await send("PostToolUse");
  await send("UserPromptSubmit", { prompt: "Now commit" });
  await send("SessionEnd", { reason: "prompt_input_exit" });
  const runs = await h.engine.ledger.runs();
  expect(runs).toMatchObject([{ title: "Mend the <b>parser</b>", status: "draft", calls: { ok: 1 } }]);
  expect(await h.events(runs[0].run_id, "prompt_given")).toMatchObject([{}, { text: "Now commit" }]);
  await send("PreToolUse");
  expect(await h.engine.ledger.runs()).toHaveLength(2);
});

test("a prompt or an end never blocks, and lets no killed conversation back in", async () => {
  const h = await openWithSocket();
  const reports = ["UserPromptSubmit", "SessionEnd"].map((hook_event_name) =>
    event(...READ, { hook_event_name, prompt: "Go on" }),
  );
  await hook(h.home, event(...READ));
  const [run] = h.engine.runs.values();
  run.kill("test");
  await run.ended;
  for (const home of [h.home, tempDir()])
    for (const report of reports)
      expect(await hook(home, report)).toEqual({ status: 0, decision: "", reason: undefined });
  expect(await hook(h.home, event(...READ))).toMatchObject({ decision: "deny", continue: false });
  expect(await h.engine.ledger.runs()).toHaveLength(1);
});

test("the 65th conversation closes the quietest one that nobody has paused", async () => {
  const h = await openWithSocket();
  const app = await AppConnection.open(h.home);
  onTestFinished(() => app.close());
  const prompt = (n) => app.request("prompt", { source: "hook", session: `c${n}`, text: `Chat ${n}` });
  for (let n = 0; n < 64; n++) await prompt(n);
  [...h.engine.runs.values()][0].steering.apply({ type: "pause" }, PERSON);
  await prompt(1);
  expect(await hook(h.home, event(...READ))).toMatchObject({ status: 0, decision: "" });
  expect((await h.lastRun("draft")).title).toBe("Chat 2");
});
