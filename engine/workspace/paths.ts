import { existsSync, lstatSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";

/** Where an absolute path really leads, also when its end does not exist yet or is a dangling link. */
export function realLocation(path: string): string {
  if (existsSync(path) || dirname(path) === path) return realpathSync(path);
  const parent = realLocation(dirname(path));
  const here = join(parent, basename(path));
  if (!existsSync(parent) || !statSync(parent).isDirectory()) return here;
  if (!lstatSync(here, { throwIfNoEntry: false })?.isSymbolicLink()) return here;
  // Throws ELOOP for a circle of links, which would otherwise recurse without end.
  statSync(here, { throwIfNoEntry: false });
  return realLocation(resolve(parent, readlinkSync(here)));
}

export function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== ".." && !way.startsWith(`..${sep}`) && !isAbsolute(way);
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
