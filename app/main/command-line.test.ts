import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { VERSION } from "../../engine/core/version.ts";
import { pretendSystem } from "../../testing/other-system.ts";
import { BIN } from "../../testing/processes.ts";
import { tempDir } from "../../testing/temp-dir.ts";
import { commandLineState, lastingCommand, linkCommand } from "./command-line.ts";

afterEach(() => void vi.unstubAllEnvs());

function atHome(files) {
  const home = tempDir(files);
  vi.stubEnv("HOME", home);
  vi.stubEnv("LOCALAPPDATA", home);
  vi.stubEnv("PATH", "");
  return join(home, ".local/bin/holdpoint");
}

test("the link is made, runs by its name, and is removed", () => {
  const link = atHome();
  expect(commandLineState()).toMatchObject({ command: BIN, link, linked: false, found: null });
  expect(linkCommand(true)).toMatchObject({ linked: true, found: null, path_line: expect.stringContaining("export") });
  vi.stubEnv("PATH", `${dirname(link)}/:${dirname(process.execPath)}`);
  expect(commandLineState()).toMatchObject({ found: { path: link, ours: true }, path_line: null });
  expect(execFileSync("holdpoint", ["--version"], { encoding: "utf8" })).toBe(`${VERSION}\n`);
  expect([linkCommand(false).linked, existsSync(link)]).toEqual([false, false]);
});

test("another program's file is named and kept, and a link to a moved Holdpoint is mended", () => {
  const taken = atHome({ ".local/bin/holdpoint": "mine" });
  vi.stubEnv("PATH", dirname(taken));
  for (const linked of [true, false]) expect(() => linkCommand(linked)).toThrow("is not Holdpoint's");
  expect([readFileSync(taken, "utf8"), commandLineState().found]).toEqual(["mine", { path: taken, ours: false }]);

  const stale = atHome();
  mkdirSync(dirname(stale), { recursive: true });
  symlinkSync(join(tempDir(), "Holdpoint.app/Contents/Resources/bin/holdpoint"), stale);
  expect([commandLineState().linked, linkCommand(true).linked]).toEqual([false, true]);
});

test("on Windows it is a script, in a folder that is on the PATH from the start", () => {
  atHome();
  pretendSystem("win32");
  const { link, linked } = linkCommand(true);
  expect([link, linked]).toEqual([join(process.env.LOCALAPPDATA, "Microsoft/WindowsApps/holdpoint.cmd"), true]);
  expect(readFileSync(link, "utf8")).toContain(`\r\n@node "${BIN}" %*\r\n`);
  expect([linkCommand(false).linked, existsSync(link)]).toEqual([false, false]);
});

test.each([
  "/tmp/.mount_HoldpoX1/resources",
  "/private/var/folders/x/T/AppTranslocation/1/d/Holdpoint.app/Contents/Resources",
])("nothing that lasts may name %s", (resources) => expect(() => lastingCommand(resources)).toThrow("temporary place"));
