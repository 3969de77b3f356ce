/** With its note, a page stays under the length at which a tool's result is cut in the middle. */
const PAGE_CHARS = 49_500;
/** How far past a page the lines are counted. */
const MOST_COUNTED_CHARS = 20_000_000;

/** Lines and columns count from 1. */
export interface Range {
  offset?: number;
  limit?: number;
  column?: number;
  /** For code, which would take a note for data: it gets all of the lines within this many characters, or an error. */
  room?: number;
}

/** The text from a place on, as far as a page and one more character, and the number of lines if the end is near. */
function textFrom(
  pieces: Iterable<string>,
  offset: number,
  column: number,
  page: number,
): { text: string; total: number | null } {
  let [line, toSkip, counted] = [1, column - 1, 0];
  let text = "";
  let open = false;
  for (const piece of pieces) {
    if (text.length > page) counted += piece.length;
    if (counted > MOST_COUNTED_CHARS) return { text, total: null };
    for (let at = 0; at < piece.length; ) {
      const end = piece.indexOf("\n", at);
      open = end < 0;
      const next = open ? piece.length : end + 1;
      if (line >= offset && text.length <= page) {
        const skipped = line === offset ? Math.min(toSkip, (open ? next : end) - at) : 0;
        toSkip -= skipped;
        text += piece.slice(at + skipped, next);
      }
      if (!open) line++;
      at = next;
    }
  }
  return { text, total: open ? line : line - 1 };
}

/** The lines that were asked for, as many as fit. Whatever follows them is named, with the way to get it. */
export function pageOf(pieces: Iterable<string>, { offset = 1, limit = Infinity, column = 1, room }: Range): string {
  const page = room ?? PAGE_CHARS;
  const { text, total } = textFrom(pieces, offset, column, page);
  if (total !== null && offset > Math.max(1, total)) throw new Error(`it ends at line ${total}`);
  let [end, lines] = [0, 0];
  for (; lines < limit && end < text.length; lines++) {
    const next = text.indexOf("\n", end) + 1 || text.length;
    if (next > page) break;
    end = next;
  }
  if (room && lines < limit && end < text.length)
    throw new Error(`it has over ${room} characters: give offset and limit`);
  if (room) return text.slice(0, end);
  if (lines === 0 && text !== "") {
    const part = text.slice(0, PAGE_CHARS).replace(/[\uD800-\uDBFF]$/, "");
    return `${part}\n[Line ${offset} goes on. For more, read with offset ${offset} and column ${column + part.length}.]`;
  }
  const last = offset + lines - 1;
  if (total !== null && last >= total) return text.slice(0, end);
  if (text === "") return "";
  const of = total === null ? "" : ` of ${total}`;
  return `${text.slice(0, end)}[Lines ${offset} to ${last}${of}. For more, read with offset ${last + 1}.]`;
}
