import { expect, onTestFinished, test } from "vitest";
import { OutsideAgents } from "../../engine/outside/outside-agents.ts";
import { AppConnection } from "../../engine/outside/socket/connection.ts";
import { openHarness, until } from "../../testing/harness.ts";
import { cli } from "../../testing/processes.ts";
import { tempDir } from "../../testing/temp-dir.ts";

const settings = {
  mcp_servers: { office: { command: "unused", effects: { pay: "pay" } } },
  rules: [
    { command: "npm test", action: "pass" },
    { command: "git push", action: "refuse" },
  ],
};

/** An engine with no socket, to read the ledger by: the app is closed. */
async function closedApp() {
  const h = await openHarness({ settings });
  const cwd = tempDir();
  const gone = () =>
    until(async () => {
      const standby = await AppConnection.ifThere(h.home, "standby");
      standby?.close();
      return !standby;
    });
  onTestFinished(() => h.engine.stop.engage("the test is over").then(gone));
  const hook = async (hook_event_name, more, tool_use_id = "1") => {
    const input = JSON.stringify({ hook_event_name, session_id: "s", cwd, tool_use_id, ...more });
    const { stdout } = await cli(h.home, ["hook", "--when-closed", "rules"], { input });
    const { permissionDecision = "", permissionDecisionReason } = stdout ? JSON.parse(stdout).hookSpecificOutput : {};
    return { decision: permissionDecision, reason: permissionDecisionReason };
  };
  const bash = (command, id) => hook("PreToolUse", { tool_name: "Bash", tool_input: { command } }, id);
  return { ...h, hook, bash, gone };
}

test("with the app closed the rules still decide, a held call goes to the agent's prompt, and all is one run", async () => {
  const h = await closedApp();
  await h.hook("UserPromptSubmit", { prompt: "Ship it" });
  const commands = ["npm test", "git push", `cat ${h.home}/settings.json`, "make", "cat .env"];
  const seen = await Promise.all(commands.map((command) => h.bash(command, command)));
  expect(seen.map(({ decision }) => decision)).toEqual(["", "deny", "deny", "ask", "ask"]);
  expect(seen[4].reason).toContain("looks as if it holds a key");
  for (const id of ["npm test", "make"]) await h.hook("PostToolUse", {}, id);
  await h.hook("SessionEnd");
  const runs = await h.engine.ledger.runs();
  expect(runs).toMatchObject([{ title: "Ship it", status: "draft", calls: { ok: 2, refused: 2, unknown: 1 } }]);
  const handedOver = (await h.events(runs[0].run_id, "tool_started")).filter(({ handed_over }) => handed_over);
  expect(handedOver.map(({ call }) => call.call_id).sort()).toEqual(["cat .env", "make"]);
  await h.gone();
});

test("a payment that was handed over is a repeat", async () => {
  const h = await closedApp();
  const pay = (id) => h.hook("PreToolUse", { tool_name: "mcp__office__pay", tool_input: { amount: 5 } }, id);
  await pay("1");
  await h.hook("PostToolUse", {}, "1");
  expect(await pay("2")).toMatchObject({ decision: "ask", reason: expect.stringContaining("Already done") });
});

test("parallel first calls share one standby, and the kill switch ends it", async () => {
  const h = await closedApp();
  await Promise.all(["1", "2", "3"].map((id) => h.bash("ls", id)));
  await h.engine.stop.engage("test");
  expect((await h.bash("ls")).decision).toBe("deny");
  await h.gone();
  await until(async () => (await h.engine.ledger.runs()).every(({ status }) => status === "killed"));
  expect((await h.engine.ledger.runs()).flatMap(({ usage }) => usage.tool_calls).reduce((a, b) => a + b)).toBe(3);
});

test("once the app opens, it asks, and the standby closes its run and leaves", async () => {
  const h = await closedApp();
  await h.hook("UserPromptSubmit", { prompt: "Ship it" });
  await h.bash("ls");
  onTestFinished(await new OutsideAgents(h.engine).open());
  expect((await Promise.all([h.bash("make"), h.answer()]))[0].decision).toBe("allow");
  await h.gone();
  await until(async () => (await h.engine.ledger.runs()).at(-1).status === "draft");
  expect((await h.engine.ledger.runs()).map(({ title }) => title)).toEqual(["Ship it", "Ship it"]);
});

test("--print-config keeps a deadline", async () => {
  const { stdout } = await cli(tempDir(), ["hook", "--print-config", "--deadline", "30"]);
  expect(JSON.parse(stdout).hooks.PreToolUse[0].hooks[0].args.slice(-2)).toEqual(["--deadline", "30"]);
});

test("--print-config passes the option on, and a misspelt one denies", async () => {
  const { stdout } = await cli(tempDir(), ["hook", "--print-config", "--when-closed", "rules"]);
  expect(JSON.parse(stdout).hooks.SessionEnd[0].hooks[0].args.slice(-2)).toEqual(["--when-closed", "rules"]);
  expect((await cli(tempDir(), ["hook", "--when-closed", "allow"])).status).toBe(2);
});
