import { createHash } from "node:crypto";
import { lstatSync, opendirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** A count and not a time, so that a folder that has not changed always gets the same stamp. */
export const MOST_STAMPED = 1000;
const MOST_HASHED_BYTES = 256_000n;

/** Reads no more of a folder than is wanted, however many entries it has. */
function firstEntries(folder: string, most: number): string[] {
  const paths: string[] = [];
  const entries = opendirSync(folder);
  try {
    while (paths.length < most) {
      const entry = entries.readSync();
      if (!entry) break;
      paths.push(join(folder, entry.name));
    }
  } finally {
    entries.closeSync();
  }
  return paths.sort();
}

/**
 * A text that changes when the file's content, kind or existence does. For a folder it covers the MOST_STAMPED entries
 * nearest the top, and follows no links. It never throws.
 */
export function stampOf(realPath: string): string {
  const hash = createHash("sha256");
  // The list grows as it is read, which walks a folder level by level.
  const paths = [realPath];
  for (const path of paths) {
    hash.update(`\0${path}\0`);
    try {
      const stats = lstatSync(path, { bigint: true });
      hash.update([stats.mode, stats.ino, stats.size, stats.mtimeNs, stats.ctimeNs].join());
      const room = MOST_STAMPED + 1 - paths.length;
      if (stats.isDirectory() && room > 0) paths.push(...firstEntries(path, room));
      // Some file systems keep coarse times, which miss a quick rewrite of the same length.
      if (path === realPath && stats.isFile() && stats.size > 0n && stats.size <= MOST_HASHED_BYTES)
        hash.update(readFileSync(path));
    } catch (error) {
      hash.update((error as NodeJS.ErrnoException).code ?? "unreadable");
    }
  }
  return hash.digest("hex");
}
