import { withPlainNewlines } from "../../core/document/text.ts";
import { endOfMatch, seeker } from "../../core/seek.ts";

const TAGS = ["think", "thinking", "reasoning"];
const CLOSER_TO_LINE_END = /<\/\w+>[ \t]*/y;

/** A reply from which parts are dropped, without ever copying or searching again what remains. */
class Remains {
  readonly #text: string;
  readonly #dropped: Uint8Array;
  /** All before this is dropped. */
  start = 0;

  constructor(text: string) {
    this.#text = text;
    this.#dropped = new Uint8Array(text.length + 1);
  }

  drop(from: number, to: number): void {
    this.#dropped.fill(1, from, to);
  }

  dropUpTo(end: number): void {
    this.drop(this.start, end);
    this.start = end;
  }

  has(at: number, tag: RegExp): boolean {
    return this.#text[at] === "<" && !this.#dropped[at] && endOfMatch(this.#text, tag, at) >= 0;
  }

  /** Like `seeker`, among what remains. It never goes back. */
  seeker(pattern: RegExp): (from?: number) => number {
    const seek = seeker(this.#text, pattern);
    let found = 0;
    return (from = this.start) => {
      found = seek(Math.max(from, found));
      while (this.#dropped[found]) found = seek(this.#dropped.indexOf(0, found));
      return found;
    };
  }

  toString(): string {
    let kept = "";
    for (let from = this.#dropped.indexOf(0); from < this.#text.length; ) {
      const to = this.#dropped.indexOf(1, from);
      if (to < 0) return kept + this.#text.slice(from);
      kept += this.#text.slice(from, to);
      from = this.#dropped.indexOf(0, to);
    }
    return kept;
  }
}

/** A reply without the model's thinking, in which it may have drafted code or calls that it then dropped. */
export function withoutReasoning(reply: string): string {
  const text = withPlainNewlines(reply);
  if (!/<\/?(think|reasoning)/i.test(text)) return text;
  const remains = new Remains(text);
  const tags = TAGS.map((name) => ({
    name,
    opener: new RegExp(`<${name}>`, "iy"),
    closer: remains.seeker(new RegExp(`</${name}>`, "i")),
    lineOpener: remains.seeker(new RegExp(`^<${name}>`, "im")),
    lineCloser: remains.seeker(new RegExp(`</${name}>[ \\t]*$`, "im")),
  }));
  const firstWord = remains.seeker(/\S/);
  const firstCode = remains.seeker(/```|~~~|<code>/);
  const firstOpener = remains.seeker(/<think>/);
  const firstCloser = remains.seeker(/<\/think>[ \t]*(?:\n|$)/);

  function dropLeadingBlock(): void {
    const at = firstWord();
    const tag = tags.find(({ opener }) => remains.has(at, opener));
    if (tag) remains.dropUpTo(Math.min(tag.closer(at) + `</${tag.name}>`.length, text.length));
    // Some chat templates write the opening tag themselves.
    else if (firstCloser() < firstOpener()) remains.dropUpTo(text.indexOf("\n", firstCloser()) + 1 || text.length);
  }

  function dropBlockOnItsOwnLines(): boolean {
    const { start } = remains;
    // Once code has begun, such a tag may be part of a string.
    let from = firstCode();
    let closing = -1;
    for (const { opener, lineOpener, lineCloser } of tags) {
      const at = remains.has(start, opener) ? start : lineOpener();
      if (at >= from || lineCloser(at) === text.length) continue;
      from = at;
      closing = lineCloser(at);
    }
    if (closing >= 0) remains.drop(from, endOfMatch(text, CLOSER_TO_LINE_END, closing));
    return closing >= 0;
  }

  do dropLeadingBlock();
  while (dropBlockOnItsOwnLines());
  return remains.toString();
}
