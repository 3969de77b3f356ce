import type { NamedPath } from "../../../workspace/paths.ts";
import { staticBase } from "./disk.ts";
import type { Reading } from "./reading.ts";
import { type Arg, UNKNOWN } from "./words.ts";

/** The system refuses a longer path. */
const PATH_MAX = 4_096;
const STREAM = /^\/dev\/(?:null|stdin|stdout|stderr)$/;

export interface Expanded {
  words: string[];
  /** The folders of globs that were too much work to expand. */
  bases: string[];
  /** False if a glob was not expanded, or gave a word that a program would take for an option. */
  plain: boolean;
}

/** The words that a program gets when it runs in `folder`. */
export function expandGlobs(args: readonly Arg[], folder: string, reading: Reading): Expanded {
  const expanded: Expanded = { words: [], bases: [], plain: true };
  reading.budget.spendOnWords(args);
  for (const arg of args) {
    // An altered shell may have `dotglob` on.
    const matches = arg.glob !== null && arg.known ? reading.disk.expand(folder, arg.glob, reading.altered) : [];
    if (matches === null) expanded.bases.push(staticBase(arg.glob ?? ""));
    if (matches === null || matches.some((word) => word.startsWith("-"))) expanded.plain = false;
    expanded.words.push(...(matches?.length ? matches : [arg.value]));
  }
  return expanded;
}

/** Makes paths absolute. Of one with an unknown part, the literal head and tail are kept. */
export function locateAll(paths: readonly NamedPath[], folder: string, reading: Reading): NamedPath[] {
  reading.budget.spend("paths", paths.length);
  return paths.flatMap(knownParts).flatMap((named) => {
    if (named.path === "" || named.path.length > PATH_MAX) return [];
    reading.budget.spend("wordCharacters", named.path.length + folder.length);
    const path = reading.disk.locate(folder, named.path);
    return STREAM.test(path) ? [] : [{ ...named, path }];
  });
}

function knownParts(named: NamedPath): NamedPath[] {
  const pieces = named.path.split(UNKNOWN);
  if (pieces.length === 1) return [named];
  const head = pieces[0] ?? "";
  const tail = pieces.at(-1) ?? "";
  const headFolder = head.slice(0, head.lastIndexOf("/") + 1);
  const parts: NamedPath[] = [{ ...named, path: headFolder, deep: true }];
  // The unknown part may be empty, as in `.env$X`.
  if (head !== headFolder) parts.push({ ...named, path: head });
  if (/[^/]/.test(tail)) parts.push({ ...named, path: `${headFolder || "."}/${tail}` });
  return parts;
}

export function distinct(paths: readonly NamedPath[]): NamedPath[] {
  return [...new Map(paths.map((named) => [`${named.use} ${named.deep} ${named.path}`, named])).values()];
}
