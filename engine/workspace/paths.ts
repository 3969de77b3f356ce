import { lstatSync, readlinkSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute, join, parse, relative, resolve, sep } from "node:path";

// Far beyond any honest path. Past these we throw, because a guess could hide where the path leads.
const MOST_LINKS = 64;
const MOST_LOOKUPS = 1000;
const MOST_SEGMENTS = 50_000;

/** No system opens a longer path, so one is not worth the time to judge. */
export const LONGEST_PATH = 32_767;
const LONGEST_NAME = 255;
const MOST_ALTERNATIVES = 64;
const LONGEST_GLOB = 500;
const SEPARATOR = sep === "/" ? "/" : /[\\/]/;
/** An empty, `.` or `..` segment. */
const NOT_NORMAL = /\/\.{0,2}(?:\/|$)/;

function existingLocation(path: string): string | null {
  try {
    return realpathSync.native(path);
  } catch {
    return null;
  }
}

function entryIn(folder: string, name: string): "absent" | "present" | { target: string } {
  if (name.length > LONGEST_NAME || name.includes("\0")) return "absent";
  const path = join(folder, name);
  try {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (!stats) return "absent";
    return stats.isSymbolicLink() ? { target: readlinkSync(path) } : "present";
  } catch (error) {
    // Links can lead into a folder that is too deep for us to spell, and from there to anywhere.
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENAMETOOLONG" && Buffer.byteLength(name) <= LONGEST_NAME) throw error;
    return "absent";
  }
}

/** Follows an absolute path one segment at a time, as the system does, and goes on by name where nothing exists. */
function follow(path: string): string {
  let reached = "";
  const missing: string[] = [];
  /** The next segment is last. */
  const ahead: string[] = [];
  const turnTo = (way: string): void => {
    const { root } = parse(way);
    if (root) reached = root;
    for (const name of way.slice(root.length).split(SEPARATOR, MOST_SEGMENTS).reverse()) ahead.push(name);
    if (ahead.length >= MOST_SEGMENTS) throw new Error("The path has too many parts to follow.");
  };
  turnTo(path);
  let links = 0;
  let lookups = 0;
  for (let name = ahead.pop(); name !== undefined; name = ahead.pop()) {
    if (name === "" || name === ".") continue;
    if (name === "..") {
      if (missing.pop() === undefined) reached = dirname(reached);
    } else if (missing.length > 0) {
      missing.push(name);
    } else {
      if (++lookups > MOST_LOOKUPS) throw new Error("The path has too many parts to follow.");
      const entry = entryIn(reached, name);
      if (entry === "absent") missing.push(name);
      else if (entry === "present") reached = join(reached, name);
      else if (++links > MOST_LINKS) throw new Error("The path leads through a loop of links.");
      else turnTo(entry.target);
    }
  }
  // Where the file system ignores case, this gives the part that exists its true spelling.
  const found = existingLocation(reached) ?? reached;
  if (missing.length === 0) return found;
  return (found.endsWith(sep) ? found : found + sep) + missing.join(sep);
}

/**
 * Where the system would go for `path` from the folder `base`, also when its end does not exist or is a dangling link.
 * Unlike `resolve`, it follows a link before a later `..`. Throws for a loop of links or a path too winding to follow.
 */
export function physicalLocation(base: string, path: string): string {
  let whole = isAbsolute(path) ? path : `${isAbsolute(base) ? base : `${process.cwd()}/${base}`}/${path}`;
  // Windows itself applies `..` to the text, before it looks at any link.
  if (sep !== "/") whole = resolve(base, path);
  return existingLocation(whole) ?? follow(whole);
}

/** Where a path really leads for a program that tidies `..` away first, as Node's `resolve` does. */
export function realLocation(path: string): string {
  return physicalLocation(sep, resolve(path));
}

/** Spells out a leading `~`. Another person's `~name` is left as it is. */
export function expandHome(path: string): string {
  return path === "~" || path.startsWith("~/") || path.startsWith(`~${sep}`) ? homedir() + path.slice(1) : path;
}

const isNormal = (path: string): boolean => path[0] === "/" && (path.length === 1 || !NOT_NORMAL.test(path));

/** Whether `path` is `folder` or lies below it, by their text alone. */
export function isInside(folder: string, path: string): boolean {
  // A replay asks this millions of times, and `relative` is slow.
  if (sep === "/" && isNormal(folder) && isNormal(path))
    return folder === "/" || (path.startsWith(folder) && (path[folder.length] ?? "/") === "/");
  const way = relative(folder, path);
  return way !== ".." && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

/** The globs that one with `{a,b}` stands for, or null when it is too long or they are too many to judge. */
export function globAlternatives(glob: string): string[] | null {
  if (glob.length > LONGEST_GLOB) return null;
  const done = new Set<string>();
  const waiting = new Set([glob]);
  for (const each of waiting) {
    waiting.delete(each);
    const group = /\{([^{}]*)\}/.exec(each);
    if (!group) done.add(each);
    else {
      const [head, tail] = [each.slice(0, group.index), each.slice(group.index + group[0].length)];
      for (const choice of (group[1] ?? "").split(",")) waiting.add(head + choice + tail);
    }
    if (done.size + waiting.size > MOST_ALTERNATIVES) return null;
  }
  return [...done];
}

/** A file or folder that a call names, as the call spells it. */
export interface NamedPath {
  /** Absolute, or relative to the call's folder. */
  path: string;
  /** `change` is a write or a delete. `unknown` is a word given to a program that may do either, or neither. */
  use: "read" | "change" | "unknown";
  /** Whether the call also reaches everything below it, as a recursive search or removal does. */
  deep: boolean;
}
