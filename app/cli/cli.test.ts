import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { findPython } from "../../engine/sandbox/find-python.ts";
import { OutcomeUnknown } from "../../engine/tools/types.ts";
import { openHarness, openWithSocket, PAY_TOOL, toolCall, until } from "../../testing/harness.ts";
import { python, startModelServer } from "../../testing/model-server.ts";
import { BIN, cli, isAlive, pythonChildrenOf, startCli, startProgram } from "../../testing/processes.ts";
import { tempDir } from "../../testing/temp-dir.ts";

const GUIDED = join(import.meta.dirname, "../../examples/guided");
const fileWith = (text, name = "plan.yaml") => join(tempDir({ [name]: text }), name);
const replies = (list) => ["--replies", fileWith(JSON.stringify(list), "replies.json")];
const CODE_PLAN = "goal: Compute\nagent: {agent_type: code, code_timeout_s: 120}\n";

async function json(home, args, options) {
  const { status, stdout } = await cli(home, [...args, "--json"], options);
  return { status, body: JSON.parse(stdout) };
}

async function atTerminal(home, args, answers) {
  const script = join(import.meta.dirname, "../../testing/at-a-terminal.py");
  const { child, exited, soFar } = startProgram(
    (await findPython()).executable,
    [script, process.execPath, BIN, ...args],
    { HOLDPOINT_HOME: home },
  );
  for (const [prompt, typed] of answers) {
    await until(() => prompt.test?.(soFar.stdout) ?? soFar.stdout.includes(prompt));
    child.stdin.write(`${typed}\r`);
  }
  return exited;
}

test("at a terminal, work is sent back and accepted in those words", async () => {
  const dir = tempDir({ "plan.yaml": "goal: x\nreview: true\n", "replies.yaml": "[First, Second]" });
  const args = ["run", join(dir, "plan.yaml"), "--live", "--replies", join(dir, "replies.yaml")];
  const { status, stdout } = await atTerminal(tempDir(), args, [
    ["Approve?", "n"],
    ["Reason:", "Again"],
    [/Second.*Approve\?/s, "accept"],
  ]);
  expect(status).toBe(0);
  expect(stdout).toMatch(/If you send it back:.*Sent back by .*: Again.*Accepted by/s);
});

test("plan and evaluate give the tree and the report, with their exit statuses", async () => {
  const plan = join(GUIDED, "plan.yaml");
  expect(await json(tempDir(), ["plan", plan, "--max-depth", "0"])).toMatchObject({
    status: 0,
    body: { truncated: [{ node_id: "root.0" }, { node_id: "root.1" }] },
  });
  const observed = (usage) =>
    json(tempDir(), ["evaluate", plan, fileWith(`\uFEFFnode: root.0\r\nusage: ${usage}\r\n`)]);
  expect(await observed("{tokens_per_hour: 1, execution_seconds: 1}")).toMatchObject({
    status: 0,
    body: { may_proceed: true },
  });
  expect(await observed("{}")).toMatchObject({ status: 1, body: { blocked: true } });
});

test("bad input gets its file, line and cause, and status 2", async () => {
  const file = fileWith("goal: x\nsubtasks:\n\t- goal: y\n");
  expect(await cli(tempDir(), ["run", file])).toEqual({
    status: 2,
    stdout: "",
    stderr: `${file}:3:1: this line is indented with a tab: YAML needs spaces\n`,
  });
  expect(await json(tempDir(), ["check", file])).toMatchObject({
    status: 2,
    body: { error: { problems: [{ line: 3 }] } },
  });
  for (const args of [
    ["plan"],
    ["nothing"],
    ["plan", file, "--max-depth", "x"],
    ["show", "abc"],
    ["run", fileWith("goal: x\ninputs: {a: none.csv}"), ...replies([])],
  ]) {
    expect((await cli(tempDir(), args)).status).toBe(2);
  }
});

test("run is a dry run unless --live, and the key reaches the endpoint but nothing on disk", async () => {
  const key = "sk-only-for-the-endpoint";
  const server = await startModelServer([python("final_answer(6)"), { status: 401, text: `bad key ${key}` }]);
  onTestFinished(() => server.close());
  const home = tempDir();
  const run = (...more) =>
    json(home, ["run", fileWith(CODE_PLAN), "--model-url", server.url, "--model", "m", ...more], {
      env: { HOLDPOINT_API_KEY: key },
    });
  expect(await run()).toMatchObject({ status: 0, body: { warning_card: { code: "G6_E_AGENT_DRY_RUN" } } });
  expect(server.requests).toEqual([]);
  const live = await run("--live");
  expect(live).toMatchObject({
    status: 0,
    body: {
      output: "6",
      usage: { tokens: 120 },
      nodes: [{ node_id: "root", claimed_status: "6", detail: { code_runs: 1 } }],
    },
  });
  expect(server.requests[0].headers.authorization).toBe(`Bearer ${key}`);
  expect(await run("--live")).toMatchObject({
    status: 1,
    body: { warning_card: { code: "G6_E_AGENT_SMOLAGENTS_AGENT_FAILED" } },
  });
  const stored = readdirSync(home, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  expect(stored.filter(({ parentPath, name }) => readFileSync(join(parentPath, name)).includes(key))).toEqual([]);

  const { run_id } = live.body;
  expect((await json(home, ["runs"])).body).toMatchObject([{ status: "blocked" }, { run_id, status: "draft" }]);
  expect((await json(home, ["show", run_id.slice(0, 8)])).body).toMatchObject({ run_id, output: "6" });
  expect(JSON.parse((await cli(home, ["export", run_id])).stdout.trim().split("\n").at(-1))).toMatchObject({
    kind: "run_finished",
  });
  expect(await json(home, ["verify"])).toMatchObject({ status: 0, body: { ok: true, chains: 2 } });
});

test("with nobody to ask, a breakpoint ends the run and a held call is refused, whatever is piped in", async () => {
  expect(await json(tempDir(), ["demo"], { input: "y\ny\n" })).toMatchObject({
    status: 1,
    body: { scripted: true, warning_card: { code: "G6_E_GOAL_APPROVAL_REQUIRED" } },
  });
  const dir = tempDir({
    "out/a": "",
    "plan.yaml":
      "goal: x\nagent: {tools: [{name: delete_file, effect: delete}], permissions: {workspace: out, write_files: true}}",
  });
  const script = replies([{ tool_calls: [{ name: "delete_file", arguments: { path: "a" } }] }, "Done"]);
  const { body } = await json(tempDir(), ["run", join(dir, "plan.yaml"), "--live", ...script], { input: "y\n" });
  expect([body.nodes[0].decisions, existsSync(join(dir, "out/a"))]).toMatchObject([
    [{ verdict: "refused", code: "G6_E_AGENT_GATE_BLOCKED" }],
    true,
  ]);
});

test("a person approves, or rejects, at the terminal, and the record says where", async () => {
  const home = tempDir();
  expect(await atTerminal(home, ["demo"], [["Approve?", "y"]])).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("**41.50** on average"),
  });
  const [{ run_id }] = (await json(home, ["runs"])).body;
  expect((await cli(home, ["export", run_id])).stdout).toContain('"via":"terminal"');
  expect(
    await atTerminal(
      home,
      ["demo"],
      [
        ["Approve?", "n"],
        ["Reason", "Too low"],
      ],
    ),
  ).toMatchObject({ status: 1, stdout: expect.stringContaining("rejected by the person: Too low") });
});

test("a setting turns approvals at the terminal off", async () => {
  const { status, stdout } = await atTerminal(
    tempDir({ "settings.json": '{"terminal_approvals": false}' }),
    ["demo"],
    [],
  );
  expect([status, stdout.includes("Approve?")]).toEqual([1, false]);
});

test("a blocked run is continued from the command line", async () => {
  const home = tempDir();
  const plan = fileWith("goal: x\nsubtasks: [{goal: a}, {goal: b, checks: [{op: eq, value: right}]}]");
  const first = await json(home, ["run", plan, "--live", ...replies(["A", "wrong"])]);
  expect(
    await json(home, ["run", plan, "--live", "--continue", first.body.run_id, ...replies(["right"])]),
  ).toMatchObject({ status: 0, body: { nodes: [{ output: "A" }, { output: "right" }] } });
});

test("a plan with gaps runs only with --accept-gaps", async () => {
  const plan = fileWith("goal: x\nsubtasks: [{goal: a, guardrails: [{name: g, predicate: typo}]}, {goal: b}]");
  const run = (...flags) => json(tempDir(), ["run", plan, "--live", ...replies(["B"]), ...flags]);
  expect(await Promise.all([run(), run("--accept-gaps")])).toMatchObject([
    { status: 1, body: { warning_card: { code: "G6_E_GOAL_PLAN_REJECTED" } } },
    { status: 0, body: { output: "B" } },
  ]);
});

test("only a person at a terminal settles a call of unknown outcome", async () => {
  const h = await openHarness({ settings: { rules: [{ tool: "pay", action: "pass" }] } });
  const plan = { goal: "x", agent: { tools: [{ name: "pay", effect: "pay" }], permissions: { network: true } } };
  const lost = { ...PAY_TOOL, run: () => Promise.reject(new OutcomeUnknown("The line went dead.")) };
  const { id } = await h.run(plan, [toolCall("pay", { amount: 5 }), "Unsure"], { tools: [lost] });
  expect((await cli(h.home, ["settle", id], { input: "y\n" })).status).toBe(2);
  expect((await atTerminal(h.home, ["settle", id], [["Did it happen?", "n"]])).status).toBe(0);
  expect(await h.events(id, "call_settled")).toMatchObject([{ happened: false, via: "terminal" }]);
});

test("a run that waits at a terminal has its card in an app that starts, or starts again", async () => {
  const home = tempDir();
  const plan = fileWith("goal: x\nbreakpoints: [{name: b}]");
  const before = await openWithSocket({ home });
  const exited = atTerminal(home, ["run", plan, "--live", ...replies(["one"])], []);
  await before.request();
  before.closeSocket();
  await before.engine.close();
  await (await openWithSocket({ home })).answer();
  expect((await exited).status).toBe(0);
});

test("a model's text cannot drive the terminal", async () => {
  const args = ["run", fileWith("goal: x"), "--live", ...replies(["\u001b[2Jall\u202e clear\u009b"])];
  const { stdout } = await atTerminal(tempDir(), args, []);
  expect(stdout).toContain("⟦U+001B⟧[2Jall⟦U+202E⟧ clear⟦U+009B⟧\r\n");
  expect(stdout + (await cli(tempDir(), args)).stderr).not.toContain("\u001b");
});

async function spinning(home) {
  const started = startCli(home, ["run", fileWith(CODE_PLAN), "--live", ...replies([python("while True: pass")])]);
  onTestFinished(() => started.child.kill("SIGKILL"));
  await until(() => started.soFar.stderr.includes("Turn 1"));
  return { ...started, python: await until(() => pythonChildrenOf(started.child.pid)[0]) };
}

test("stop kills another process's run, and only a person at a terminal re-arms", async () => {
  const home = tempDir();
  const busy = await spinning(home);
  expect((await cli(home, ["stop", "--reason", "enough"])).status).toBe(0);
  expect(await busy.exited).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/Stopped: enough[\s\S]*was seen to exit/),
  });
  expect(isAlive(busy.python)).toBe(false);
  expect((await cli(home, ["rearm"], { input: "re-arm\n" })).status).toBe(2);
  const codeOfRun = async () =>
    (await json(home, ["run", fileWith("goal: x"), "--live", ...replies(["one"])])).body.warning_card.code;
  expect(await codeOfRun()).toBe("G6_E_STOPPED");
  expect((await atTerminal(home, ["rearm"], [["to confirm", "re-arm"]])).status).toBe(0);
  expect(await codeOfRun()).toBe("G6_E_AGENT_SELF_REPORTED");
});

test("after a SIGKILL no child is left, and only that process's run is interrupted", async () => {
  const home = tempDir();
  const [victim, bystander] = [await spinning(home), await spinning(home)];
  victim.child.kill("SIGKILL");
  await victim.exited;
  await until(() => !isAlive(victim.python));
  expect((await json(home, ["runs"])).body.map(({ status }) => status)).toEqual(["running", "interrupted"]);
  bystander.child.kill("SIGINT");
  expect((await bystander.exited).stderr).toContain("G6_E_INTERRUPTED");
});

test("sandbox runs each program in a child of its own", async () => {
  const programs = [
    { id: "a", steps: ["x = 2", "print(x)", "import os", "while True: pass", "final_answer([x])"], other: 1 },
    { id: "b", steps: ["print(x)"] },
  ];
  const file = fileWith(
    `\uFEFF${programs.map((program) => JSON.stringify(program)).join("\r\n\r\n")}`,
    "programs.jsonl",
  );
  const { stdout } = await cli(tempDir(), ["sandbox", file, "--timeout", "1", "--json"]);
  const steps = [
    { status: "ok" },
    { stdout: "2\n" },
    { status: "refused", violations: [{ rule: "import", line: 1 }] },
    { status: "timeout" },
    { status: "ok" },
  ];
  expect(
    stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line)),
  ).toMatchObject([
    { id: "a", os_sandbox: true, answer: "[2]", steps },
    { id: "b", answer: null, steps: [{ status: "error" }] },
  ]);
  expect(await cli(tempDir(), ["sandbox", fileWith('{"id": 1, "steps": []}\n{"id": 2}', "p.jsonl")])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("p.jsonl:2"),
  });
});

test("--provider and --reasoning-effort choose the wire and the effort, and need --model-url", async () => {
  const server = await startModelServer([python("final_answer(6)")]);
  onTestFinished(() => server.close());
  const run = (...more) => json(tempDir(), ["run", fileWith(CODE_PLAN), "--live", "--model", "m", ...more]);
  const at = ["--model-url", server.url];
  expect(await run(...at, "--provider", "openai-responses", "--reasoning-effort", "low")).toMatchObject({ status: 0 });
  expect(server.requests).toMatchObject([{ url: "/v1/responses", body: { reasoning: { effort: "low" } } }]);
  for (const [flags, said] of [
    [[...at, "--reasoning-effort", "lots"], "--reasoning-effort must be one of none"],
    [["--provider", "gemini"], "go with --model-url"],
  ]) {
    const { status, body } = await run(...flags);
    expect([status, JSON.stringify(body)]).toEqual([2, expect.stringContaining(said)]);
  }
});

test("doctor says what is wrong and how to mend it", async () => {
  const server = await startModelServer(["ready"]);
  onTestFinished(() => server.close());
  expect(await json(tempDir(), ["doctor", "--model-url", server.url, "--model", "m"])).toMatchObject({
    status: 0,
    body: { ok: true },
  });
  const { status, body } = await json(tempDir({ "settings.json": "{" }), ["doctor"], {
    env: { HOLDPOINT_PYTHON: "/no/such/python" },
  });
  const failed = body.checks.filter(({ ok }) => !ok);
  expect([status, failed.map(({ name }) => name)]).toEqual([
    1,
    ["Python", "Confinement", "Packages", "Data folder", "Model"],
  ]);
  expect(failed.filter(({ suggested_action }) => suggested_action === "")).toEqual([]);
});

test("check names the higher limits that a run will ask for", async () => {
  const file = fileWith("goal: x\nneeds: { max_working_seconds: 3600 }\nagent: { max_steps: 200 }");
  expect((await cli(tempDir(), ["check", file])).stdout).toMatch(
    /25 steps.*asks for higher limits: 200 model turns, in place of 25; 60 minutes of work, in place of 15/s,
  );
});

test("check warns of what a plan needs and cannot get", async () => {
  const warnings = async (needs, network) => {
    const agent = {
      tools: [{ name: "shell", effect: "shell" }],
      permissions: { workspace: "out", shell: true, network },
    };
    const { body } = await json(tempDir(), ["check", fileWith(JSON.stringify({ goal: "x", needs, agent }))]);
    return body.preflight.findings.flatMap(({ code, message }) => (code === "G6_E_PLAN_NEEDS" ? message : []));
  };
  const hosts = ["packages.example.com"];
  expect(await warnings({ hosts, variables: ["PATH"], read: ["."] }, true)).toEqual([]);
  expect((await warnings({ hosts, variables: ["PATH", "NOT_SET"], read: ["gone.csv"] }, false)).join()).toMatch(
    /needs NOT_SET, which.*gone\.csv, and nothing is there.*may use the network/,
  );
});
