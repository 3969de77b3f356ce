import { mkdirSync, readFileSync, rmSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { tempDir } from "../../testing/temp-dir.ts";
import { MOST_STAMPED, stampOf } from "./stamp.ts";

test.each<[string, string, (path: string) => void]>([
  ["a rewrite of the same length", "a", (path) => writeFileSync(path, new Uint8Array([0, 2]))],
  ["growth to a huge size", "a", (path) => truncateSync(path, 50e6)],
  ["removal", "a", (path) => rmSync(path)],
  ["creation", "new", (path) => mkdirSync(path)],
  ["a dangling link", "new", (path) => symlinkSync("nowhere", path)],
  ["a change deep in a folder", "dir", (path) => writeFileSync(join(path, "x/y/z"), "more")],
])("the stamp changes on %s, and not on a read", (_name, name, change) => {
  const dir = tempDir({ a: new Uint8Array([0, 1]), "dir/x/y/z": "z" });
  const before = stampOf(join(dir, name));
  readFileSync(join(dir, "a"));
  expect(stampOf(join(dir, name))).toBe(before);
  change(join(dir, name));
  expect(stampOf(join(dir, name))).not.toBe(before);
});

test("the walk stops at its bound", () => {
  const many = Object.fromEntries(Array.from({ length: MOST_STAMPED }, (_, index) => [`${index}`, ""]));
  const dir = tempDir({ ...many, "a/b/c": "" });
  const before = stampOf(dir);
  writeFileSync(join(dir, "a/b/c"), "beyond the bound");
  expect(stampOf(dir)).toBe(before);
});

test.each(["a\0b", "x".repeat(5000)])("a bad path (%#) still has a stamp", (name) => {
  expect(stampOf(join(tempDir(), name))).toMatch(/^[0-9a-f]{64}$/);
});
