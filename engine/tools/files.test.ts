import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { tempDir } from "../../testing/temp-dir.ts";
import { FILE_TOOLS } from "./files.ts";

test.each([
  ["write_file", { path: "a.txt", content: "one\r\n2\r\n" }, "@@ -1,2 +1,2 @@\n one\n-two\n+2"],
  ["delete_file", { path: "a.txt" }, "\n-one\n-two"],
  ["delete_file", { path: "a.bin" }, "(2 bytes)"],
  ["delete_file", { path: "link" }, 'Only the link is deleted, and "a.txt" stays'],
])("%s previews %j", async (name, args, shown) => {
  const dir = tempDir({ "a.txt": "one\r\ntwo\r\n", "a.bin": new Uint8Array([0, 1]) });
  symlinkSync("a.txt", join(dir, "link"));
  const context = { resolve: (path: string) => join(dir, path), approved: false, signal: new AbortController().signal };
  expect(await FILE_TOOLS.find((tool) => tool.name === name)?.preview?.(args, context)).toContain(shown);
});
