import { isUtf8 } from "node:buffer";
import { readFileSync, statSync } from "node:fs";
import { setImmediate as yieldThread } from "node:timers/promises";
import type { StructuredPatchHunk as Hunk } from "diff";

const MOST_BYTES = 2_000_000;
const MOST_LINES = 50_000;
/** The library's time-out does not cover its preparation, which grows with the number of lines. */
const MOST_COMPARED_LINES = 20_000;
const DIFF_TIMEOUT_MS = 20;
const CONTEXT = 4;
const BOM = "\uFEFF";
const END_NAMES = { "\r\n": "CRLF", "\n": "LF", "\r": "CR" };

interface Lines {
  /** Each ends in `\n` whatever its true end, except a last line that has none. */
  lines: string[];
  ends: string[];
}

const notice = (text: string): string => `@@ ${text} @@`;
const sized = (bytes: number): string => `${bytes.toLocaleString("en-US")} ${bytes === 1 ? "byte" : "bytes"}`;

/** The file's exact text, or why there is none to show. */
function readRaw(path: string): { text: string } | { why: string } {
  try {
    const stats = statSync(path);
    if (!stats.isFile()) return { why: stats.isDirectory() ? "This is a folder" : "This is not an ordinary file" };
    if (stats.size > MOST_BYTES) return { why: `The file is too large to compare (${sized(stats.size)})` };
    // Some of the kernel's files claim to be empty and then block their reader.
    const bytes = stats.size === 0 ? Buffer.alloc(0) : readFileSync(path);
    if (isUtf8(bytes) && !bytes.includes(0)) return { text: bytes.toString() };
    return { why: `The file is binary or not UTF-8 (${sized(stats.size)}), so its content is not shown` };
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    return code === "ENOENT" || code === "ENOTDIR" ? { text: "" } : { why: `The file cannot be read (${code})` };
  }
}

/** Null when the text is too large to compare. */
function linesOf(text: string): Lines | null {
  if (text.length > MOST_BYTES) return null;
  const found: Lines = { lines: [], ends: [] };
  let start = text.startsWith(BOM) ? 1 : 0;
  for (const { 0: end, index } of text.matchAll(/\r\n?|\n/g)) {
    if (found.lines.push(`${text.slice(start, index)}\n`) > MOST_LINES) return null;
    found.ends.push(end);
    start = index + end.length;
  }
  if (start < text.length) found.lines.push(text.slice(start));
  return found;
}

function replacingAll(before: string[], after: string[]): Hunk {
  const marked = (mark: string, lines: string[]): string[] =>
    lines.map((line) => mark + (line.endsWith("\n") ? line.slice(0, -1) : line));
  const lines = marked("-", before).concat(marked("+", after));
  return { oldStart: 1, oldLines: before.length, newStart: 1, newLines: after.length, lines };
}

async function hunksOf(before: string[], after: string[]): Promise<Hunk[]> {
  const { structuredPatch } = await import("diff");
  // Leaving out the common start and end keeps a small change to a long file quick.
  const shorter = Math.min(before.length, after.length);
  let head = 0;
  while (head < shorter && before[head] === after[head]) head++;
  let tail = 0;
  while (tail < shorter - head && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const skipped = Math.max(0, head - CONTEXT);
  const middle = (lines: string[]): string[] => lines.slice(skipped, lines.length - Math.max(0, tail - CONTEXT));
  const [from, to] = [middle(before), middle(after)];
  await yieldThread();
  const options = { context: CONTEXT, timeout: DIFF_TIMEOUT_MS };
  const patch =
    from.length + to.length <= MOST_COMPARED_LINES
      ? structuredPatch("", "", from.join(""), to.join(""), "", "", options)
      : undefined;
  return (patch?.hunks ?? [replacingAll(from, to)]).map((hunk) => ({
    ...hunk,
    oldStart: hunk.oldStart + skipped,
    newStart: hunk.newStart + skipped,
  }));
}

/** The ends of the lines that the hunks leave alone, on the side whose changed lines carry `mark`. */
function keptEnds({ ends }: Lines, hunks: Hunk[], mark: "-" | "+"): string {
  const kept = [...ends];
  for (const hunk of hunks) {
    let index = (mark === "-" ? hunk.oldStart : hunk.newStart) - 1;
    for (const line of hunk.lines) {
      if (line[0] === mark) kept[index++] = "";
      else if (line[0] === " ") index++;
    }
  }
  return kept.filter(Boolean).join();
}

function styleOf({ ends }: Lines): string {
  const names = Object.entries(END_NAMES).flatMap(([end, name]) => (ends.includes(end) ? [name] : []));
  return names.length > 1 ? `mixed ${names.join(" and ")}` : names.join("");
}

function lineEndNotices(before: Lines, after: Lines, hunks: Hunk[]): string[] {
  const [from, to] = [styleOf(before), styleOf(after)];
  if (!from || !to) return [];
  if (from !== to) return [notice(`Line ends change from ${from} to ${to}`)];
  const differ = from.startsWith("mixed") && keptEnds(before, hunks, "-") !== keptEnds(after, hunks, "+");
  return differ ? [notice(`Line ends change on some lines, and stay ${to}`)] : [];
}

function bomNotices(before: string, after: string): string[] {
  if (after === "" || before.startsWith(BOM) === after.startsWith(BOM)) return [];
  return [notice(`A byte order mark (BOM) is ${after.startsWith(BOM) ? "added" : "removed"}`)];
}

/**
 * The hunks of a unified diff from the file on disk to `change` of its exact text, which is "" for a missing file.
 * What cannot be seen in lines, or cannot be compared, is said in a leading `@@` line. Only `change` can make it throw.
 */
export async function previewChange(realPath: string, change: (before: string) => string): Promise<string> {
  const read = readRaw(realPath);
  return "why" in read ? notice(read.why) : previewText(read, change);
}

/** The same, for a text that has been read already. */
export async function previewText(read: { text: string }, change: (before: string) => string): Promise<string> {
  // The kill switch gets a turn between the stages, each of which is short.
  const before = linesOf(read.text);
  if (!before) return notice(`The file is too large to compare (${sized(Buffer.byteLength(read.text))})`);
  await yieldThread();
  const text = change(read.text);
  await yieldThread();
  const after = linesOf(text);
  if (!after) return notice(`The new text is too large to compare (${sized(Buffer.byteLength(text))})`);
  await yieldThread();
  const hunks = await hunksOf(before.lines, after.lines);
  await yieldThread();
  const shown = hunks.map(
    ({ oldStart, oldLines, newStart, newLines, lines }) =>
      `${notice(`-${oldStart},${oldLines} +${newStart},${newLines}`)}\n${lines.join("\n")}`,
  );
  return [...bomNotices(read.text, text), ...lineEndNotices(before, after, hunks), ...shown].join("\n");
}
