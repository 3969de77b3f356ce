import type { EventKind, RunEvent } from "../events.ts";

/** What people, models and tools wrote, as against ids and our own prompts. */
const WRITTEN = new Set(
  "title text code stdout error output message reason tool arguments breakpoint label named".split(" "),
);

/** These only repeat what another event says. */
export const UNSEARCHED: readonly EventKind[] = ["controls_read", "model_called", "tool_started", "snapshot_taken"];

function* texts(value: unknown, written: boolean): Generator<string> {
  if (written && (typeof value === "string" || typeof value === "number")) yield String(value);
  if (typeof value !== "object" || value === null) return;
  for (const [key, part] of Object.entries(value)) yield* texts(part, written || WRITTEN.has(key));
}

/** A call's arguments are in five events, and are found in the one that opens its row. */
function partsOf(event: RunEvent): unknown[] {
  if (event.kind === "run_started") return [event.title, event.follow_up?.text, event.plan.path, event.plan.text];
  if (event.kind === "model_replied") return [event.text];
  if (event.kind === "tool_decided") return event.decision.verdict === "run" ? [] : [event.decision.reason];
  if (event.kind === "tool_finished") return [event.told];
  // A draft's code and message are the same in every run.
  if ("output" in event && event.code === "G6_E_AGENT_SELF_REPORTED") return [event.output];
  if (event.kind === "request_opened" && event.request.kind === "tool_call") return [];
  return [...texts(event, false)];
}

export function textOf(event: RunEvent): string {
  return [...texts(partsOf(event), true)].filter(Boolean).join("\n");
}

/** Accents, the optional vowel signs of Hebrew and Arabic, soft hyphens, and the selectors of emoji. */
const IGNORED = /[\u0300-\u036f]|[\u0591-\u05bd]|[\u064b-\u065f]|\u00ad|\ufe0f/g;
/** Letters that Unicode does not take apart, and the quotes that keyboards lack. */
const PLAIN: Record<string, string> = Object.fromEntries(
  "ßss æae œoe øo łl đd ıi ςσ ‘' ’' “\" ”\"".split(" ").map((pair) => [pair.charAt(0), pair.slice(1)]),
);
const NOT_PLAIN = new RegExp(`[${Object.keys(PLAIN).join("")}\\p{Cc}]`, "gu");

/** Without case, accents or width. It works letter by letter, so a place in it can be traced back. */
export function fold(text: string): string {
  return text
    .toWellFormed()
    .normalize("NFKD")
    .toLowerCase()
    .replace(IGNORED, "")
    .replace(NOT_PLAIN, (letter) => PLAIN[letter] ?? " ");
}

/** The place in `text` from which this place in its folded form came. */
export function unfold(text: string, place: number): number {
  let [start, end, left] = [0, text.length, place];
  for (;;) {
    let middle = (start + end) >> 1;
    if ((text.codePointAt(middle - 1) ?? 0) > 0xffff) middle += 1;
    if (middle <= start || middle >= end) return left < fold(text.slice(start, end)).length ? start : end;
    const { length } = fold(text.slice(start, middle));
    if (left < length) end = middle;
    else [start, left] = [middle, left - length];
  }
}

/** Digits, and the alphabets from Latin to Arabic. */
const LETTERS = "a-z0-9\\u00c0-\\u07ff";
const STANDS_ALONE = new RegExp(`[^${LETTERS} ]`, "gu");

/** The index knows runs of three characters. With a space on each side, one sign or one Chinese character is such a run. */
const spaced = (folded: string): string => folded.replace(STANDS_ALONE, " $& ").replace(/ {2,}/g, " ");

export const wordsOf = (text: string): string[] => [...new Set(fold(text).split(/\s+/))].filter(Boolean);

/** What the index is given of a text's words. */
export const indexed = (words: string[]): string => spaced(` ${words.join(" ")} `);

/** More would hardly narrow the search, and each is a list to read. */
const MOST_TRIGRAMS = 12;

export interface Query {
  /** For FTS5. It can match too much, and never too little. */
  match: string;
  /** All of these are in the folded text of a hit. */
  words: RegExp[];
  /** Better to show than the first word alone. */
  phrase: string;
}

/** One letter is looked for as a word, and two as the start of one. Null when there is nothing to look for. */
export function queryOf(typed: string): Query | null {
  const trigrams = new Set<string>();
  const words = wordsOf(typed).map((word) => {
    const { length } = spaced(word);
    const characters = [...(length === 1 ? ` ${word} ` : length === 2 ? ` ${word}` : spaced(word))];
    for (let at = 0; at + 3 <= characters.length; at++) trigrams.add(characters.slice(at, at + 3).join(""));
    const literal = word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
    return new RegExp(`${length < 3 ? `(?<![${LETTERS}])` : ""}${literal}${length < 2 ? `(?![${LETTERS}])` : ""}`);
  });
  if (words.length === 0) return null;
  const every = Math.ceil(trigrams.size / MOST_TRIGRAMS);
  const chosen = [...trigrams].reverse().filter((_, index) => index % every === 0);
  const match = chosen.map((trigram) => `"${trigram.replaceAll('"', '""')}"`).join(" ");
  return { match, words, phrase: fold(typed).trim() };
}
