import { type Budget, MAX_DEPTH, Unreadable } from "./limits.ts";

const SEQUENCE = /^(?:(-?\d{1,9})\.\.(-?\d{1,9})|([A-Za-z])\.\.([A-Za-z]))(?:\.\.(-?\d{1,9}))?$/;

interface Group {
  start: number;
  end: number;
  choices: string[];
}

/** The words that `a{b,c}` or `{1..3}` stands for. A backslash marks the next character as quoted. */
export function expandBraces(word: string, budget: Budget, depth = 0): string[] {
  if (!word.includes("{")) return [word];
  if (depth > MAX_DEPTH) throw new Unreadable("braces nest too deeply");
  budget.spend("wordCharacters", word.length);
  const group = firstGroup(word, budget);
  if (!group) return [word];
  budget.spend("words", group.choices.length);
  budget.spend("wordCharacters", group.choices.length * (word.length - (group.end - group.start)));
  const [before, after] = [word.slice(0, group.start), word.slice(group.end + 1)];
  return group.choices.flatMap((choice) => expandBraces(before + choice + after, budget, depth + 1));
}

function firstGroup(word: string, budget: Budget): Group | null {
  const open: number[][] = [];
  let first: number[] | null = null;
  for (let at = 0; at < word.length; at++) {
    const char = word[at];
    if (char === "\\") at++;
    else if (char === "{") open.push([at]);
    else if (char === ",") open.at(-1)?.push(at);
    else if (char === "}") {
      const marks = open.pop();
      if (!marks) {
        // Bash reads `{a},b}` as the choices `a}` and `b`. Nobody means that, so it is not imitated.
        if (/,|\.\./.test(word) && word.lastIndexOf("{", at) >= 0) throw new Unreadable("unbalanced braces");
        continue;
      }
      const start = marks[0] ?? 0;
      const expands = marks.length > 1 || (at - start < 40 && SEQUENCE.test(word.slice(start + 1, at)));
      if (expands && (!first || start < (first[0] ?? 0))) first = [...marks, at];
    }
  }
  if (!first) return null;
  const marks = first;
  const pieces = marks.slice(1).map((end, index) => word.slice((marks[index] ?? 0) + 1, end));
  const choices = pieces.length > 1 ? pieces : sequence(pieces[0] ?? "", budget);
  return { start: marks[0] ?? 0, end: marks.at(-1) ?? 0, choices };
}

function sequence(text: string, budget: Budget): string[] {
  const [, low = "", high = "", firstLetter, lastLetter, by] = SEQUENCE.exec(text) ?? [];
  const from = firstLetter?.charCodeAt(0) ?? Number(low);
  const to = lastLetter?.charCodeAt(0) ?? Number(high);
  const step = (Math.abs(Number(by ?? 1)) || 1) * (to < from ? -1 : 1);
  const length = Math.floor((to - from) / step) + 1;
  budget.spend("nodes", length);
  // Between Z and a lie a backslash and a backquote, which bash goes on to interpret.
  if (firstLetter && from < 97 !== to < 97) throw new Unreadable("a sequence of punctuation");
  const width = /^0\d/.test(low) || /^0\d/.test(high) ? Math.max(low.length, high.length) : 0;
  return Array.from({ length }, (_, index) =>
    firstLetter ? String.fromCharCode(from + index * step) : String(from + index * step).padStart(width, "0"),
  );
}
