import { isCollection, isMap, isScalar, type ParsedNode } from "yaml";
import type { Collection, Entry, Source } from "./source.ts";
import { block, blockEntries, inline, suitsBlock } from "./spell.ts";

// The smallest changes of text that replace, add, remove or swap one value. All else stays as it was typed.

export type Splice = [start: number, end: number, text: string];

/** The splices must not overlap. */
export function spliced(text: string, splices: readonly Splice[]): string {
  let done = "";
  let copied = 0;
  for (const [start, end, content] of splices.toSorted((a, b) => a[0] - b[0])) {
    done += text.slice(copied, start) + content;
    copied = end;
  }
  return done + text.slice(copied);
}

const indentAt = (source: Source, at: number): string => source.before(at).replace(/\S/g, " ");

/** A new value on one line, in the quotes that the old one had. */
export function respelt(source: Source, old: ParsedNode, value: unknown, inFlow: boolean): string {
  const quotes = isScalar(old) && typeof value === "string" ? old.type : undefined;
  if (quotes === "QUOTE_SINGLE" && !/\p{Cc}/u.test(String(value))) return `'${String(value).replaceAll("'", "''")}'`;
  return inline(value, source.json || quotes === "QUOTE_DOUBLE" ? "json" : inFlow ? "flow" : "block");
}

export function replace(source: Source, parent: Collection, entry: Entry, old: ParsedNode, value: unknown): Splice[] {
  const { text } = source;
  const { end } = entry;
  const start = Math.min(old.range[0], end);
  const spelt = respelt(source, old, value, parent.flow === true);
  if (isCollection(old) && !old.flow) {
    const lead = text.slice(entry.start, start).trimEnd();
    return [lead.includes("#") ? [start, end, `  ${spelt}`] : [entry.start + lead.length, end, ` ${spelt}`]];
  }
  const wasBlock = isScalar(old) && old.type?.startsWith("BLOCK");
  const gap = start === end ? " " : "";
  if (!wasBlock && (parent.flow || !suitsBlock(value))) return [[start, end, gap + spelt]];
  // A comment beside the value belongs on the first line, where it is no part of the text.
  const comment = wasBlock
    ? text.slice(start, source.lineEnd(start)).replace(/^\S+/, "")
    : text.slice(end, source.lineEnd(end));
  const written = suitsBlock(value) ? block(value, indentAt(source, entry.start), ":").slice(1) : spelt;
  const [first, ...rest] = written.split("\n");
  return [[start, source.lineEnd(end), [gap + first + comment, ...rest].join("\n")]];
}

/** A key goes last, but before `subtasks`, under which it would be hard to find. */
export function add(source: Source, parent: Collection, key: string, value: unknown): Splice[] {
  const entries = source.entries(parent);
  const last = entries.findLast((entry) => entry.key !== "subtasks") ?? entries.at(-1);
  if (last && !parent.flow) {
    const indent = indentAt(source, last.start);
    const at = source.lineEnd(last.end);
    return [[at, at, `\n${indent}${blockEntries(isMap(parent) ? { [key]: value } : [value], indent).join("")}`]];
  }
  const within = source.json ? "json" : "flow";
  const spelt = (isMap(parent) ? `${inline(key, within)}: ` : "") + inline(value, within);
  if (!last) return [[parent.range[0] + 1, parent.range[0] + 1, spelt]];
  const comma = source.commaAfter(last.end);
  const past = comma === null ? last.end : comma + 1;
  if (!source.startsLine(last.start)) return [[last.end, last.end, `, ${spelt}`]];
  const line = `\n${source.before(last.start)}${spelt}`;
  // A comment that only begins on this line would swallow the new one.
  const rest = source.text.slice(past, source.lineEnd(past));
  const at = source.endsLine(past) && !/\/\*(?!.*\*\/)/.test(rest) ? source.lineEnd(past) : past;
  return comma === null
    ? [
        [last.end, last.end, ","],
        [at, at, line],
      ]
    : [[at, at, `${line},`]];
}

/** The lines of an item of a block list, with the comments straight above it, which are about it. */
function linesOf(source: Source, { start, end }: Entry): [number, number] {
  const lead = `${source.before(start)}#`;
  let from = source.lineStart(start);
  while (from > 0 && source.text.startsWith(lead, source.lineStart(from - 1))) from = source.lineStart(from - 1);
  return [from, source.lineEnd(end)];
}

/** For an entry that is not the only one of a block. */
export function remove(source: Source, parent: Collection, key: string): Splice[] {
  const entries = source.entries(parent);
  const index = entries.findIndex((each) => each.key === key);
  const [previous, entry, next] = [entries[index - 1], entries[index], entries[index + 1]];
  if (!entry) return [];
  const { start, end } = entry;
  if (!parent.flow) {
    // The first key of a list's item shares its line with the dash.
    if (!source.startsLine(start)) return [[start, next?.start ?? end, ""]];
    const [from, to] = isMap(parent) ? [source.lineStart(start), source.lineEnd(end)] : linesOf(source, entry);
    return [[from, Math.min(to + 1, source.text.length), ""]];
  }
  const comma = source.commaAfter(end);
  const past = comma === null ? end : comma + 1;
  const earlierComma = comma === null && previous ? source.commaAfter(previous.end) : null;
  const spare: Splice[] = earlierComma === null ? [] : [[earlierComma, earlierComma + 1, ""]];
  if (source.startsLine(start) && source.text.slice(past, source.lineEnd(past)).trim() === "")
    return [...spare, [source.lineStart(start), source.lineEnd(past) + 1, ""]];
  const spaces = (text: string): number => text.length - text.replace(/^ +| +$/g, "").length;
  if (comma !== null) return [[start, past + spaces(source.text.charAt(past)), ""]];
  return [...spare, [start - spaces(source.text.charAt(start - 1)), end, ""]];
}

export function swap(source: Source, parent: Collection, first: Entry, second: Entry): Splice[] {
  const spanOf = (entry: Entry): [number, number] => (parent.flow ? [entry.start, entry.end] : linesOf(source, entry));
  const [a, b] = [spanOf(first), spanOf(second)];
  return [
    [...a, source.text.slice(...b)],
    [...b, source.text.slice(...a)],
  ];
}
