import { parse } from "csv-parse/browser/esm/sync";
import { parseExact, writeExact } from "../../../engine/core/json/exact.ts";

// The other forms in which an answer can be read. None changes a value: 007 and 12345678901234567890 stay as they are.

/** Past these, a form would take the page seconds. */
const LONGEST = { markdown: 20_000, data: 500_000 };
const MOST_DEPTH = 40;
export const MOST_COLUMNS = 100;

export interface Forms {
  markdown: boolean;
  json: string | null;
  /** Its first row names the columns. */
  table: string[][] | null;
  /** What the text as written is, for the name of its file. */
  extension: "txt" | "md" | "json" | "csv" | "tsv";
}

/** Lays valid JSON out afresh, token by token. Null when it is so deep that it would be all indentation. */
function indented(json: string): string | null {
  let [depth, deepest] = [0, 0];
  const newLine = (): string => `\n${"  ".repeat(Math.min(depth, MOST_DEPTH))}`;
  const text = json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|\{\s*\}|\[\s*\]|[{}[\],:]|\s+/g, (token) => {
    if (token === "{" || token === "[") {
      deepest = Math.max(deepest, ++depth);
      return token + newLine();
    }
    if (token === "}" || token === "]") {
      depth -= 1;
      return newLine() + token;
    }
    return token === "," ? `,${newLine()}` : token === ":" ? ": " : token[0] === '"' ? token : token.replace(/\s/g, "");
  });
  return deepest > MOST_DEPTH ? null : text;
}

function orNull<Value>(read: () => Value): Value | null {
  try {
    return read();
  } catch {
    return null;
  }
}

function tableOfJson(value: unknown): string[][] | null {
  const isRecord = (row: unknown): boolean => row?.constructor === Object;
  if (!Array.isArray(value) || value.length === 0 || !value.every(isRecord)) return null;
  const names = [...new Set(value.flatMap(Object.keys))];
  if (names.length === 0 || names.length > MOST_COLUMNS) return null;
  const cell = (part: unknown): string => (typeof part === "string" ? part : writeExact(part));
  return [names, ...value.map((row) => names.map((name) => (Object.hasOwn(row, name) ? cell(row[name]) : "")))];
}

/** Lines of prose have commas too, so every row must have as many cells as the first, which must look like names. */
function tableOfText(text: string, delimiter: string): string[][] | null {
  const rows = orNull(() => parse(text, { delimiter, bom: true, skip_empty_lines: true }));
  const [names = []] = rows ?? [];
  const areNames =
    names.length > 1 && names.length <= MOST_COLUMNS && names.every((name) => !/.{60}|[.!?]$/.test(name));
  return rows && rows.length > 1 && areNames ? rows : null;
}

export function formsOf(text: string): Forms {
  const markdown = text.length <= LONGEST.markdown && !/[>*_[]{50}/.test(text.replaceAll(" ", ""));
  const forms: Forms = { markdown, json: null, table: null, extension: "txt" };
  if (text.length > LONGEST.data) return forms;
  const fenced = /^```\w*\r?\n([\s\S]*)\n```$/.exec(text.trim())?.[1];
  const data = fenced ?? text;
  const value = /^\s*[[{]/.test(data) ? orNull(() => parseExact(data)) : null;
  if (value !== null) {
    const json = indented(data);
    const table = json === null ? null : tableOfJson(value);
    return { markdown: false, json, table, extension: fenced ? "md" : "json" };
  }
  for (const delimiter of ["\t", ",", ";"]) {
    const table = tableOfText(data, delimiter);
    if (table) return { ...forms, table, extension: fenced ? "md" : delimiter === "\t" ? "tsv" : "csv" };
  }
  return { ...forms, extension: /^(#{1,6} |```|[-*] |\|)/m.test(text) ? "md" : "txt" };
}
