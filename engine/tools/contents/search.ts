import { type Dirent, existsSync, readdirSync, statSync } from "node:fs";
import { basename, join, relative, sep } from "node:path";
import picomatch from "picomatch";
import { plural } from "../../core/plural.ts";
import { looksSecret, PACKAGE_FOLDERS } from "../../workspace/secrets.ts";
import { headOf, isDocument } from "./kind.ts";
import { textPieces } from "./text-pieces.ts";

const MOST_MATCHES = 100;
const SHOWN = { before: 80, chars: 240 };
/** Of a longer line, only the start is searched. */
const MOST_LINE_CHARS = 10_000_000;
/** Sooner than the thread is ended, so that what was found is not lost. */
const WALK_MS = 20_000;

export interface Search {
  /** The workspace, and the file or folder in it to search, as real paths. */
  root: string;
  start: string;
  pattern: string;
  glob?: string;
  /** The first match to give, from 1. */
  offset?: number;
}

/** What is no regular expression, such as `total(`, is meant as it stands. */
function finderOf(pattern: string): (line: string) => number {
  const anyCase = pattern.startsWith("(?i)");
  const source = anyCase ? pattern.slice(4) : pattern;
  // Only with `u` does \p{L} mean a letter, and only without it may a space or a dash be escaped.
  for (const flags of ["u", ""])
    try {
      const expression = new RegExp(source, anyCase ? `${flags}i` : flags);
      return (line) => line.search(expression);
    } catch {}
  return anyCase ? (line) => line.toLowerCase().indexOf(source.toLowerCase()) : (line) => line.indexOf(source);
}

function* linesOf(pieces: Iterable<string>): Generator<string> {
  let open = "";
  for (const piece of pieces) {
    const [first = "", ...others] = piece.split("\n");
    if (open.length < MOST_LINE_CHARS) open += first;
    for (const next of others) {
      yield open;
      open = next;
    }
  }
  if (open !== "") yield open;
}

function excerpt(line: string, at: number): string {
  const from = line.length > SHOWN.chars ? Math.max(0, at - SHOWN.before) : 0;
  const to = from + SHOWN.chars;
  return `${from > 0 ? `[from column ${from + 1}] ` : ""}${line.slice(from, to).toWellFormed()}${to < line.length ? "…" : ""}`;
}

/** Searches the contents of text files. It follows no link. A pattern can take for ever, so it belongs on a thread. */
export function search({ root, start, pattern, glob, offset = 1 }: Search): string {
  if (!existsSync(start)) throw new Error("there is no such file or folder");
  const nameOf = (path: string, from = root): string => relative(from, path).split(sep).join("/");
  if (nameOf(start).toLowerCase().split("/").includes(".git")) throw new Error(".git is never searched");
  const wanted = picomatch(glob || "*", { dot: true, basename: !glob?.includes("/") });
  const find = finderOf(pattern);
  const left = { secret: 0, unreadable: 0, documents: [] as string[], packages: new Set<string>() };
  const inPackages = nameOf(start)
    .split("/")
    .some((part) => PACKAGE_FOLDERS.has(part));
  const isPackages = (folder: string): boolean =>
    PACKAGE_FOLDERS.has(basename(folder)) || existsSync(join(folder, "pyvenv.cfg"));
  const askedForPackages = (folder: string): boolean =>
    inPackages || isPackages(start) || (glob ?? "").split("/").includes(basename(folder));

  function* filesIn(folder: string): Generator<string> {
    let entries: Dirent[] = [];
    try {
      entries = readdirSync(folder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
    } catch {
      left.unreadable++;
    }
    for (const entry of entries.filter(({ name }) => name.toLowerCase() !== ".git")) {
      const path = join(folder, entry.name);
      if (entry.isFile() && (wanted(nameOf(path)) || wanted(nameOf(path, start)))) yield path;
      else if (!entry.isDirectory()) continue;
      else if (isPackages(path) && !askedForPackages(path)) left.packages.add(nameOf(path));
      else yield* filesIn(path);
    }
  }

  const shown: string[] = [];
  let matches = 0;
  const deadline = performance.now() + WALK_MS;
  /** Returns why it stopped early, if it did. */
  function look(file: string): string | null {
    let number = 0;
    const pieces = textPieces(file);
    if (!pieces && isDocument(file, headOf(file, 16).head)) left.documents.push(nameOf(file));
    for (const line of linesOf(pieces ?? [])) {
      number++;
      const at = find(line);
      if (at < 0 || ++matches < offset) continue;
      if (shown.length === MOST_MATCHES)
        return `There are more. Narrow the search, or repeat it with offset ${matches}.`;
      shown.push(`${nameOf(file)}:${number}: ${excerpt(line, at)}`);
    }
    return performance.now() > deadline ? `Time ran out after ${nameOf(file)}. Give a narrower path or a glob.` : null;
  }

  let stopped: string | null = null;
  for (const file of statSync(start).isDirectory() ? filesIn(start) : [start]) {
    try {
      if (looksSecret(nameOf(file))) left.secret++;
      else stopped = look(file);
    } catch {
      left.unreadable++;
    }
    if (stopped) break;
  }
  const notes = [
    stopped,
    left.secret > 0 && `Left out: ${plural(left.secret, "secret-looking file")}.`,
    left.documents.length > 0 &&
      `Left out: ${plural(left.documents.length, "document")}, such as ${left.documents[0]}. read_file gives a document's text.`,
    left.unreadable > 0 && `Left out: ${left.unreadable} that could not be read.`,
    left.packages.size > 0 &&
      `Installed packages were left out. To search them, give their path: ${[...left.packages].slice(0, 3).join(", ")}`,
  ];
  return [shown.join("\n") || "No match.", ...notes.filter(Boolean).map((note) => `[${note}]`)].join("\n");
}
