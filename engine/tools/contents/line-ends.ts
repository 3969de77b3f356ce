const LINE_END = /(\r\n?|\n)/;

function commonest(ends: readonly string[]): string {
  const count = (end: string): number => ends.reduce((sum, each) => sum + Number(each === end), 0);
  return ["\n", "\r\n", "\r"].reduce((best, end) => (count(end) > count(best) ? end : best));
}

/** Gives a text with `\n` the line ends of the one that it replaces. Where those are mixed, each line keeps its own. */
export function withLineEndsOf(before: string, after: string): string {
  const pieces = before.split(LINE_END);
  const ends = pieces.filter((_, index) => index % 2 === 1);
  const usual = commonest(ends);
  if (ends.every((end) => end === usual)) return after.replaceAll("\n", usual);

  const [old, lines] = [pieces.filter((_, index) => index % 2 === 0), after.split("\n")];
  const shorter = Math.min(old.length, lines.length);
  let head = 0;
  while (head < shorter && old[head] === lines[head]) head++;
  let tail = 0;
  while (tail < shorter - head && old.at(-1 - tail) === lines.at(-1 - tail)) tail++;
  // Between the common start and end, a line is known by its text. Each list is in reverse, to be taken from its end.
  const endsByLine = new Map<string | undefined, (string | undefined)[]>();
  for (let at = old.length - tail - 1; at >= head; at--) {
    const known = endsByLine.get(old[at]) ?? [];
    known.push(ends[at]);
    endsByLine.set(old[at], known);
  }
  const endAt = (at: number): string | undefined => {
    if (at < head) return ends[at];
    if (at >= lines.length - tail) return ends[at - lines.length + old.length];
    return endsByLine.get(lines[at])?.pop() ?? ends[Math.min(at, old.length - tail - 1)];
  };
  return lines.map((line, at) => (at === lines.length - 1 ? line : line + (endAt(at) ?? usual))).join("");
}
