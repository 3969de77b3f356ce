import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { BIN, cli, startProgram } from "../../testing/processes.ts";
import { tempDir } from "../../testing/temp-dir.ts";
import { localWheels, startIndex } from "../../testing/wheels.ts";
import { Engine } from "../run/engine.ts";
import { findPython } from "../sandbox/find-python.ts";
import { interpreterOf, ownPythonEnv, pathWithoutPythonEnv, pythonEnvOf } from "../settings/python-env.ts";
import { requireSettings } from "../settings/store.ts";
import { namesFault } from "./change.ts";
import { EnvKeeper } from "./keeper.ts";
import { envState } from "./state.ts";

vi.setConfig({ testTimeout: 180_000, hookTimeout: 180_000 });

// Making an environment takes seconds, so most tests share one, and leave it as they found it.
const home = tempDir();
const wheels = await localWheels();
const engine = await Engine.open({ host: "cli", home });
const keeper = new EnvKeeper(engine);
const stub = (env) => Object.entries(env).map(([name, value]) => vi.stubEnv(name, value));
const until = (check) => vi.waitUntil(check, { timeout: 120_000 });
const state = (at = home) => envState(requireSettings(at), at);
const found = (at = home) => pythonEnvOf(requireSettings(at), at);
const add = (...names) => keeper.begin({ action: "add", names });
const remove = (...names) => keeper.begin({ action: "remove", names });
const python = (code) => execFileSync(interpreterOf(found()), ["-B", "-c", code], { encoding: "utf8" }).trim();

async function index(status) {
  const server = await startIndex(status);
  onTestFinished(server.close);
  stub(server.env);
  return server;
}

async function otherKeeper(at) {
  const other = await Engine.open({ host: "cli", home: at });
  onTestFinished(() => other.close());
  return new EnvKeeper(other);
}

async function atTerminal(args) {
  const script = join(import.meta.dirname, "../../testing/at-a-terminal.py");
  const command = [script, process.execPath, BIN, "python", ...args];
  return startProgram((await findPython()).executable, command, { HOLDPOINT_HOME: home });
}

beforeEach(() => {
  vi.unstubAllEnvs();
  stub(wheels);
});
beforeAll(async () => {
  stub(wheels);
  expect([(await state()).status, found()]).toEqual(["absent", null]);
  expect(await (await atTerminal(["add", "leaf==1.0"])).exited).toMatchObject({ status: 0 });
});
afterAll(() => engine.close());

test("add at a terminal makes the environment, with the starter packages; elsewhere it only lists", async () => {
  expect(python("import pandas, matplotlib, openpyxl, pytest, leaf; print(leaf.VERSION)")).toBe("1.0");
  expect((await cli(home, ["python"])).stdout).toMatch(/^leaf +1\.0$/m);
  const piped = await cli(home, ["python", "add", "stem"]);
  expect([piped.status, piped.stderr]).toEqual([2, expect.stringContaining("Only a person")]);
});

test("a package is added and removed, but not from under one that needs it", async () => {
  vi.stubEnv("PIP_TARGET", tempDir());
  expect(await add("Stem")).toMatchObject({ status: "done" });
  expect((await state()).packages).toContainEqual({ name: "leaf", version: "1.0", needed_by: ["stem"] });
  expect((await remove("leaf")).failure.message).toBe("leaf is needed by stem.");
  expect((await remove("pip")).failure.message).toContain("needs pip");
  expect(await remove("STEM")).toMatchObject({ status: "done" });
  expect((await remove("stem")).failure.message).toBe("stem is not installed.");
});

test("only names reach pip", () => {
  const bad = ["-e", "--index-url=x", "./x", "a/b", "git+https://a.invalid/x", "a@b", "a b", "a;b", "a\n", ""];
  const files = ["a.whl", "a.tar.gz", "a.ZIP[b]", "a==1.zip"];
  expect([...bad, ...files].filter((name) => namesFault([name]) === null)).toEqual([]);
  expect(namesFault(["ruamel.yaml", "scikit_learn", "a[b,c]>=1.0,<2", "x==1.*"])).toBeNull();
  expect(() => add("leaf", "--pre")).toThrow('"--pre" is not a package');
});

test("a failure names its true cause", async () => {
  const why = async (name) => (await add(name)).failure.message;
  expect(await why("leaf==9")).toBe("No wheel for this Python matches leaf==9.");
  expect(await why("source_only")).toBe("source-only has no wheel for this Python and this machine.");
  await index(404);
  expect(await why("nothing")).toBe("The package index has no package named nothing.");
  await index(403);
  expect(await why("nothing")).toMatch(/^pip could not get nothing from the package index: 403/);
  (await index()).close();
  expect(await why("nothing")).toBe("pip could not get nothing from the package index: Connection refused");
  expect((await state()).status).toBe("ready");
});

test("a Python without ensurepip is named, and what it half made is gone", async () => {
  const debian = join(tempDir(), "python");
  const says = "not created successfully because ensurepip is not\navailable.\n    apt install python3.11-venv";
  const venv = `for last; do :; done; touch "$last/pyvenv.cfg"; echo "${says}"; exit 1`;
  writeFileSync(debian, `#!/bin/sh\ncase "$*" in *" venv "*) ${venv};; esac\necho '["${debian}",[3,11,2]]'`);
  chmodSync(debian, 0o755);
  vi.stubEnv("HOLDPOINT_PYTHON", debian);
  const fresh = tempDir();
  const { failure } = await (await otherKeeper(fresh)).begin({ action: "make" });
  expect(failure.suggested_action).toContain("sudo apt-get install python3.11-venv");
  expect(readdirSync(ownPythonEnv(fresh))).toEqual([]);
});

test("one change runs at a time, in any process, and Cancel ends pip", async () => {
  const server = await index();
  const first = add("stem");
  await until(server.waiting);
  expect(() => add("stem")).toThrow("is being changed");
  expect((await (await atTerminal(["add", "stem"])).exited).stdout).toContain("Another Holdpoint is changing");
  expect(JSON.parse((await cli(home, ["python", "--json"])).stdout).status).toBe("changing");
  await keeper.cancel();
  await until(() => server.waiting() === 0);
  expect([(await first).status, (await state()).status]).toEqual(["cancelled", "ready"]);
});

test("pip dies with its host, and mending puts back what it had half changed", async () => {
  const leaf = python("import leaf; print(leaf.__file__)");
  const server = await index();
  const { child } = await atTerminal(["add", "stem"]);
  await until(server.waiting);
  rmSync(leaf);
  writeFileSync(leaf, "VERSION = 'half writ");
  writeFileSync(`${leaf}.stray`, "");
  const host = execFileSync("pgrep", ["-P", String(child.pid)], { encoding: "utf8" });
  process.kill(Number(host), "SIGKILL");
  await until(() => server.waiting() === 0);
  expect([(await state()).status, found()]).toEqual(["broken", null]);
  expect(await cli(home, ["python"])).toMatchObject({ status: 1, stderr: expect.stringContaining("cut short") });
  expect(await keeper.begin({ action: "make" })).toMatchObject({ status: "done" });
  expect([python("import leaf; print(leaf.VERSION)"), existsSync(`${leaf}.stray`)]).toEqual(["1.0", false]);
});

test("a half-made environment is not found, and the kill switch ends its making", async () => {
  const [fresh, server] = [tempDir(), await index()];
  const other = await otherKeeper(fresh);
  const making = other.begin({ action: "make" });
  await until(server.waiting);
  expect([existsSync(interpreterOf(ownPythonEnv(fresh))), found(fresh)]).toEqual([true, null]);
  await cli(fresh, ["stop"]);
  expect((await making).failure.code).toBe("G6_E_STOPPED");
  await until(() => server.waiting() === 0);
  expect((await state(fresh)).status).toBe("absent");
  expect(() => other.begin({ action: "make" })).toThrow("The kill switch is engaged");
});

test("the person's environment is listed without being run, and never changed", async () => {
  const site = "lib/python3.12/site-packages";
  const theirs = tempDir({
    "pyvenv.cfg": "",
    "bin/python": '#!/bin/sh\ntouch "$0.ran"',
    [`${site}/Typing_Extensions-4.12.2.dist-info/METADATA`]: "",
    [`${site}/old-1.0-py3.12.egg-info`]: "",
  });
  chmodSync(interpreterOf(theirs), 0o755);
  const naming = (python_env) => tempDir({ "settings.json": JSON.stringify({ python_env }) });
  expect((await state(naming(theirs))).packages).toMatchObject([
    { name: "old", version: "1.0" },
    { name: "typing-extensions", version: "4.12.2" },
  ]);
  vi.stubEnv("PATH", `${join(theirs, "bin")}:/usr/bin`);
  expect(pathWithoutPythonEnv(naming(theirs))).toBe("/usr/bin");
  const named = await otherKeeper(naming(theirs));
  expect(() => named.begin({ action: "add", names: ["leaf"] })).toThrow("does not change");
  const linked = tempDir();
  symlinkSync(theirs, ownPythonEnv(linked));
  const { failure } = await (await otherKeeper(linked)).begin({ action: "add", names: ["leaf"] });
  expect(failure.message).toContain("is a link");
  expect(readdirSync(join(theirs, "bin"))).toEqual(["python"]);
  expect((await state(naming(tempDir()))).problem.message).toContain("not a virtual environment");
});
