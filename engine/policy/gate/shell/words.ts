import { homedir } from "node:os";
import { basename, dirname } from "node:path";
import type { Word, WordPart } from "unbash";
import { expandBraces } from "./braces.ts";
import type { Budget } from "./limits.ts";

/** Stands in a word for a part that only running the line would reveal. */
export const UNKNOWN = "\uFDD0";
/** The same outside quotes, where the part may turn into several words. */
const UNQUOTED = "\uFDD1";
const HOME = "\uFDD2";

/** A word after brace expansion and quote removal. */
export interface Arg {
  /** As written: `~` and `$HOME` are left in. */
  text: string;
  /** As the program gets it, globs apart. */
  value: string;
  known: boolean;
  splits: boolean;
  /** If the shell expands it as a glob: the pattern, with a backslash before each quoted character. */
  glob: string | null;
}

export function plainArg(value: string): Arg {
  return { text: value, value, known: !value.includes(UNKNOWN), splits: false, glob: null };
}

export const UNKNOWN_ARG: Arg = { ...plainArg(UNKNOWN), splits: true };

export function argsOf(word: Word, budget: Budget): Arg[] {
  const marked = word.parts ? markParts(word.parts) : unquoted(word.text);
  const words = expandBraces(marked, budget);
  // `{,git} push` runs git: the shell drops an empty choice.
  return (words.length > 1 ? words.filter((one) => one !== "") : words).map(toArg);
}

/** The text of a here-document or here-string, in which braces and globs mean nothing. */
export function bodyOf(parts: readonly WordPart[]): string {
  return toArg(markParts(parts, true)).value;
}

export function unescaped(pattern: string): string {
  return pattern.includes("\\") ? pattern.replace(/\\(.)/gs, "$1") : pattern;
}

export function hasWildcard(pattern: string): boolean {
  let bracket = false;
  for (let at = 0; at < pattern.length; at++) {
    const char = pattern[at];
    if (char === "\\") at++;
    else if (char === "*" || char === "?" || (char === "]" && bracket)) return true;
    else if (char === "[") bracket = true;
  }
  return false;
}

/** Expands a leading `~` or `~name`. Another person's home is taken to lie beside this one. */
export function withHome(path: string): string {
  const name = /^~([A-Za-z_][\w.-]*)?(?=\/|$)/.exec(path);
  if (!name) return path;
  const home = homedir();
  const own = name[1] === undefined || name[1] === basename(home);
  return (own ? home : `${dirname(home)}/${name[1]}`) + path.slice(name[0].length);
}

function quoted(value: string): string {
  return value.replace(/[\uFDD0-\uFDD2]/g, UNKNOWN).replace(/[\\*?[\]{},~]/g, "\\$&");
}

function unquoted(text: string): string {
  return text.includes("\\") ? text.replace(/\\./gs, (pair) => (pair === "\\\n" ? "" : pair)) : text;
}

function markParts(parts: readonly WordPart[], inQuotes = false): string {
  return parts.map((part) => markPart(part, inQuotes)).join("");
}

function markPart(part: WordPart, inQuotes: boolean): string {
  switch (part.type) {
    case "Literal":
      return inQuotes ? quoted(part.value) : unquoted(part.text);
    case "SingleQuoted":
      return quoted(part.value);
    case "AnsiCQuoted":
      // The shell cuts the text at a NUL.
      return quoted(part.value.split("\0", 1)[0] ?? "");
    case "DoubleQuoted":
    case "LocaleString":
      return markParts(part.parts, true);
    case "Glob":
      return part.parts ? `[${markParts(part.parts)}]` : part.text;
    case "BraceExpansion":
      return part.parts ? `{${markParts(part.parts)}}` : unquoted(part.text);
    case "ProcessSubstitution":
      return UNKNOWN;
    default:
      if (/^\$(?:HOME|\{HOME\})$/.test(part.text)) return HOME;
      return inQuotes && !part.text.includes("@") ? UNKNOWN : UNQUOTED;
  }
}

function toArg(word: string): Arg {
  // `~+`, `~-` and `~2` are folders from the shell's own history.
  const marked = word.replace(/^~[+\-\d]+(?=\/|$)/, UNKNOWN).replaceAll(UNQUOTED, UNKNOWN);
  const expanded = marked.includes(HOME) ? marked.replaceAll(HOME, () => quoted(homedir())) : marked;
  const pattern = withHome(expanded);
  return {
    text: unescaped(marked).replaceAll(HOME, "$HOME"),
    value: unescaped(pattern),
    known: !marked.includes(UNKNOWN),
    splits: word.includes(UNQUOTED),
    glob: hasWildcard(marked) ? pattern : null,
  };
}
