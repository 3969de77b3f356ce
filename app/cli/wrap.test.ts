import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openWithSocket, until } from "../../testing/harness.ts";
import { BIN, cli, isAlive, startProgram } from "../../testing/processes.ts";
import { REAL_KEY, startSdkProvider } from "../../testing/sdk-provider.ts";
import { tempDir } from "../../testing/temp-dir.ts";

const TESTING = join(import.meta.dirname, "../../testing");
const AGENT = ["python3", join(TESTING, "small-agent.py")];
const WRITES = { rules: [{ tool: "write_file", action: "pass" }] };
const write = (path, content = "new") => ({ calls: [{ name: "write_file", arguments: { path, content } }] });

async function desk(script = [], settings = {}, files = {}) {
  const provider = await startSdkProvider(script);
  onTestFinished(provider.close);
  const programs = { mine: { command: AGENT[0], args: AGENT.slice(1) } };
  const home = tempDir({ "settings.json": JSON.stringify({ models: provider.models, programs, ...settings }) });
  const dir = tempDir(files);
  const start = (args, env = {}, before = []) => {
    const [command, ...words] = [...before, process.execPath, BIN, ...args];
    return startProgram(command, words, { HOLDPOINT_HOME: home, PROVIDER_KEY: REAL_KEY, ...env }, dir);
  };
  const run = (args, env) => {
    const { child, exited } = start(args, env);
    child.stdin.end("Do it");
    return exited;
  };
  const json = async (...args) => JSON.parse((await cli(home, [...args, "--json"])).stdout);
  return { provider, home, dir, start, run, json, last: async () => json("show", (await json("runs"))[0].run_id) };
}

test("the program has its own input, output and status, and no real key", async () => {
  const { run, last } = await desk();
  const env = { COPY: `Bearer ${REAL_KEY}`, OPENAI_API_KEY: "sk-another-real-one", KEPT: "yes" };
  const { status, stdout, stderr } = await run(["wrap", "--", "sh", "-c", "cat; echo; env; exit 7"], env);
  expect([status, stderr]).toEqual([7, expect.stringMatching(/^holdpoint: run \w+, unconfined\n$/)]);
  expect(stdout).toMatch(/^Do it\n.*KEPT=yes/s);
  expect(stdout).toMatch(/OPENAI_API_BASE=http:\/\/127\.0\.0\.1:\d+\/v1/);
  expect(stdout).not.toMatch(/real/);
  expect(await last()).toMatchObject({ source: "gateway", status: "blocked", confined: false });
});

test("a command keeps its flags and its PATH but no real key, and one that asks no model is remarked on", async () => {
  const { run, last } = await desk();
  const words = ["sh", "-c", 'echo "$*" $FOLDER', "sh", "--model", "x", `--key=${REAL_KEY}`];
  const { stdout, stderr } = await run(["wrap", ...words], { OPENAI_API_KEY: "lm-studio", FOLDER: "/lm-studio/bin" });
  expect(stdout).toMatch(/^--model x --key=sk-holdpoint-\w+ \/lm-studio\/bin\n$/);
  expect(stderr).toContain("no request through the gateway");
  expect((await run(["export", (await last()).run_id])).stdout).toSatisfy(
    (log) => log.includes("--key=[key]") && !log.includes(REAL_KEY),
  );
});

test("with no model in settings, the environment's own provider is used", async () => {
  const { run, provider } = await desk(["Done"], { models: [] });
  const env = { OPENAI_BASE_URL: provider.url, OPENAI_API_KEY: REAL_KEY };
  expect(await run(["wrap", "--", ...AGENT], env)).toMatchObject({ status: 0, stdout: "Done\n" });
});

test("with the app closed a held call is refused, and stderr says how to allow it", async () => {
  const { run, dir } = await desk([write("a.txt"), "I may not"]);
  const { status, stdout, stderr } = await run(["wrap", "--", ...AGENT]);
  expect([status, stdout, existsSync(join(dir, "a.txt"))]).toEqual([0, "I may not\n", false]);
  expect(stderr).toMatch(/open the Holdpoint app.*\{"tool":"write_file","action":"pass"\}/);
});

test("with the app open a held call is asked there", async () => {
  const { run, dir, home } = await desk([write("a.txt"), "Done"]);
  const app = await openWithSocket({ home });
  const exited = run(["wrap", "--", ...AGENT]);
  expect((await app.answer()).diff).toContain("+new");
  expect([(await exited).status, readFileSync(join(dir, "a.txt"), "utf8")]).toEqual([0, "new"]);
});

test("the app may open and close while the program runs, and a card that it leaves is refused", async () => {
  const { start, dir, home } = await desk([write("a.txt"), "I may not"]);
  const { child, soFar, exited } = start(["wrap", "--", ...AGENT]);
  await until(() => soFar.stderr);
  const ends = [];
  const app = await openWithSocket({ home, atEnd: (close) => ends.unshift(close) });
  child.stdin.end("Do it");
  await app.request();
  for (const close of ends) await close();
  expect([(await exited).stdout, existsSync(join(dir, "a.txt"))]).toEqual(["I may not\n", false]);
});

const TREE = ["sh", "-c", "setsid sleep 300 & echo $$ $!; wait"];

test.each(["stop", "time", "SIGKILL"])("%s ends the whole tree", async (how) => {
  const { start, home } = await desk([], {}, { "p.yaml": "goal: Wait\nresource_bounds: { max_execution_seconds: 2 }" });
  const { child, soFar, exited } = start(["wrap", ...(how === "time" ? ["--plan", "p.yaml"] : []), "--", ...TREE]);
  const pids = (await until(() => soFar.stdout.trim())).split(" ").map(Number);
  if (how === "stop") await cli(home, ["stop"]);
  if (how === "SIGKILL") child.kill(how);
  const { status, stderr } = await exited;
  await until(() => !pids.some(isAlive));
  if (how === "SIGKILL") return;
  expect(status).toBe(1);
  for (const pid of pids) expect(stderr).toContain(`(pid ${pid}) was seen to exit`);
});

test("a signal goes to the program, and at a terminal Ctrl-C comes once and /dev/tty is the program's", async () => {
  const { start } = await desk();
  const code = [
    "import signal, sys, time",
    "signal.signal(signal.SIGTERM, lambda *_: sys.exit(9))",
    "signal.signal(signal.SIGINT, lambda *_: print('interrupted', flush=True))",
    "print('ready', flush=True)",
    "print('read', open('/dev/tty').readline()) if sys.stdin.isatty() else time.sleep(300)",
  ].join("\n");
  const piped = start(["wrap", "--", "python3", "-c", code]);
  await until(() => piped.soFar.stdout);
  piped.child.kill("SIGTERM");
  expect((await piped.exited).status).toBe(9);

  const { child, soFar, exited } = start(["wrap", "--", "python3", "-c", code], {}, [
    "python3",
    join(TESTING, "at-a-terminal.py"),
  ]);
  await until(() => /^ready/m.test(soFar.stdout));
  child.stdin.write("\x03");
  await until(() => /interrupted\r/.test(soFar.stdout));
  child.stdin.write("a line\n");
  const { status, stdout } = await exited;
  expect([status, stdout.match(/interrupted\r/g).length, stdout.includes("read a line")]).toEqual([0, 1, true]);
});

test("with a workspace the program is confined, and its changes are listed and undone", async () => {
  const outside = tempDir();
  const script = [write("a.txt"), write(join(outside, "b.txt")), "Done"];
  const { run, dir, json, last, provider } = await desk(script, WRITES, { "out/a.txt": "old" });
  expect(await run(["wrap", "--workspace", "out", "--", ...AGENT])).toMatchObject({ status: 0, stdout: "Done\n" });
  expect([existsSync(join(outside, "b.txt")), provider.requests[2].conversation.at(-1).content]).toEqual([
    false,
    expect.stringContaining("Errno"),
  ]);
  const { run_id, confined } = await last();
  expect([confined, await json("changes", run_id)]).toMatchObject([true, [{ path: "a.txt", change: "modified" }]]);
  await json("undo", run_id);
  expect(readFileSync(join(dir, "out/a.txt"), "utf8")).toBe("old");
});

test("a confined program reaches no other host unasked, and gets only the variables and files that are named", async () => {
  const { run, provider } = await desk([], {}, { "lent.txt": "c", "kept.txt": "d" });
  const line = `echo $SHOWN$HIDDEN$(cat ../lent.txt ../kept.txt); curl -s --noproxy '' -o /dev/null ${provider.url}/models; exit 3`;
  const { status, stdout, stderr } = await run(
    ["wrap", "--workspace", "out", "--env", "SHOWN", "--read", "lent.txt", "--", "sh", "-c", line],
    { SHOWN: "a", HIDDEN: "b" },
  );
  expect([status, stdout, provider.requests]).toEqual([3, "ac\n", []]);
  expect(stderr).toContain("network was refused");
});

test("a program whose changes could not be undone does not start unasked", async () => {
  const { run, dir } = await desk([], { snapshots: { max_workspace_mb: 0 } }, { "out/a.txt": "old" });
  const { status, stderr } = await run(["wrap", "--workspace", "out", "--", "rm", "a.txt"]);
  expect([status, stderr, existsSync(join(dir, "out/a.txt"))]).toEqual([
    1,
    expect.stringContaining("could not be undone"),
    true,
  ]);
});

test.each([
  [["--max-cost", "1,5"], "amount"],
  [["--replies", "r.yaml"], "do not apply"],
  [["--plan", "two.yaml"], "one task"],
  [["--plan", "confined.yaml"], "--workspace"],
])("%s is bad usage, and starts nothing", async (flags, why) => {
  const files = {
    "two.yaml": "goal: A\nsubtasks: [{ goal: B }, { goal: C }]",
    "confined.yaml": "goal: A\nagent: { permissions: { workspace: out } }",
  };
  const { run } = await desk([], {}, files);
  expect(await run(["wrap", ...flags, "--", "echo", "started"])).toEqual({
    status: 2,
    stdout: "",
    stderr: expect.stringContaining(why),
  });
});

test("a plan's leaf can be a program from settings, with the task as its input and its output as the answer", async () => {
  const plan = {
    goal: "Report",
    subtasks: [
      {
        goal: "Count the pears",
        agent: { program: "mine" },
        inputs: { list: "list.txt" },
        checks: [{ op: "eq", value: 3 }],
      },
      {
        goal: "Write it down",
        agent: { program: "mine", permissions: { workspace: "out", write_files: true } },
        checks: [{ file: "n.txt" }],
      },
    ],
  };
  const files = { "p.json": JSON.stringify(plan), "list.txt": "three pears" };
  const { run, json, provider } = await desk(["3", write("n.txt"), "Written"], WRITES, files);
  expect((await run(["check", "p.json"])).stdout).toSatisfy(
    (text) => text.includes("the program mine") && !text.includes("no tools"),
  );
  const result = JSON.parse((await run(["run", "p.json", "--live", "--json"])).stdout);
  expect(result).toMatchObject({ status: "draft", output: "Written", usage: { tokens: 360 }, calls: { ok: 1 } });
  expect(provider.requests[0].body).toMatchObject({
    model: "test-model",
    messages: [{ content: expect.stringMatching(/three pears.*Count the pears/s) }],
  });
  expect(provider.requests[1].raw).toContain("Its answer: 3");
  expect(await json("changes", result.run_id)).toMatchObject([{ path: "n.txt", change: "added" }]);
});

test("a plan names no command, and a program that is missing or fails blocks it", async () => {
  const programs = { broken: { command: "sh", args: ["-c", "echo out of luck >&2; exit 4"] } };
  const plans = ["{ command: sh }", "{ program: sh }", "{ program: broken }"].map((agent, at) => [
    `${at}.yaml`,
    `goal: A\nagent: ${agent}`,
  ]);
  const { run, json } = await desk([], { programs }, Object.fromEntries(plans));
  const ends = await Promise.all(plans.map(([file]) => run(["run", file, "--live"])));
  expect(ends.map(({ status }) => status)).toEqual([2, 1, 1]);
  expect(ends[1].stderr).toContain("settings do not name it");
  expect(ends[2].stderr).toContain("exit status 4: out of luck");
  const report = await run(["export", (await json("runs"))[0].run_id, "--html"]);
  expect(report.stdout).toMatch(/1 unconfined program failed.*Program \(unconfined\)/s);
});

test("check describes a plan's program, and gives no all-clear for a prompt that it cannot see", async () => {
  const plan = "goal: A\nagent: { program: mine, tools: [{ name: bank.pay, effect: pay }] }";
  const { json, run } = await desk([], {}, { "plan.yaml": plan });
  const { nodes, preflight } = JSON.parse((await run(["check", "plan.yaml", "--json"])).stdout);
  expect(nodes).toMatchObject([{ agent_type: "outside", program: { name: "mine", confined: false }, tools: [] }]);
  expect(preflight).toMatchObject({
    all_clear: false,
    first_call: { outcome: "unknown" },
    findings: [
      { code: "G6_E_NOT_CHECKED" },
      { code: "G6_E_AGENT_PROGRAM", message: expect.stringContaining("unconfined") },
    ],
    held_tools: ["mine's tools"],
  });
  expect(await json("runs")).toEqual([]);
});
