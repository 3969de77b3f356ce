import { chmodSync, statSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { fileToolsOn } from "../../../testing/file-tools.ts";
import { sample } from "../../../testing/samples.ts";

const CSV = "\ufeffseed,packs\r\nbean,4\r\n";
const FORMS = {
  "a BOM and CRLF": (text) => Buffer.from(`\ufeff${text}`),
  "UTF-16LE": (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
  "UTF-16BE": (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
  "Windows-1252": (text) => Buffer.from(text.replace("€", "\x80"), "latin1"),
};

test.each(Object.entries(FORMS))("a file in %s is read, written back and edited in its own form", async (_, saved) => {
  const tools = fileToolsOn({ a: saved("café,€\r\nbean,4\r\n") });
  chmodSync(join(tools.dir, "a"), 0o777);
  const content = await tools.text("read_file", { path: "a" });
  expect(content).toBe("café,€\nbean,4\n");
  await tools.run("write_file", { path: "a", content });
  expect(tools.bytes("a")).toEqual(saved("café,€\r\nbean,4\r\n"));
  const edit = { path: "a", old_text: "€\nbean,4", new_text: "€\npea,$&\nbean,5" };
  expect(await tools.preview("edit_file", edit)).toBe("@@ -1,2 +1,3 @@\n café,€\n-bean,4\n+pea,$&\n+bean,5");
  await tools.run("edit_file", edit);
  expect(tools.bytes("a")).toEqual(saved("café,€\r\npea,$&\r\nbean,5\r\n"));
  expect(statSync(join(tools.dir, "a")).mode & 0o777).toBe(0o777);
});

test.each([
  [CSV, CSV, CSV],
  [CSV, "a\nb", "\ufeffa\r\nb"],
  ["one\rtwo\r", "1\n2\n", "1\r2\r"],
  ["no end", "a\r\nb\n", "a\r\nb\n"],
  [new Uint8Array([0, 13, 10]), "a\n", "a\n"],
])("%j overwritten with %j is %j", async (before, content, after) => {
  const tools = fileToolsOn({ a: before });
  await tools.run("write_file", { path: "a", content });
  expect(tools.bytes("a").toString()).toBe(after);
});

test("whatever the mix of line ends, an edit changes only its own text, and a round trip nothing", async () => {
  const tools = fileToolsOn({});
  const ends = fc.array(fc.constantFrom("\n", "\r\n", "\r"), { minLength: 1, maxLength: 8 });
  const property = fc.asyncProperty(ends, fc.nat(), fc.nat(), async (chosen, a, b) => {
    const path = "a";
    const before = chosen.map((end, at) => `<${at}>${end}`).join("");
    await tools.run("write_file", { path, content: before });
    const content = await tools.text("read_file", { path });
    await tools.run("write_file", { path, content });
    expect(tools.bytes(path).toString()).toBe(before);
    const [from, to] = [a % chosen.length, b % chosen.length].sort();
    const old_text = content
      .split("\n")
      .slice(from, to + 1)
      .join("\n");
    const change = (text) => text.replace(`<${from}>`, "first").replace(`<${to}>`, "last");
    await tools.run("edit_file", { path, old_text, new_text: change(old_text) });
    expect(tools.bytes(path).toString()).toBe(change(before));
    await tools.run("delete_file", { path });
  });
  await fc.assert(property, { seed: 16, numRuns: 60 });
});

test.each([
  ["def f():\n\treturn 1\n", "def f():\n    return 1", "x", /not in it.*from line 1, is "def f\(\):\\n\\treturn 1"/],
  ["one\n", "two", "x", /not in it\. Read the file/],
  ["x = 1\ny\nx = 1\n", "x = 1", "x", /more than once, at lines 1, 3\./],
  ["aaa", "aa", "b", /more than once/],
  ["one", "one", "one", /the same/],
  [Buffer.from("café", "latin1"), "caf", "日本", /Windows-1252, which has no "日"/],
  [sample("invoice.pdf"), "%PDF", "x", /not a text file/],
])("an edit that cannot be made says why, and changes nothing (%#)", async (before, old_text, new_text, why) => {
  const tools = fileToolsOn({ a: before });
  await expect(tools.run("edit_file", { path: "a", old_text, new_text })).rejects.toThrow(why);
  expect(tools.bytes("a")).toEqual(Buffer.from(before));
});

test("an edit makes no file, and a large file is edited too", async () => {
  const rows = "row\r\n".repeat(700_000);
  const tools = fileToolsOn({ big: `${rows}old\r\n` });
  const edit = { old_text: "old", new_text: "new" };
  await expect(tools.run("edit_file", { path: "b", ...edit })).rejects.toThrow(
    "b was not changed: there is no such file.",
  );
  await tools.run("edit_file", { path: "big", ...edit });
  expect(tools.bytes("big").equals(Buffer.from(`${rows}new\r\n`))).toBe(true);
});

test.each(["sales.xlsx", "order.docx", "invoice.pdf"])("the text of %s is not written back over it", async (path) => {
  const tools = fileToolsOn({ [path]: sample(path) });
  const content = await tools.text("read_file", { path });
  await expect(tools.run("write_file", { path, content })).rejects.toThrow("another name");
  expect(tools.bytes(path)).toEqual(sample(path));
});

test("a file with the longest name can be edited", async () => {
  const path = "請".repeat(85);
  const tools = fileToolsOn({ [path]: "one" });
  await tools.run("edit_file", { path, old_text: "one", new_text: "two" });
  expect(String(tools.bytes(path))).toBe("two");
});
