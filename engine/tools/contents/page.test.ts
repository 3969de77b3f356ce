import { expect, test } from "vitest";
import { fileToolsOn } from "../../../testing/file-tools.ts";
import { pageOf } from "./page.ts";

const numbered = (count, end = "\n") => Array.from({ length: count }, (_, at) => `line ${at + 1} é${end}`).join("");

test("the middle of a file is read by offset and limit", async () => {
  const tools = fileToolsOn({ a: numbered(3000), empty: "" });
  const read = (range) => tools.text("read_file", { path: "a", ...range });
  expect(await read({ offset: 1500, limit: 2 })).toBe(
    "line 1500 é\nline 1501 é\n[Lines 1500 to 1501 of 3000. For more, read with offset 1502.]",
  );
  expect(await read({ offset: 3000, limit: 5 })).toBe("line 3000 é\n");
  await expect(read({ offset: 3001 })).rejects.toThrow("a: it ends at line 3000.");
  expect(await read({ path: "empty" })).toBe("");
  await expect(read({ path: "." })).rejects.toThrow("it is a folder");
});

test("a file of 30 MB is read at its start and near its end", async () => {
  const tools = fileToolsOn({ a: numbered(1_800_000, "\r\n") });
  expect(await tools.text("read_file", { path: "a", limit: 1 })).toBe(
    "line 1 é\n[Lines 1 to 1. For more, read with offset 2.]",
  );
  expect(await tools.text("read_file", { path: "a", offset: 1_800_000 })).toBe("line 1800000 é\n");
});

test.each([
  ["many lines", numbered(20_000)],
  ["very long lines", `short\n${"😀x".repeat(60_000)}\n${"y".repeat(49_500)}\n${"z".repeat(99_000)}`],
])("following the notes gives all of %s, in pages that are not cut again", (_, text) => {
  const pieces = text.match(/[\s\S]{1,7001}/gu);
  let [whole, range] = ["", {}];
  while (range) {
    const page = pageOf(pieces, range);
    expect([page.length < 50_000, page.isWellFormed()]).toEqual([true, true]);
    const note =
      /(?:\n\[Line \d+ goes on|\[Lines [\w ]+)\. For more, read with offset (\d+)(?: and column (\d+))?\.]$/.exec(page);
    whole += page.slice(0, note?.index);
    range = note && { offset: Number(note[1]), column: Number(note[2] ?? 1) };
  }
  expect(whole === text).toBe(true);
});
