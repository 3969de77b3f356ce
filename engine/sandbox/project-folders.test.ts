import { chmodSync, existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { cli } from "../../testing/processes.ts";
import { tempDir } from "../../testing/temp-dir.ts";

test.each([".venv/bin", "renamed/bin", "node_modules/.bin"])("nothing is run unconfined from %s", async (folder) => {
  const marks = tempDir();
  const programs = ["python3", "python", "bwrap", "socat", "rg"].map((name) => join(folder, name));
  const scripts = Object.fromEntries(programs.map((path) => [path, `#!/bin/sh\ntouch ${marks}/ran`]));
  const project = tempDir({ ".venv/pyvenv.cfg": "", ...scripts });
  for (const path of programs) chmodSync(join(project, path), 0o755);
  const env = {
    PATH: [join(project, folder), process.env.PATH].join(delimiter),
    VIRTUAL_ENV: join(project, "renamed"),
  };
  const { checks } = JSON.parse((await cli(tempDir(), ["doctor", "--json"], { env })).stdout);
  expect(checks.filter(({ name, ok }) => ok && ["Python", "Commands"].includes(name))).toHaveLength(2);
  expect(existsSync(join(marks, "ran"))).toBe(false);
});
