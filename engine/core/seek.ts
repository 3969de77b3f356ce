/**
 * Finds the first match at or after a place, or gives the text's length. It remembers its last answer, so that asking
 * from ever later places reads the text once, also when the match is far off or missing.
 */
export function seeker(text: string, pattern: RegExp): (from: number) => number {
  const own = new RegExp(pattern.source, `${pattern.flags}g`);
  let asked = 0;
  let found = -1;
  return (from) => {
    if (from < asked || from > found) {
      asked = from;
      own.lastIndex = from;
      found = own.exec(text)?.index ?? text.length;
    }
    return found;
  };
}

/** Where a match of the sticky `pattern` that starts at `at` ends, or -1 if none starts there. */
export function endOfMatch(text: string, pattern: RegExp, at: number): number {
  pattern.lastIndex = at;
  return pattern.test(text) ? pattern.lastIndex : -1;
}

/** `includes`, which itself takes quadratic time for a long and repetitive needle. This is Knuth-Morris-Pratt. */
export function contains(text: string, needle: string): boolean {
  if (needle.length <= 16) return text.includes(needle);
  const fallback = new Int32Array(needle.length);
  const advance = (matched: number, code: number): number => {
    let length = matched;
    while (length > 0 && needle.charCodeAt(length) !== code) length = fallback[length - 1] ?? 0;
    return needle.charCodeAt(length) === code ? length + 1 : 0;
  };
  for (let at = 1; at < needle.length; at++) fallback[at] = advance(fallback[at - 1] ?? 0, needle.charCodeAt(at));
  let matched = 0;
  for (let at = 0; at < text.length && matched < needle.length; at++) matched = advance(matched, text.charCodeAt(at));
  return matched === needle.length;
}
