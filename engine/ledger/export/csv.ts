const PART_CHARS = 65_536;
/** Without it, Excel reads the file in the system's old code page. */
const BOM = "\uFEFF";

/**
 * Where a spreadsheet could see a formula begin. One that is set to split at semicolons or tabs misreads our quotes,
 * and starts a cell at each of those and at each line break.
 */
const FORMULA = /(^|[;\t\r\n])(?=(?:[^\S\t\r\n]|")*[=+\-@＝＋－＠])/g;

export type Cell = string | number | null;

/** A table in parts, with no cell that a spreadsheet would take for a formula. */
export async function* csv(columns: string[], rows: AsyncIterable<Cell[]>): AsyncGenerator<string> {
  const { stringify } = await import("csv-stringify/sync");
  const line = (cells: Cell[]): string =>
    stringify([cells.map((cell) => (typeof cell === "string" ? cell.replace(FORMULA, "$1'") : cell))], {
      escape_formulas: true,
      quoted_string: true,
      record_delimiter: "windows",
    });
  let part = BOM + line(columns);
  for await (const cells of rows) {
    part += line(cells);
    if (part.length < PART_CHARS) continue;
    yield part;
    part = "";
  }
  yield part;
}
