import { chmodSync, statSync } from "node:fs";
import { connect } from "node:net";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { devPython } from "../../testing/dev-python.ts";
import { APPROVE, FILE_AGENT, listeningModel, openWithSocket, PERSON, toolCall, until } from "../../testing/harness.ts";
import { startModelServer } from "../../testing/model-server.ts";
import { startCli, startProgram } from "../../testing/processes.ts";
import { tempDir } from "../../testing/temp-dir.ts";
import { defineTool, oversee, runAgent, runPlan } from "../exports/index.ts";
import { planFromValue } from "../plan/from-value.ts";
import { SOCKET_LIMITS, socketAddress } from "./socket/address.ts";
import { AppConnection } from "./socket/connection.ts";

const ROOT = join(import.meta.dirname, "../..");
const BOUNDED = { goal: "x", resource_bounds: { max_tokens_per_hour: 100 } };
const HELD = { goal: "x", breakpoints: [{ name: "b" }] };

describe("the socket", () => {
  test("is open to this user alone, also for a data folder with a long path", async () => {
    const h = await openWithSocket({ home: join(tempDir(), "é".repeat(80)) });
    const address = socketAddress(h.home);
    expect([address, dirname(address)].map((path) => statSync(path).mode & 0o077)).toEqual([0, 0]);
    (await AppConnection.open(h.home)).close();
    chmodSync(dirname(address), 0o755);
    onTestFinished(() => chmodSync(dirname(address), 0o700));
    await expect(AppConnection.open(h.home)).rejects.toThrow("only you");
  });

  test("takes no message that approves, re-arms, changes settings or speaks for another's run", async () => {
    const h = await openWithSocket();
    const { model } = await h.start(HELD, ["one"]);
    const { request_id, run_id } = await h.request();
    const theirs = await oversee(BOUNDED, { home: h.home });
    const socket = await AppConnection.open(h.home);
    const attempts = [
      ...["decide", "approve", "rearm", "saveSettings", "constructor"].map((type) => [
        type,
        { request_id, answer: APPROVE },
      ]),
      ["host", { run_id, grants: [] }],
      ["attend", { run_id, request_id }],
      ["finish", { run_id: theirs.runId }],
      ["ping", { v: 2 }],
    ];
    for (const [type, fields] of attempts) await expect(socket.request(type, fields), type).rejects.toThrow();
    await socket.request("dismiss", { request_id });
    expect([h.engine.desk.requests().length, model.asked]).toEqual([1, []]);
  });

  test.each([
    ["size", "x".repeat(SOCKET_LIMITS.message_chars + 1)],
    ["rate", "\n".repeat(SOCKET_LIMITS.messages_per_second * 50)],
  ])("hangs up past its limit on %s, and serves the next client", async (_limit, flood) => {
    const h = await openWithSocket();
    const socket = connect(socketAddress(h.home));
    socket.write(flood);
    expect(await text(socket)).toContain("G6_E_DOOR_LIMIT");
    expect(await (await AppConnection.open(h.home)).request("ping", {})).toMatchObject({ stopped: false });
  });
});

describe("an agent loop under the client", () => {
  const open = async (plan, options) => {
    const h = await openWithSocket(options);
    return { h, run: await oversee(plan, { home: h.home }) };
  };

  test("waits at a breakpoint, and ends as an unchecked draft with reported figures", async () => {
    const { h, run } = await open({ ...BOUNDED, ...HELD });
    await Promise.all([run.turn("root", "llm_call"), h.answer()]);
    await run.report("root", { input_tokens: 30, output_tokens: 10, output: "An answer" });
    expect(await run.finish()).toMatchObject({ status: "draft", code: "G6_E_GOAL_OBSERVATION_UNCHECKED" });
    const view = await h.engine.ledger.view(run.runId);
    expect(view).toMatchObject({ usage: { tokens: 40, tokens_basis: "reported" }, finished: { output: "An answer" } });
    expect(view.controls.gauges[0]).toMatchObject({ name: "max_tokens_per_hour", spent: 40, basis: "reported" });
  });

  test.each([
    [BOUNDED, { input_tokens: 101 }, "G6_E_GOAL_GUARDRAIL_FAILED"],
    [BOUNDED, {}, "G6_E_GOAL_GUARDRAIL_UNKNOWN"],
    [{ goal: "x", budget: { max_cost_usd: 1 } }, { cost_usd: 1 }, "G6_E_RESOURCE_LIMIT"],
    [{ goal: "x", budget: { max_cost_usd: 1 } }, { input_tokens: 1 }, "G6_E_PRICE_UNKNOWN"],
    [{ goal: "x", agent: { max_steps: 1 } }, {}, "G6_E_AGENT_STEP_LIMIT"],
  ])("under %j, having reported %j, is refused with %s", async (plan, figures, code) => {
    const { run } = await open(plan);
    await run.turn("root", "llm_call");
    await run.report("root", figures);
    await expect(run.turn("root", "llm_call")).rejects.toMatchObject({ code });
    expect(run.signal.reason.code).toBe(code);
  });

  test("cannot finish as a draft with tasks left undone", async () => {
    const { run } = await open({ goal: "x", subtasks: [{ goal: "a" }, HELD] });
    await run.report("root.0", { output: "A" });
    expect(await run.finish()).toMatchObject({ status: "blocked", code: "G6_E_AGENT_NO_OUTCOME" });
  });

  test("gets an abort from the kill switch, and from a lost connection", async () => {
    const { h, run } = await open(BOUNDED);
    await h.engine.stop.engage("test");
    expect((await until(() => run.signal.reason)).code).toBe("G6_E_STOPPED");
    const second = await open(HELD);
    await expect(
      Promise.all([second.run.turn("root", "llm_call"), second.h.request().then(second.h.closeSocket)]),
    ).rejects.toMatchObject({ code: "G6_E_APP_ABSENT" });
    await second.h.lastRun("interrupted");
    expect([second.run.signal.aborted, second.h.engine.desk.requests()]).toEqual([true, []]);
  });
});

describe("a run on the command line", () => {
  async function waiting() {
    const h = await openWithSocket();
    const started = startCli(h.home, ["demo", "--json"]);
    onTestFinished(() => started.child.kill("SIGKILL"));
    return { h, ...started, request: await h.request() };
  }

  test("is approved on the desktop, and executes in its own process", async () => {
    const { h, exited, request } = await waiting();
    await h.answer();
    expect([(await exited).status, h.engine.runs.size]).toEqual([0, 0]);
    expect(await h.events(request.run_id, "request_closed")).toMatchObject([{ resolution: PERSON }]);
  });

  test("can be killed from the desktop", async () => {
    const { h, exited, request } = await waiting();
    h.outside.remoteRuns.notify(request.run_id, { event: "kill", run_id: request.run_id, reason: "test" });
    expect(JSON.parse((await exited).stdout).status).toBe("killed");
  });

  test("has its card withdrawn when it dies", async () => {
    const { h, child, request } = await waiting();
    child.kill("SIGKILL");
    await until(() => h.engine.desk.requests().length === 0);
    expect(() => h.engine.desk.decide(request.request_id, APPROVE, PERSON)).toThrow("no longer waiting");
  });
});

test("runAgent takes the caller's own model and tools, and is a dry run by default", async () => {
  const tools = [
    defineTool({
      name: "double",
      description: "Doubles.",
      effect: "none",
      parameters: z.object({ n: z.number() }),
      run: ({ n }) => String(n * 2),
    }),
  ];
  const task = { task: "Double 21", agent: { tools: [{ name: "double", effect: "none" }] } };
  const options = { model: listeningModel([toolCall("double", { n: 21 }), "42"]), tools, home: tempDir() };
  expect((await runAgent(task, options)).code).toBe("G6_E_AGENT_DRY_RUN");
  expect(await runAgent(task, { ...options, dryRun: false })).toMatchObject({
    output: "42",
    decisions: [{ verdict: "run", gate: null }],
    usage: { limits: { wall_clock_s: 600 } },
  });
});

test("an outcome says what the gate answered, and a held call with nobody to ask is refused", async () => {
  const dir = tempDir({ "out/a.txt": "a" });
  const calls = ["read_file", "delete_file", "shell"].map((name) => toolCall(name, { path: "a.txt" }));
  const options = { model: listeningModel([...calls, "Done"]), home: tempDir(), dryRun: false };
  const { nodes, run_id } = await runPlan(planFromValue({ goal: "x", agent: FILE_AGENT }, dir), options);
  expect(nodes[0].decisions).toMatchObject([
    { verdict: "run", gate: { decision: "allow", action_type: "read_file", audit_id: `${run_id}:2` } },
    {
      verdict: "refused",
      code: "G6_E_AGENT_GATE_BLOCKED",
      gate: { decision: "require_human_review", reason_codes: ["G6_E_AGENT_HELD_EFFECT"] },
    },
    { verdict: "refused", gate: null },
  ]);
});

test.each([
  [
    process.execPath,
    "ai-sdk-agent.mjs",
    ["We open at eight.", "Nous ouvrons à huit heures."],
    1,
    "Nous ouvrons à huit heures.",
  ],
  [devPython(), "smolagents_agent.py", ["Thought: easy.\n<code>\nfinal_answer(18 / 3)\n</code>"], 0, "6.0"],
])("%#: the example works through its plan", async (command, file, replies, callsBeforeApproval, output) => {
  const h = await openWithSocket();
  const server = await startModelServer([...replies]);
  onTestFinished(() => server.close());
  const { exited } = startProgram(command, [join(ROOT, "examples/outside", file), server.url, "m"], {
    HOLDPOINT_HOME: h.home,
    HF_HOME: tempDir(),
  });
  await Promise.race([h.request(), exited.then(({ stderr }) => expect.fail(stderr))]);
  expect(server.requests).toHaveLength(callsBeforeApproval);
  await h.answer();
  expect(await exited).toMatchObject({ status: 0, stdout: `${output}\n` });
  expect((await h.lastRun("draft")).usage.tokens).toBe(120 * replies.length);
});
