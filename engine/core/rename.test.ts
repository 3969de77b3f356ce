import fs from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { pretendSystem } from "../../testing/other-system.ts";
import { tempDir } from "../../testing/temp-dir.ts";

// A virus scanner that holds the file for so many tries. It is in place before the library takes hold of `fs`.
let heldFor = 0;
const held = () => (heldFor-- > 0 ? Object.assign(new Error("held"), { code: "EPERM" }) : null);
const real = { ...fs };
vi.spyOn(fs, "renameSync").mockImplementation((from, to) => {
  const error = held();
  if (error) throw error;
  real.renameSync(from, to);
});
vi.spyOn(fs, "rename").mockImplementation((from, to, done) => {
  const error = held();
  error ? done(error) : real.rename(from, to, done);
});
const { rename } = await import("./rename.ts");
const { writeAtomically } = await import("./document/write.ts");
const { writeStopFile } = await import("../policy/stop/write-stop-file.ts");

const contentsOf = (folder) => fs.readdirSync(folder).map((name) => fs.readFileSync(join(folder, name), "utf8"));

test.each([
  ["a saved file", (folder) => writeAtomically(join(folder, "a"), "new"), ["new"]],
  ["the STOP file", (folder) => writeStopFile(folder, "why"), ["why\n", "old"]],
  ["a rename that waits aside", (folder) => rename(join(folder, "a"), join(folder, "b")), ["old"]],
])("on Windows, %s outlasts a scanner", async (_what, write, contents) => {
  const folder = tempDir({ a: "old" });
  pretendSystem("win32");
  heldFor = 3;
  await write(folder);
  expect([heldFor, contentsOf(folder)]).toEqual([-1, contents]);
});

test.each([
  ["win32", Infinity],
  ["linux", 1],
])("on %s, a refusal that lasts %d tries is an error, and loses nothing", (system, tries) => {
  const folder = tempDir({ a: "old" });
  pretendSystem(system);
  heldFor = tries;
  expect(() => writeAtomically(join(folder, "a"), "new")).toThrow("held");
  expect(contentsOf(folder)).toEqual(["old"]);
});

test("nothing else renames, or signals a group", () => {
  const root = join(import.meta.dirname, "../..");
  const sources = fs.globSync("{engine,app}/**/*.ts", { cwd: root }).filter((path) => !path.includes(".test."));
  const matching = (pattern) => sources.filter((path) => pattern.test(fs.readFileSync(join(root, path), "utf8")));
  expect(matching(/\bfs\.rename|\brename(Sync)?\b[^;]*from "node:fs/)).toEqual([]);
  expect(matching(/process\.kill\(-/)).toEqual(["engine/sandbox/kill.ts"]);
});
