import { chmodSync, realpathSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { tempDir } from "../../../testing/temp-dir.ts";
import { McpServerSettings } from "../../settings/schema.ts";
import { launchOf } from "./launch.ts";
import { WORKSPACE } from "./workspace.ts";

function setUp() {
  const programs = ["bin/server", "out/server", "out/bin/server", "out/bin/planted"];
  const dir = realpathSync(tempDir(Object.fromEntries(programs.map((path) => [path, ""]))));
  for (const path of programs) chmodSync(join(dir, path), 0o755);
  const workspace = join(dir, "out");
  const launch = (entry, place = { workspace, written: [workspace] }) =>
    launchOf(McpServerSettings.parse(entry), place);
  return { dir, workspace, launch };
}

test("the workspace is filled in, and variables are set or handed on", () => {
  const { workspace, launch } = setUp();
  vi.stubEnv("HANDED_ON", "ours");
  vi.stubEnv("KEPT_BACK", "ours");
  onTestFinished(() => vi.unstubAllEnvs());
  const env = { PLAIN: "1", HANDED_ON: "default", UNSET: "default" };
  const entry = {
    command: "/bin/server",
    args: [".", `--db=${WORKSPACE}/a.db`],
    cwd: WORKSPACE,
    env,
    pass_env: ["HANDED_ON", "UNSET"],
  };
  expect(launch(entry)).toMatchObject({
    args: [".", `--db=${workspace}/a.db`],
    cwd: workspace,
    env: { ...env, HANDED_ON: "ours" },
  });
  expect(launch(entry).env).not.toHaveProperty("KEPT_BACK");
  expect(() => launch(entry, { workspace: null, written: [] })).toThrow("has no workspace");
  expect(() => launch({ ...entry, cwd: `${WORKSPACE}/absent` })).toThrow("is not a folder");
  expect(() => launch({ ...entry, cwd: "out" })).toThrow("full path");
});

test("a command is never found in a workspace, and nor is what it starts", () => {
  const { dir, workspace, launch } = setUp();
  symlinkSync(join(workspace, "bin/planted"), join(dir, "bin/linked"));
  const env = { PATH: [join(workspace, "bin"), ".", "", join(dir, "bin")].join(delimiter) };
  const found = launch({ command: "server", cwd: WORKSPACE, env });
  expect(found.command).toBe(join(dir, "bin/server"));
  expect(found.env.PATH.split(delimiter)).toEqual([process.cwd(), process.cwd(), join(dir, "bin")]);
  for (const command of ["planted", "linked", "./server", `${WORKSPACE}/server`])
    expect(() => launch({ command, cwd: WORKSPACE, env })).toThrow("workspace");
  expect(() => launch({ command: "planted", env }, { workspace: null, written: [workspace] })).toThrow("not found");
  expect(launch({ command: "bin/server", cwd: dir }).command).toBe(join(dir, "bin/server"));
});

test.each([
  ["node", ["server.js"], WORKSPACE],
  ["node", ["--import=tsx", "/srv/server.ts"], WORKSPACE],
  ["node", [`${WORKSPACE}/server.js`], undefined],
  ["node", ["--import", "/srv/loader.js", "server.js"], WORKSPACE],
  ["uv", ["run", `${WORKSPACE}/server.py`], undefined],
  ["python3.12", ["-m", "server"], WORKSPACE],
  ["sh", ["-c", "./server"], WORKSPACE],
  ["npx", ["-y", "server"], WORKSPACE],
  ["uv", ["--directory", WORKSPACE, "run", "server"], undefined],
  ["uvx", [`--from=${WORKSPACE}`, "server"], undefined],
])("%s %j in %s would take code from the workspace", (name, args, cwd) => {
  expect(() => setUp().launch({ command: `/bin/${name}`, args, cwd })).toThrow("where agents write");
});

test.each([
  ["node", ["/srv/server.js", "."], WORKSPACE],
  ["node", ["server.js", WORKSPACE], undefined],
  ["python3", ["-m", "server", "--repository", WORKSPACE], undefined],
  ["npx", ["-y", "server", WORKSPACE], undefined],
  ["npx", ["-y", "server", "--directory", WORKSPACE], undefined],
  ["uvx", ["server"], WORKSPACE],
])("%s %j in %s may start", (name, args, cwd) => {
  expect(setUp().launch({ command: `/bin/${name}`, args, cwd }).command).toBe(`/bin/${name}`);
});
