import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { tempDir } from "../../testing/temp-dir.ts";
import { plainWords } from "./plain-words.ts";

test("Node's real errors are put in words, and name what they are about", async () => {
  const folder = tempDir();
  const gone = join(folder, "Jo's plan.yaml");
  const [notStarted] = await once(spawn(gone), "error");
  const errors = [await readFile(gone).catch((error) => error), notStarted];
  expect(errors.map(({ message }) => plainWords(`It failed: ${message}.`))).toEqual([
    `It failed: ${gone} does not exist.`,
    `It failed: the program ${gone}, or its working folder, was not found.`,
  ]);
});

test.each([
  ["connect ECONNREFUSED 127.0.0.1:1", "Nothing is listening at 127.0.0.1:1"],
  ["ENOSPC: no space left on device, write", "The disk has no room for the file"],
  ["notes.txt mentions ENOENT", "notes.txt mentions ENOENT"],
])("%s", (message, words) => expect(plainWords(message)).toBe(words));
