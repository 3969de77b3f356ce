import { execFileSync } from "node:child_process";
import { chmodSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { tempDir } from "../../../testing/temp-dir.ts";
import { GuardedFiles } from "./guarded.ts";

test("a secret-looking file is the agent's own only until someone else changes it", () => {
  const root = tempDir();
  const files = new GuardedFiles(root);
  files.guards([]);
  writeFileSync(join(root, ".env"), "KEY=");
  expect([files.setAside([]), files.guards([]).hide]).toEqual([[], []]);
  files.setAside([]);
  execFileSync("sh", ["-c", "sleep 0.02; echo real >>.env"], { cwd: root });
  expect(files.guards([]).hide).toEqual([join(root, ".env")]);
});

const CLOSING = `
import { execSync } from "node:child_process";
import { GuardedFiles } from ${JSON.stringify(join(import.meta.dirname, "guarded.ts"))};
if (process.getuid() === 0) process.setuid(65534);
const root = process.argv[1];
const shell = (line) => execSync(line, { cwd: root });
shell("mkdir closed config; touch closed/.env config/.env; chmod 311 closed");
const files = new GuardedFiles(root);
const before = files.guards([]).hide;
shell("mkdir a b; touch a/.mcp.json b/.mcp.json; chmod 311 a config; chmod 555 b");
console.log(JSON.stringify([before, files.setAside([]), files.guards([]).hide].map((paths) => paths.sort())));
shell("chmod -R u+rwx closed");`;

// No folder is closed to root, so this runs in a process that is not.
test("closing a folder neither uncovers a secret nor keeps a file from being set aside", () => {
  const root = tempDir();
  chmodSync(root, 0o777);
  const said = execFileSync(process.execPath, ["--input-type=module", "-e", CLOSING, root], { encoding: "utf8" });
  const hidden = [join(root, "closed"), join(root, "config/.env")];
  expect(JSON.parse(said)).toEqual([hidden, ["a/.mcp.json", "b/.mcp.json"], hidden]);
});
