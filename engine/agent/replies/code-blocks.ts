import { endOfMatch, seeker } from "../../core/seek.ts";

const OPENER_START = /`{3,}|~{3,}|<code[ >]/g;
const LANGUAGE = /[ \t]*[\w+-]*/y;
const INLINE_LANGUAGE = /(?:python|py)[ \t]+/y;
/** As in "then give a ```python block that does so". */
const FENCE_IN_A_SENTENCE = /(?<=\S )```\w+ \w(?![^\n]*?```)/y;
const FENCE_AHEAD = /\s{0,97}```/y;
const PYTHON = /^(python3?|py3?|tool_code)$/i;
const CLOSER = /<\/code>|<end_code>|`{3,}|~{3,}/y;

export interface Block {
  /** Lower ranks win: a block marked as Python, then inline code tags, then a fence with no language. */
  rank: number;
  body: string;
  closed: boolean;
  /** Its place in the text, with its fences. */
  start: number;
  end: number;
}

/** Passes over Python's strings. An opening quote that is never closed is no string. */
function stringSkipper(text: string): (start: number) => number {
  // Every later quote that a failed search passed over would fail at the same place, so none is tried again.
  const failedAt = new Map<string, number>();
  const endOf = (start: number, quote: string): number => {
    if (start < (failedAt.get(quote) ?? 0)) return -1;
    let at = start + quote.length;
    for (; at < text.length && (quote.length > 1 || text[at] !== "\n"); at++) {
      if (text[at] === "\\") at++;
      else if (text[at] === quote[0] && text.startsWith(quote, at)) return at + quote.length;
    }
    failedAt.set(quote, at);
    return -1;
  };
  return (start) => {
    const quote = text.charAt(start);
    const isTriple = text[start + 1] === quote && text[start + 2] === quote;
    const end = isTriple ? endOf(start, quote === '"' ? '"""' : "'''") : -1;
    return end >= 0 ? end : Math.max(endOf(start, quote), start + 1);
  };
}

function endOfComment(text: string, start: number): number {
  let at = start;
  while (at < text.length && text[at] !== "\n" && !(text[at] === "<" && text.startsWith("</code>", at))) at++;
  return at;
}

/** Where a block's closing fence or tag starts, or -1. With `skipString`, one in a string or comment does not count. */
function closerOf(text: string, start: number, skipString: ((start: number) => number) | null): number {
  for (let at = start; at < text.length; ) {
    const mark = text[at];
    if (skipString && (mark === '"' || mark === "'")) at = skipString(at);
    else if (skipString && mark === "#") at = endOfComment(text, at);
    else {
      const next = text[at + 1];
      const likely = mark === "<" ? next === "/" || next === "e" : (mark === "`" || mark === "~") && next === mark;
      if (likely && endOfMatch(text, CLOSER, at) >= 0) return at;
      at++;
    }
  }
  return -1;
}

/** The blocks that may be Python, in one pass over the text. */
export function blocksIn(text: string): Block[] {
  const blocks: Block[] = [];
  const skipString = stringSkipper(text);
  const endOfFenceLine = seeker(text, /[\n`]/);
  const endOfTag = seeker(text, /[\n>]/);
  const opener = new RegExp(OPENER_START);
  for (let found = opener.exec(text); found; found = opener.exec(text)) {
    const after = opener.lastIndex;
    const isTag = text[found.index] === "<";
    const stop = isTag ? endOfTag(after - 1) : endOfFenceLine(after);
    const isFence = !isTag && text[stop] === "\n";
    const isInline = !isTag && !isFence;
    if (isTag ? text[stop] !== ">" : isInline && text[found.index] !== "`") continue;
    const start = isInline ? after - 3 : found.index;
    const inside = isInline ? endOfMatch(text, INLINE_LANGUAGE, after) : stop + 1;
    if (inside < 0) continue;
    opener.lastIndex = inside;
    if (text[start - 1] === " " && endOfMatch(text, FENCE_IN_A_SENTENCE, start) >= 0) continue;
    // <code> around a fence is one block, and the fence will be found next.
    if (!isFence && endOfMatch(text, FENCE_AHEAD, inside) >= 0) continue;
    const language = isFence && stop > after ? text.slice(after, endOfMatch(text, LANGUAGE, after)).trim() : "";
    const isPython = language === "" || PYTHON.test(language);
    const closer = closerOf(text, inside, isPython ? skipString : null);
    const end = closer < 0 ? text.length : endOfMatch(text, CLOSER, closer);
    const body = text.slice(inside, closer < 0 ? end : closer);
    const inProse = isTag && start > 0 && text[start - 1] !== "\n" && !body.includes("\n");
    const rank = isFence && language === "" ? 2 : inProse ? 1 : 0;
    if (isPython) blocks.push({ rank, body, closed: closer >= 0, start, end });
    opener.lastIndex = end;
  }
  return blocks;
}
