import { endOfMatch } from "../seek.ts";
import { isExact } from "./numbers.ts";

/** Maps and lists within each other. Digests and copies recurse, and must not run out of stack. */
export const MAX_DEPTH = 600;
/** A double keeps any number of this many characters, unless its exponent has three digits. */
const ALWAYS_EXACT = 15;
const NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[-+]?\d+)?$/i;

/** Bounded, as a regular expression keeps a place to return to for each repetition, and runs out of room. */
const STRING_PIECES = /(?:[^"\\]+|\\[\s\S]){0,1024}/y;
const REST_OF_NUMBER = /[\d.eE+-]*/y;
const BLANKS = /\s*/y;

const [SPACE, QUOTE, PLUS, MINUS, DOT, ZERO, NINE, BIG_E, SMALL_E] = [32, 34, 43, 45, 46, 48, 57, 69, 101] as const;
const [COMMA, OPEN_LIST, CLOSE_LIST, OPEN_MAP, CLOSE_MAP] = [44, 91, 93, 123, 125] as const;

/** Just past the closing quote of the string that opens at `start`, or -1 if it never closes. */
export function endOfString(text: string, start: number): number {
  for (let at = start + 1; ; ) {
    const next = endOfMatch(text, STRING_PIECES, at);
    if (text[next] === '"') return next + 1;
    if (next <= at) return -1;
    at = next;
  }
}

export interface Scan {
  depth: number;
  /** One more than the commas between them. */
  values: number;
  /** Where the numbers lie that a double would change. */
  long: [start: number, end: number][];
}

/** What JSON.parse does not tell, in one pass that builds no values. It stops early at either limit. */
export function scanJson(text: string, mostLong = Infinity, mostValues = Infinity): Scan {
  const long: Scan["long"] = [];
  let depth = 0;
  let level = 0;
  let values = 1;
  for (let at = 0; at >= 0 && at < text.length; ) {
    let code = text.charCodeAt(at);
    if (code === QUOTE) at = endOfString(text, at);
    else if (code === MINUS || (code >= ZERO && code <= NINE)) {
      const start = at;
      let exponentDigits = -Infinity;
      for (at++; at < text.length && at - start <= ALWAYS_EXACT; at++) {
        code = text.charCodeAt(at);
        if (code >= ZERO && code <= NINE) exponentDigits++;
        else if (code === SMALL_E || code === BIG_E) exponentDigits = 0;
        else if (code !== DOT && code !== MINUS && code !== PLUS) break;
      }
      if (at - start <= ALWAYS_EXACT && exponentDigits < 3) continue;
      at = endOfMatch(text, REST_OF_NUMBER, at);
      const literal = text.slice(start, at);
      if (NUMBER.test(literal) && !isExact(literal) && long.push([start, at]) >= mostLong) break;
    } else if (code <= SPACE && text.charCodeAt(at + 1) <= SPACE) at = endOfMatch(text, BLANKS, at + 1);
    else {
      if (code === OPEN_LIST || code === OPEN_MAP) depth = Math.max(depth, ++level);
      else if (code === CLOSE_LIST || code === CLOSE_MAP) level--;
      else if (code === COMMA && ++values > mostValues) break;
      at++;
    }
  }
  return { depth, values, long };
}
