import { PassThrough } from "node:stream";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { forAll, SEEDED, textOf } from "../../testing/fuzz.ts";
import { composed } from "./composed.ts";
import { editJson } from "./document/edit-json.ts";
import { parseDocument } from "./document/index.ts";
import { blankJsonComments } from "./document/syntax.ts";
import { revealHidden } from "./hidden-characters.ts";
import { readLines } from "./lines.ts";
import { contains } from "./seek.ts";

test("fuzz: comments and indents are blanked as the plain patterns would", async () => {
  const plainly = (text) =>
    text
      .replace(/"(?:[^"\\\n]|\\[^\n])*"|\/\/[^\n]*|\/\*[\s\S]*?(?:\*\/|$)/g, (found) =>
        found[0] === '"' ? found : found.replace(/[^\n]/g, " "),
      )
      .replace(/(?<=^|\n)[ \t]+/g, (indent) => " ".repeat(indent.length));
  await forAll(textOf('"', "\\", "//", "/*", "*/", "/", "\n", "\t", " ", "a"), (text) =>
    expect(blankJsonComments(text)).toBe(plainly(text)),
  );
});

test("fuzz: any document gives a value, or problems with their lines", async () => {
  const tokens = [
    "a",
    "checks",
    ": ",
    "\n",
    "  ",
    "\t",
    "- ",
    "[",
    "]",
    "{",
    "}",
    ",",
    '"',
    "&x ",
    "*x",
    "<<",
    "#",
    "1e999",
    "---",
    "|",
    "? ",
  ];
  await forAll(textOf(...tokens), (text) => {
    const parsed = parseDocument("a.yaml", text, z.strictObject({ a: z.number() }));
    expect(parsed.ok || (parsed.problems.length > 0 && parsed.problems.every(({ line }) => line >= 1))).toBe(true);
  });
});

test("fuzz: an edited file holds the new value, and keeps its comment", async () => {
  const value = fc.dictionary(
    fc.constantFrom("a", "b", "c"),
    fc.oneof(fc.nat(2), fc.array(fc.dictionary(fc.constantFrom("a", "b"), fc.nat(2)), { maxLength: 2 })),
  );
  await forAll(fc.tuple(value, value), ([before, after]) => {
    const edited = editJson(`// mine\n${JSON.stringify(before, null, 2)}\n`, after);
    expect([edited.slice(0, 8), JSON.parse(edited.slice(8))]).toEqual(["// mine\n", after]);
  });
});

test("fuzz: every comment between entries outlives any edit of them", async () => {
  const entries = fc.array(fc.dictionary(fc.constantFrom("a", "b"), fc.nat(2)), { maxLength: 4 });
  await forAll(fc.tuple(entries, entries, fc.boolean()), ([before, after, isList]) => {
    const lines = before.map(
      (each, at) => `  // over, ${at}\n  ${isList ? "" : `"${at}": `}${JSON.stringify(each)}, // by ${at}\n`,
    );
    const text = isList ? `[\n${lines.join("")}]` : `{\n${lines.join("")}}`;
    const comments = (within) => within.match(/\/\/.*/g);
    expect(comments(editJson(text, isList ? after : { ...after }))).toEqual(comments(text));
  });
});

test("a key that is added deep in a file is indented as its neighbours are", () => {
  const written = (inner) => `${JSON.stringify({ a: [{ b: inner }] }, null, 2)}\n`;
  expect(editJson(written({ c: 1 }), { a: [{ b: { c: [2], d: { e: 3 } } }] })).toBe(written({ c: [2], d: { e: 3 } }));
});

test("fuzz: searching and composing agree with the built-in ones", async () => {
  const text = textOf("aaaaaaaa", "aaab", "a", "e", "\u0301", "\u0316");
  await forAll(fc.tuple(text, text, fc.nat(20)), ([a, b, from]) => {
    for (const needle of [b, a.slice(from)]) expect(contains(a, needle)).toBe(a.includes(needle));
    expect(composed(a)).toBe(a.normalize());
  });
});

test("fuzz: no control character is left hidden", async () => {
  await forAll(textOf("\u200b", "\u202e", "\x1b", "\u0085", "a", "\n"), (text) =>
    expect(revealHidden(text)).not.toMatch(/(?![\t\n])\p{Cc}|\u202e/u),
  );
});

test("fuzz: lines are the same however the bytes are cut", async () => {
  const same = async (text, size) => {
    const [stream, bytes, lines] = [new PassThrough(), Buffer.from(`${text}\n`), []];
    readLines(stream, 1000, (line) => lines.push(line), expect.unreachable);
    for (let at = 0; at < bytes.length; at += size) stream.write(bytes.subarray(at, at + size));
    await new Promise((resolve) => stream.end().on("end", resolve));
    expect(lines).toEqual(text.split("\n"));
  };
  await fc.assert(fc.asyncProperty(textOf("\n", "é", "😀", "a"), fc.integer({ min: 1, max: 9 }), same), SEEDED);
});

// Each took many minutes while it was quadratic.
test("a string that never closes, and a tower of accents, are read in one pass", () => {
  expect(blankJsonComments(`"${'\\"'.repeat(1e6)}//`).endsWith("  ")).toBe(true);
  expect(composed("\u0301\u0316".repeat(5e5))).toHaveLength(1e6);
});
