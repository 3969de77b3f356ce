import * as fc from "fast-check";
import { expect, test } from "vitest";
import { forAll, textOf } from "../../testing/fuzz.ts";
import { estimateTokens } from "../policy/budget/spend.ts";
import { starsIn } from "../policy/gate/patterns.ts";
import { comparisonsOf, whenOf } from "../policy/gate/rule-words.ts";
import { looksSecret, secretNamedBy } from "../workspace/secrets.ts";
import { describeClaudeCodeCall } from "./claude-code.ts";
import { namedPaths } from "./path-arguments.ts";

const pathLike = textOf(
  "/",
  "..",
  "a",
  ".env",
  "*",
  "?",
  "[",
  "]",
  "{",
  "}",
  ",",
  "file://x/",
  "%2f",
  "%",
  "%e9",
  '"',
  "$",
  " ",
  "~",
);

test("fuzz: paths are found in any arguments", async () => {
  const tool = fc.constantFrom("Read", "Glob", "Grep", "PowerShell", "ReadMcpResourceTool");
  const args = fc.dictionary(
    fc.constantFrom("path", "file_path", "pattern", "glob", "command", "uri"),
    fc.oneof(pathLike, fc.jsonValue()),
  );
  await forAll(fc.tuple(tool, args), ([name, given]) => {
    for (const { path } of [...describeClaudeCodeCall(name, given).paths, ...namedPaths(name, given, "read")])
      expect(path).toBeTypeOf("string");
  });
});

test("fuzz: what a filter is said to ask for is a secret", async () => {
  await forAll(pathLike, (filter) => expect(looksSecret(secretNamedBy(filter) ?? ".env")).toBe(true));
});

test("fuzz: a pattern's stars, filled in, give the text", async () => {
  await forAll(fc.tuple(textOf("a", "*", "*", "b"), textOf("a", "b")), ([pattern, text]) => {
    const stars = starsIn(pattern, text);
    if (stars) expect(pattern.replaceAll("*", () => stars.shift())).toBe(text);
  });
});

test("fuzz: comparisons survive being written and read again", async () => {
  await forAll(textOf("args.a > 1", 'tool == "x"', " && ", "args.b.contains('\\n')", " ", ".5", '"'), (when) => {
    const found = comparisonsOf(when);
    if (found) expect(comparisonsOf(whenOf(found))).toEqual(found);
  });
});

test("fuzz: a token estimate lies between a third of the bytes and all of them", async () => {
  await forAll(textOf("a", " ", "1", "é"), (text) => {
    expect(estimateTokens(text)).toBeLessThanOrEqual(Buffer.byteLength(text));
    expect(estimateTokens(text)).toBeGreaterThanOrEqual(Buffer.byteLength(text) / 3);
  });
});
