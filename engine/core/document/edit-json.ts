import { isDeepStrictEqual } from "node:util";
import { type Node, type ParseError, parse, parseTree } from "jsonc-parser";

type Container = Record<string, unknown>;
/** A key in the text and its key in the new value. One is missing for what was added or removed. */
type Pair = { from?: string | undefined; to?: string | undefined };

const isContainer = (value: unknown): value is Container => typeof value === "object" && value !== null;

/** How far ahead a changed entry is looked for. It keeps the time linear. */
const LOOK_AHEAD = 8;
const COMMENT_OR_COMMA = /\/\/[^\n]*|\/\*[\s\S]*?\*\/|,/g;
const REST_OF_LINE = /^[ \t]*(?:\/\*(?:(?!\*\/).)*\*\/[ \t]*)*(?:\/\/.*)?(?=\n)/;

/** Undefined for text that is not JSON, comments and trailing commas allowed. */
function valueIn(text: string): unknown {
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true });
  return errors.length === 0 ? value : undefined;
}

/** The share of the old entry's fields that the new one has too. */
function likeness(old: unknown, now: unknown): number {
  if (!isContainer(old) || !isContainer(now)) return Number(old === now);
  const keys = Object.keys(old);
  return keys.filter((key) => isDeepStrictEqual(old[key], now[key])).length / Math.max(1, keys.length);
}

/** Which entry became which, in the text's order: by key, or by likeness in a list and after a rename. */
function pairsOf(before: Container, after: Container, written: string[]): Pair[] {
  const byKey = !Array.isArray(after);
  const loose = written.filter((key) => !(byKey && Object.hasOwn(after, key)));
  const fresh = Object.keys(after).filter((key) => !(byKey && Object.hasOwn(before, key)));
  const pairs: Pair[] = [];
  let next = 0;
  for (const to of fresh) {
    let [best, score] = [-1, 0];
    for (let at = next; at < Math.min(loose.length, next + LOOK_AHEAD) && score < 1; at++) {
      const alike = byKey && !isContainer(after[to]) ? 0 : likeness(before[loose[at] ?? ""], after[to]);
      if (alike > score) [best, score] = [at, alike];
    }
    while (next < best) pairs.push({ from: loose[next++] });
    pairs.push({ from: best < 0 ? undefined : loose[next++], to });
  }
  while (next < loose.length) pairs.push({ from: loose[next++] });
  if (!byKey) return pairs;
  const renamed = new Map(pairs.map(({ from, to }) => [from, to]));
  const kept = written.map((from) => ({ from, to: Object.hasOwn(after, from) ? from : renamed.get(from) }));
  return [...kept, ...pairs.filter(({ from }) => from === undefined)];
}

/** The text of `node` with the value `after`. The comments around an entry stay, also when it is removed. */
function rewritten(text: string, node: Node, before: unknown, after: unknown, unit: string): string {
  const [start, end] = [node.offset, node.offset + node.length];
  const own = text.slice(start, end);
  if (isDeepStrictEqual(before, after)) return own;
  // On a very long line there is no layout worth keeping.
  const line = text.slice(Math.max(0, start - 500), start);
  const indent = /^[ \t]*/.exec(line.slice(line.lastIndexOf("\n") + 1))?.[0] ?? "";
  const afresh = (value: unknown, at: string): string => JSON.stringify(value, null, unit).replaceAll("\n", `\n${at}`);
  const isList = Array.isArray(after);
  if (!isContainer(before) || !isContainer(after) || Array.isArray(before) !== isList || !/\n|\/\*/.test(own))
    return afresh(after, indent);

  const children = node.children ?? [];
  const written = children.map((child, index) => String(isList ? index : child.children?.[0]?.value));
  const places = new Map(written.map((key, index) => [key, index]));
  // Between two entries: the rest of the earlier one's line, and what leads up to the later one.
  const gaps = [undefined, ...children].map((child, index) => {
    const between = text.slice(child ? child.offset + child.length : start + 1, children[index]?.offset ?? end - 1);
    const gap = between.replace(COMMENT_OR_COMMA, (found) => (found === "," ? "" : found));
    const trail = REST_OF_LINE.exec(gap)?.[0] ?? "";
    return { trail, lead: gap.slice(trail.length) };
  });
  const named = (key: string): string => (isList ? "" : JSON.stringify(key));
  const entry = (child: Node, from: string, to: string): string => {
    const [key, value = child] = isList ? [] : (child.children ?? []);
    const colon = key ? text.slice(key.offset + key.length, value.offset) : "";
    return named(to) + colon + rewritten(text, value, before[from], after[to], unit);
  };

  const pairs = pairsOf(before, after, written);
  const last = pairs.findLast(({ to }) => to !== undefined);
  const pieces = pairs.map((pair) => {
    const { from = "", to } = pair;
    const index = pair.from === undefined ? -1 : (places.get(from) ?? -1);
    const [child, lead = "", trail = ""] = [children[index], gaps[index]?.lead, gaps[index + 1]?.trail];
    if (to === undefined) return `${lead}${trail}`.trim() && `\n${indent}${unit}${`${lead}${trail}`.trim()}`;
    const comma = pair === last ? "" : ",";
    if (child) return lead + entry(child, from, to) + comma + trail;
    return `\n${indent}${unit}${named(to)}${isList ? "" : ": "}${afresh(after[to], indent + unit)}${comma}`;
  });
  const all = [own.charAt(0) + gaps[0]?.trail, ...pieces.filter(Boolean), `${gaps.at(-1)?.lead}${own.at(-1)}`];
  // A line comment would swallow what follows it on its line.
  const endsInComment = (piece = ""): boolean => piece.slice(piece.lastIndexOf("\n") + 1).includes("//");
  const needsBreak = (index: number): boolean =>
    own.includes("\n") && endsInComment(all[index - 1]?.replace(/"(?:[^"\\\n]|\\.)*"/g, ""));
  return all.map((piece, index) => (piece[0] !== "\n" && needsBreak(index) ? `\n${indent}${piece}` : piece)).join("");
}

/** `value` as JSON, made by editing only what differs in `text`, so that a person's comments stay. */
export function editJson(text: string, value: unknown): string {
  const plain = `${JSON.stringify(value, null, 2)}\n`;
  const [before, after] = [valueIn(text), JSON.parse(plain)];
  const root = parseTree(text, [], { allowTrailingComma: true });
  if (before === undefined || !root) return plain;
  const inner = rewritten(text, root, before, after, text.includes("\n\t") ? "\t" : "  ");
  const edited = text.slice(0, root.offset) + inner + text.slice(root.offset + root.length);
  // The values matter most.
  return isDeepStrictEqual(valueIn(edited), after) ? edited : plain;
}
