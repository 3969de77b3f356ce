import { CsvError, parse } from "csv-parse/sync";
import type { Parsed } from "../../core/document/problem.ts";
import { failure, readText } from "../../core/document/text.ts";
import { MOST_ITEMS } from "./for-each.ts";

const MOST_BYTES = 100_000_000;
const DELIMITERS = { ",": "commas", ";": "semicolons", "\t": "tabs" };

interface Line {
  cells: string[];
  line: number;
}

function linesOf(text: string, delimiter: string, from_line: number, most: number): Line[] {
  const lines: Line[] = [];
  parse(text, {
    delimiter,
    from_line,
    to: most,
    relax_column_count: true,
    // Excel quotes a cell that holds a quote, but people type 5" nails as it is.
    relax_quotes: true,
    // People also type a space after each comma, and a quote behind it must still open a cell.
    ltrim: true,
    skip_empty_lines: true,
    skip_records_with_empty_values: true,
    on_record(cells: string[], { lines: last }) {
      lines.push({ cells, line: last - cells.join("").split("\n").length + 1 });
      return [];
    },
  });
  return lines;
}

/** Excel parts cells by semicolons where the comma is a decimal point. The header shows which, or a first line `sep=;`. */
function delimiterOf(file: string, text: string): Parsed<{ delimiter: string; from_line: number }> {
  const [, named] = /^"?sep=(.)"?\n/.exec(text) ?? [];
  if (named) return { ok: true, value: { delimiter: named, from_line: 2 } };
  const start = /[^\s,;]/.exec(text)?.index ?? 0;
  const line = text.slice(0, start).split("\n").length;
  const header =
    text
      .slice(text.lastIndexOf("\n", start) + 1)
      .replace(/"[^"]*"/g, "")
      .split("\n", 1)[0] ?? "";
  const [first, second] = Object.entries(DELIMITERS)
    .map(([delimiter, name]) => ({ delimiter, name, count: header.split(delimiter).length - 1 }))
    .sort((one, other) => other.count - one.count);
  if (first && second && second.count > 0 && first.count === second.count)
    return failure(file, `its header has as many ${first.name} as ${second.name}: quote the names that hold one`, line);
  return { ok: true, value: { delimiter: first?.delimiter ?? ",", from_line: line } };
}

/** A spreadsheet's last row is often its sum, and a batch would pay that too. */
function isTotal({ cells }: Line): boolean {
  const [label = "", ...others] = cells.filter((cell) => /\p{L}/u.test(cell));
  return /^(grand |sub-?)?(totals?|sum):?$/i.test(label.trim()) && others.length === 0 && /\d/.test(cells.join(""));
}

function rowsOf(file: string, [header, ...lines]: Line[]): Parsed<Record<string, string>[]> {
  const names = header?.cells.map((name) => name.trim().normalize()) ?? [];
  const twice = names.find((name, index) => name !== "" && names.indexOf(name) < index);
  if (twice) return failure(file, `two columns are called ${twice}`, header?.line);
  if (lines.length > MOST_ITEMS) return failure(file, `it has more rows than the limit of ${MOST_ITEMS}`);
  const last = lines.at(-1);
  if (last && lines.length > 1 && isTotal(last))
    return failure(file, "this last row looks like a total: remove it, or move it up if it is an item", last.line);
  const named = names.findLastIndex((name) => name !== "") + 1;
  const rows: Record<string, string>[] = [];
  for (const { cells, line } of lines) {
    const stray = cells.findIndex((cell, index) => !names[index] && cell.trim() !== "");
    if (stray >= 0)
      return failure(
        file,
        `cell ${stray + 1} has no column's name above it. The names are read from line ${header?.line}: remove any title above them, and quote a cell that holds the separator`,
        line,
      );
    if (cells.length < named) return failure(file, `this row has ${cells.length} of the ${named} columns`, line);
    rows.push(Object.fromEntries(names.flatMap((name, index) => (name ? [[name, cells[index] ?? ""]] : []))));
  }
  return { ok: true, value: rows };
}

/** A CSV file's rows, by its header's names. Every cell stays text, so that 007 and 1,50 are what was typed. */
export function readRows(file: string): Parsed<Record<string, string>[]> {
  const read = readText(file, MOST_BYTES);
  if (!read.ok) return read;
  const { text } = read.value;
  const found = delimiterOf(file, text);
  if (!found.ok) return found;
  try {
    return rowsOf(file, linesOf(text, found.value.delimiter, found.value.from_line, MOST_ITEMS + 2));
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    const why =
      error.code === "CSV_QUOTE_NOT_CLOSED" ? "a quote is opened, here or above, and never closed" : error.message;
    return failure(file, why, Number(error.lines) || null);
  }
}
