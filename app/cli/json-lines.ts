import type { z } from "zod";
import { causeOf } from "../../engine/core/cause.ts";
import type { Problem } from "../../engine/core/document/problem.ts";
import { readText } from "../../engine/core/document/text.ts";
import { BadInput, orThrow } from "../../engine/core/halt.ts";
import { parseExact } from "../../engine/core/json/exact.ts";

const MAX_FILE_BYTES = 100_000_000;
const MOST_PROBLEMS = 100;

/** One value a line, skipping blank lines and comments. `shape` says in an error what a line should be. */
export function readJsonLines<T>(file: string, schema: z.ZodType<T>, shape: string): T[] {
  const problems: Problem[] = [];
  const values = orThrow(readText(file, MAX_FILE_BYTES))
    .text.split("\n")
    .flatMap((line, index) => {
      try {
        return /^\s*(#|\/\/|$)/.test(line) ? [] : [schema.parse(parseExact(line))];
      } catch (error) {
        problems.push({
          file,
          line: index + 1,
          column: null,
          message: `expected ${shape} on one line (${causeOf(error)})`,
        });
        return [];
      }
    });
  if (problems.length > 0) throw new BadInput(problems.slice(0, MOST_PROBLEMS));
  return values;
}
