import { convertBinary, type Workbook } from "@borgar/xlsx-convert";
import { format, getFormatDateInfo } from "numfmt";

type Sheet = Workbook["sheets"][number];
type Cell = Sheet["cells"][string];

const DAYS_FROM_1900_TO_1904 = 1462;
/** Excel shows these two by the reader's region, which a model does not know. */
const REGIONAL: Record<string, string> = { "m/d/yy": "yyyy-mm-dd", "m/d/yy h:mm": "yyyy-mm-dd hh:mm" };

function shown({ v: value, f: formula, s: style }: Cell, { styles, calculationProperties }: Workbook): string {
  // A program that writes a formula often saves no result for it.
  if (value === undefined || value === null) return formula === undefined ? "" : `=${formula}`;
  if (typeof value !== "number") return typeof value === "boolean" ? String(value).toUpperCase() : String(value);
  const given = styles?.[style ?? 0]?.numberFormat ?? "General";
  const plain = String(Number(value.toPrecision(15)));
  if (given === "General" || given === "@") return plain;
  try {
    const pattern = REGIONAL[given] ?? given;
    const { year, month, day } = getFormatDateInfo(pattern);
    const shift = calculationProperties?.epoch === 1904 && (year || month || day) ? DAYS_FROM_1900_TO_1904 : 0;
    return format(pattern, value + shift, { nbsp: false }).trim();
  } catch {
    return plain;
  }
}

const quoted = (text: string): string => (/[",\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);

/** As CSV. Empty columns are left out, and empty rows shrink to one, since a sheet may have a million. */
function sheetText({ name, hidden, cells }: Sheet, book: Workbook): string {
  const rows = new Map<number, Map<string, string>>();
  const used = new Set<string>();
  for (const [address, cell] of Object.entries(cells)) {
    const [, column = "", row] = /^([A-Z]+)(\d+)$/.exec(address) ?? [];
    const text = shown(cell, book);
    if (text === "") continue;
    used.add(column);
    rows.set(Number(row), (rows.get(Number(row)) ?? new Map<string, string>()).set(column, text));
  }
  const columns = [...used].sort((a, b) => a.length - b.length || (a < b ? -1 : 1));
  const lines = [...rows]
    .sort(([a], [b]) => a - b)
    .map(([number, row], index) => {
      const gap = index > 0 && !rows.has(number - 1) ? "\n" : "";
      return `${gap}${columns.map((column) => quoted(row.get(column) ?? "")).join(",")}\n`;
    });
  return `[Sheet ${JSON.stringify(name)}${hidden ? ", hidden" : ""}]\n${lines.join("")}`;
}

export async function xlsxText(bytes: Buffer): Promise<string> {
  const options = { cellFormulas: true, skipStyledEmptyCells: true, warn: () => {} };
  const book = await convertBinary(bytes, "book.xlsx", options);
  return book.sheets.map((sheet) => sheetText(sheet, book)).join("\n");
}
