import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { compiledFor } from "./compiled.ts";
import { findPython } from "./find-python.ts";
import { pythonSource } from "./python-source.ts";

test("children after the first get bytecode, which only the Python that made it uses", async () => {
  const { executable } = await findPython();
  const printing = (word) => ({ only: `def main(setup): print("${word}")` });
  const printed = (compiled) =>
    spawnSync(executable, ["-c", pythonSource("bootstrap")], {
      input: JSON.stringify({ modules: printing("source"), compiled }),
      encoding: "utf8",
    }).stdout.trim();
  expect(await compiledFor(executable, () => printing("bytecode"))).toBeNull();
  const compiled = await compiledFor(executable, () => printing("bytecode"));
  expect(printed(compiled)).toBe("bytecode");
  expect(printed({ ...compiled, python: "another" })).toBe("source");
});
