import { symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { tempDir } from "../../testing/temp-dir.ts";
import { expandHome, isInside, physicalLocation, realLocation } from "./paths.ts";

function linked(): string {
  const dir = tempDir({ "work/a": "", "far/deep/b": "" });
  const links = { link: join(dir, "far/deep"), dangling: "link/../new", loop: "loop" };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(dir, "work", name));
  return dir;
}

test.each([
  ["a", "work/a"],
  ["link/..", "far"],
  ["link/../new/./x/", "far/new/x"],
  ["dangling", "far/new"],
  ["dangling/../x", "far/x"],
  ["missing/../link/b", "far/deep/b"],
  ["a/below", "work/a/below"],
  ["link/a\0b/c", "far/deep/a\0b/c"],
  [`link/${"x".repeat(300)}/c`, `far/deep/${"x".repeat(300)}/c`],
  [`link/${"é".repeat(200)}`, `far/deep/${"é".repeat(200)}`],
  [`link${"/x".repeat(2000)}`, `far/deep${"/x".repeat(2000)}`],
])("path %# leads where the system would go", (path, real) => {
  const dir = linked();
  expect(physicalLocation(join(dir, "work"), path)).toBe(join(dir, real));
  expect(physicalLocation("/elsewhere", `${dir}/work/${path}`)).toBe(join(dir, real));
});

test.each(["loop/x", `${"x/../".repeat(5000)}link`])("path %# cannot be followed, and is not guessed at", (path) => {
  expect(() => physicalLocation(join(linked(), "work"), path)).toThrow();
});

test("realLocation applies .. first", () => {
  const dir = linked();
  expect(realLocation(`${dir}/work/link/../a`)).toBe(join(dir, "work/a"));
});

test("only the person's own ~ is expanded", () => {
  expect(["~", "~/x", "~x", "a/~"].map(expandHome)).toEqual([homedir(), `${homedir()}/x`, "~x", "a/~"]);
});

test.each([
  ["/a", "/a", true],
  ["/a", "/a/..b", true],
  ["/", "/a", true],
  ["/a/", "/a//b", true],
  ["a", "a/b", true],
  ["/a", "/ab", false],
  ["/a", "/a/../b", false],
  ["/a", "/a/..", false],
  ["/a", "/", false],
])("isInside(%s, %s) is %s", (folder, path, inside) => expect(isInside(folder, path)).toBe(inside));
