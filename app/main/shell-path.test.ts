import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { until } from "../../testing/harness.ts";
import { tempDir } from "../../testing/temp-dir.ts";
import { adoptShellPath } from "./shell-path.ts";

afterEach(() => void vi.unstubAllEnvs());

/** As the Dock starts a program. */
function fromTheDock(profile) {
  const home = tempDir({ ".bash_profile": profile });
  for (const [name, value] of Object.entries({ HOME: home, PATH: "/usr/bin:/bin:/own", TERM: undefined }))
    vi.stubEnv(name, value);
  return home;
}

test("the PATH of a login shell comes first, without its greeting, relative folders or secrets", async () => {
  fromTheDock("echo Welcome; export PATH='/opt/my tools/bin:.:/usr/bin' SHELL_ONLY_KEY=hush");
  await adoptShellPath("/bin/bash", 50_000);
  expect([process.env.PATH, process.env.SHELL_ONLY_KEY]).toEqual(["/opt/my tools/bin:/usr/bin:/bin:/own", undefined]);
});

test("a terminal's PATH stays, and so does the old one when the shell fails", async () => {
  fromTheDock("export PATH=/other:/usr/bin");
  await adoptShellPath("/bin/false", 50_000);
  vi.stubEnv("TERM", "xterm");
  await adoptShellPath("/bin/bash", 50_000);
  expect(process.env.PATH).toBe("/usr/bin:/bin:/own");
});

test("a slow shell does not hold up the start, and is heard later", async () => {
  const home = fromTheDock("until [ -e ~/go ] || [ ! -d ~ ]; do sleep 0.02; done; export PATH=/late:/usr/bin");
  await adoptShellPath("/bin/bash", 10);
  expect(process.env.PATH).toBe("/usr/bin:/bin:/own");
  writeFileSync(join(home, "go"), "");
  expect(await until(() => process.env.PATH.startsWith("/late:"))).toBe(true);
});
