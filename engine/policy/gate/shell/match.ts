import type { ShellCommand } from "./command.ts";
import { Budget } from "./limits.ts";
import { baseName, isOption } from "./options.ts";
import { parseWithin } from "./parse.ts";
import {
  ALWAYS_GROUPED,
  ANY_ORDER,
  GROUPS,
  INTERPRETER,
  SINGLE_PURPOSE,
  WITH_SUBCOMMANDS,
} from "./subcommand-table.ts";
import { argsOf } from "./words.ts";
import { SHELLS, WRAPPERS } from "./wrapper-table.ts";

export { mayRun } from "./may-run.ts";

/** A rule's `command` as words. Null unless it is exactly one simple command of literal words. */
export function ruleWords(command: string): string[] | null {
  try {
    const budget = new Budget();
    const { commands, errors } = parseWithin(command, budget);
    const node = commands[0]?.command;
    if (errors?.length || commands.length !== 1 || node?.type !== "Command" || !node.name) return null;
    if (node.prefix.length > 0 || node.redirects.length > 0 || command.slice(node.end).trim() !== "") return null;
    const words: string[] = [];
    for (const word of [node.name, ...node.args]) {
      if (word.type === "Assignment") {
        if (!/^[\w=./:-]+$/.test(word.text)) return null;
        words.push(word.text);
        continue;
      }
      const [arg, more] = argsOf(word, budget);
      if (!arg?.known || arg.glob !== null || more) return null;
      words.push(arg.text);
    }
    return words[0] === "" ? null : words;
  } catch {
    return null;
  }
}

/** For pass rules: whether the command starts with exactly these words, as it is written. */
export function startsWith(command: Pick<ShellCommand, "words" | "forms">, words: readonly string[]): boolean {
  const own = command.words;
  if (own === null || words.length === 0 || own[0] !== words[0]) return false;
  return words.every((word, at) => own[at] === word);
}

/** The narrow prefix to propose as a pass rule, quoted so that `ruleWords` reads it back. Null if there is none. */
export function prefixOf(command: Pick<ShellCommand, "words" | "forms">): string | null {
  const { words } = command;
  if (!words?.length) return null;
  const length = prefixLength(words);
  if (length === null) return null;
  const prefix = words.slice(0, length);
  const bare = prefix.map((word) => (/^[\w@%+=:,./~-]+$/.test(word) ? word : quote(word))).join(" ");
  // A program called `time` or `a=b` would be read back as syntax.
  return [bare, prefix.map(quote).join(" ")].find((text) => ruleWords(text)?.length === prefix.length) ?? null;
}

function quote(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}

/** When in doubt, the whole command: a person can shorten a rule more safely than notice that it is too wide. */
function prefixLength(words: readonly string[], depth = 0): number | null {
  const [first = "", second, third] = words;
  const program = baseName(first);
  // One target says nothing of the others, such as `make deploy`.
  if (program === "make" && second !== undefined && !isOption(second)) return 2;
  if (SINGLE_PURPOSE.has(program)) return 1;
  if (second === undefined) return isTooWideAlone(program) ? null : 1;
  if (INTERPRETER.test(program) || SHELLS.has(program)) {
    if (second === "-m" && third !== undefined) return WITH_SUBCOMMANDS.has(third) ? behind(words, 2, depth) : 3;
    // `python -` runs whatever it is fed.
    if (words.includes("-") || words.slice(1).every(isOption)) return null;
    return isOption(second) ? words.length : 2;
  }
  if (isOption(second)) return words.length;
  const direct = WRAPPERS.get(program);
  if (direct) return behind(words, 1 + direct.skip, depth);
  if (WRAPPERS.has(`${program}:${second}`)) return behind(words, 2, depth);
  if (!WITH_SUBCOMMANDS.has(program)) return words.length;
  if (!GROUPS.has(second) && !ALWAYS_GROUPED.has(program)) return 2;
  return third === undefined || isOption(third) ? words.length : 3;
}

function isTooWideAlone(program: string): boolean {
  return INTERPRETER.test(program) || [SHELLS, WRAPPERS, WITH_SUBCOMMANDS, ANY_ORDER].some((set) => set.has(program));
}

function behind(words: readonly string[], start: number, depth: number): number | null {
  const inner = words.slice(start);
  if (inner.length === 0) return null;
  if (depth > 8 || isOption(inner[0] ?? "")) return words.length;
  const length = prefixLength(inner, depth + 1);
  return length === null ? null : start + length;
}
