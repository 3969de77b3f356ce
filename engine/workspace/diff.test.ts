import { join } from "node:path";
import { expect, test } from "vitest";
import { tempDir } from "../../testing/temp-dir.ts";
import { previewChange } from "./diff.ts";

const preview = (before: string | Uint8Array, after: string): Promise<string> =>
  previewChange(join(tempDir({ file: before }), "file"), () => after);

test.each([
  ["a\n", "a\n", ""],
  ["a\r\nb\r\n", "a\r\nc\r\n", "@@ -1,2 +1,2 @@\n a\n-b\n+c"],
  ["a\r\nb\r\n", "a\nb\n", "@@ Line ends change from CRLF to LF @@"],
  ["a\r\n", "b\n", "@@ Line ends change from CRLF to LF @@\n@@ -1,1 +1,1 @@\n-a\n+b"],
  ["a\nb\n", "a\r\nb\n", "@@ Line ends change from LF to mixed CRLF and LF @@"],
  ["a\r\nb\n", "a\nb\r\n", "@@ Line ends change on some lines, and stay mixed CRLF and LF @@"],
  ["a\r\nb\n", "x\na\r\nb\n", "@@ -1,2 +1,3 @@\n+x\n a\n b"],
  ["\uFEFFa\n", "a\n", "@@ A byte order mark (BOM) is removed @@"],
  ["a\n", "\uFEFFa\n", "@@ A byte order mark (BOM) is added @@"],
  ["a\n", "a", "@@ -1,1 +1,1 @@\n-a\n+a\n\\ No newline at end of file"],
])("from %j to %j", async (before, after, shown) => {
  expect(await preview(before, after)).toBe(shown);
});

test("one changed line of a long file keeps its number", async () => {
  const text = Array.from({ length: 30_000 }, (_, index) => `${index + 1}\r\n`).join("");
  expect(await preview(text, text.replace("\n500\r", "\nx\r"))).toBe(
    "@@ -496,9 +496,9 @@\n 496\n 497\n 498\n 499\n-500\n+x\n 501\n 502\n 503\n 504",
  );
});

test("a change too wide to compare still shows every line", async () => {
  const shown = await preview("a\r\n".repeat(15_000), "b\r\n".repeat(15_000));
  expect(shown).toBe(`@@ -1,15000 +1,15000 @@${"\n-a".repeat(15_000)}${"\n+b".repeat(15_000)}`);
});

test.each([
  ["binary or not UTF-8 (2 bytes)", new Uint8Array([255, 1])],
  ["too large to compare (2,000,001 bytes)", "x".repeat(2_000_001)],
  ["too large to compare (60,000 bytes)", "\n".repeat(60_000)],
])("says that a file is %s", async (why, before) => {
  expect(await preview(before, "new")).toContain(why);
});

test("the change is given the exact text, and nothing for a missing file", async () => {
  const dir = tempDir({ file: "\uFEFFa\r\n" });
  const given: string[] = [];
  for (const name of ["file", "missing"]) await previewChange(join(dir, name), (text) => `${given.push(text)}`);
  expect(given).toEqual(["\uFEFFa\r\n", ""]);
});
