// Linux stands in for macOS and Windows here: only what those systems answer is played, and all else is real.
import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { afterEach, expect, test, vi } from "vitest";
import { pretendSystem } from "../../testing/other-system.ts";
import { tempDir } from "../../testing/temp-dir.ts";
import { Children } from "../policy/stop/children.ts";
import { Confinement, cannotConfine } from "./confinement/confinement.ts";
import { spawnTracked } from "./process.ts";

afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});

const sleeper = () => spawnTracked("/bin/sleep", ["60"], { env: {}, tether: true });

function script(path, body) {
  const folder = tempDir({ [path]: `#!/bin/sh\n${body}\n` });
  chmodSync(join(folder, path), 0o755);
  return folder;
}

test("on macOS, a group that answers EPERM keeps no child from being killed", async () => {
  pretendSystem("darwin");
  const children = new Children();
  const [first, second] = [sleeper(), sleeper()];
  for (const child of [first, second]) children.track(child, "a server");
  const kill = vi.spyOn(process, "kill").mockImplementationOnce(() => {
    throw Object.assign(new Error("kill EPERM"), { code: "EPERM" });
  });
  expect(await children.kill()).toMatchObject([{ ended_by: "SIGKILL" }, { ended_by: "SIGKILL" }]);
  expect(kill.mock.calls.map(([pid]) => pid)).toEqual([-first.pid, -second.pid]);
});

test("on Windows, taskkill is given the tree while its root lives", async () => {
  const root = script("System32/taskkill.exe", 'kill -0 "$2" && echo "$@" >"$0.called"');
  vi.stubEnv("SystemRoot", root);
  pretendSystem("win32");
  const child = sleeper();
  child.kill();
  await child.exited;
  expect(readFileSync(join(root, "System32/taskkill.exe.called"), "utf8")).toBe(`/PID ${child.pid} /T /F\n`);
});

test("on Windows, the child dies even with no taskkill", async () => {
  vi.stubEnv("SystemRoot", tempDir());
  pretendSystem("win32");
  const child = sleeper();
  child.kill();
  expect(await child.exited).toMatchObject({ ended_by: "SIGKILL" });
});

test("on Windows, a server or program named npx is npx.cmd, which cmd.exe starts with its arguments quoted", async () => {
  const tools = tempDir({ "npx.cmd": "@echo off" });
  chmodSync(join(tools, "npx.cmd"), 0o755);
  const [cmd, others] = [join(script("cmd.exe", 'printf "%s\\n" "$@"'), "cmd.exe"), script("npx", "")];
  // The library reads the system's name when it is loaded, so this takes a process of its own.
  const url = (file) => JSON.stringify(new URL(file, import.meta.url).href);
  const program = `Object.defineProperty(process, "platform", { value: "win32" });
    const { launchOf } = await import(${url("../tools/mcp/launch.ts")});
    const { spawnTracked } = await import(${url("./process.ts")});
    const entry = { command: "npx", args: ["-y", "a&b c"], env: { PATH: "${others}:${tools}" }, pass_env: [] };
    const { command, args, env } = launchOf(entry, { workspace: null, written: [] });
    console.log(env.NoDefaultCurrentDirectoryInExePath);
    spawnTracked(command, args, { env, tether: true }).process.stdout.pipe(process.stdout);`;
  const node = spawnTracked(process.execPath, ["--input-type=module", "-e", program], {
    env: { comspec: cmd },
    tether: false,
  });
  const [said, complaint] = await Promise.all([node.process.stdout, node.process.stderr].map((each) => text(each)));
  expect(complaint).toBe("");
  expect(said).toMatch(/^1\n\/d\n/);
  expect(said).toContain(`/c\n""${tools}/npx.cmd" "-y" "a&b c""\n`);
});

test("on Windows, Python is found by its launcher", async () => {
  const answer = JSON.stringify(["C:/Python312/python.exe", [3, 12, 1]]);
  vi.stubEnv("PATH", script("py", `echo '${answer}'`));
  for (const name of ["HOLDPOINT_PYTHON", "G6_PYTHON"]) vi.stubEnv(name, "");
  const { findPython } = await import("./find-python.ts");
  await expect(findPython()).rejects.toThrow("(python3: not found; python: not found)");
  pretendSystem("win32");
  expect(await findPython()).toEqual({ executable: "C:/Python312/python.exe", version: "3.12.1" });
});

test("what a system cannot confine is refused, with that system's remedy", async () => {
  const { requireGatewayReach } = await import("../run/program.ts");
  pretendSystem("win32");
  await expect(Confinement.open({ trustedPath: "", askHost: async () => null })).rejects.toMatchObject({
    code: "G6_E_ISOLATION_UNAVAILABLE",
    suggested_action: "Run Holdpoint under WSL 2.",
  });
  pretendSystem("darwin");
  expect(requireGatewayReach).toThrow("only on Linux");
  expect(cannotConfine("rg not found").suggested_action).toContain("brew install ripgrep");
});
