import { LineCounter } from "yaml";
import type { z } from "zod";
import { faultsOf, keepKnownKeys } from "./issues.ts";
import type { Parsed, Problem } from "./problem.ts";
import { blankJsonComments, type Fault, isJson, parseSyntax } from "./syntax.ts";
import { failure, readText, tooLarge, withPlainNewlines } from "./text.ts";
import { MAX_VALUES, type Placed, readValues } from "./values.ts";

export const MAX_DOCUMENT_BYTES = 4_000_000;
const MOST_PROBLEMS = 100;

function located(file: string, text: string, faults: Fault[]): Parsed<never> {
  const lines = new LineCounter();
  lines.addNewLine(0);
  for (const { index } of text.matchAll(/\n/g)) lines.addNewLine(index + 1);
  const problems = new Map<string, Problem>();
  for (const { offset, message } of faults.toSorted((a, b) => a.offset - b.offset)) {
    const { line, col: column } = lines.linePos(offset);
    if (!problems.has(`${line} ${message}`)) problems.set(`${line} ${message}`, { file, line, column, message });
  }
  return { ok: false, problems: [...problems.values()].slice(0, MOST_PROBLEMS) };
}

/** Reads YAML or JSON against a schema, and reports every fault at once. `written` says how each value was typed. */
export function parseDocument<T>(
  file: string,
  given: string,
  schema: z.ZodType<T>,
): Parsed<{ data: T; written: Placed }> {
  if (Buffer.byteLength(given) > MAX_DOCUMENT_BYTES) return failure(file, tooLarge(MAX_DOCUMENT_BYTES));
  // Counted in the text first, as parsing that many would take seconds.
  if (given.split(/[,\n]/, MAX_VALUES + 1).length > MAX_VALUES)
    return failure(file, `it has more than the limit of ${MAX_VALUES} lines and values`);
  const plain = withPlainNewlines(given.replace(/^\uFEFF/, ""));
  const text = isJson(file, plain) ? blankJsonComments(plain) : plain;
  const syntax = parseSyntax(text);
  if ("faults" in syntax) return located(file, text, syntax.faults);
  const { root, faults } = readValues(syntax.document.contents, text);
  if (!root) return located(file, text, faults);
  const result = schema.safeParse(root.value, { error: keepKnownKeys });
  if (result.success && faults.length === 0) return { ok: true, value: { data: result.data, written: root } };
  const issues = result.error?.issues.slice(0, MOST_PROBLEMS) ?? [];
  return located(file, text, [...faults, ...issues.flatMap((issue) => faultsOf(issue, root))]);
}

export function loadDocument<T>(file: string, schema: z.ZodType<T>): Parsed<T> {
  const read = readText(file, MAX_DOCUMENT_BYTES);
  const parsed = read.ok ? parseDocument(file, read.value.text, schema) : read;
  return parsed.ok ? { ok: true, value: parsed.value.data } : parsed;
}
