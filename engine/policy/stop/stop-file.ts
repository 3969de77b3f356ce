import { mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const stopFile = (home: string): string => join(home, "STOP");

/** The reason in the data folder's STOP file, or null when there is none. A file that cannot be read is a stop. */
export function readStopFile(home: string): string | null {
  try {
    const stats = statSync(stopFile(home), { throwIfNoEntry: false });
    if (!stats) return null;
    const firstLine = stats.isFile() ? readFileSync(stopFile(home), "utf8").split("\n", 1)[0] : "";
    return firstLine?.trim().slice(0, 500) || "there is a STOP file in the data folder";
  } catch {
    return "the STOP file in the data folder cannot be read";
  }
}

export function writeStopFile(home: string, reason: string): void {
  mkdirSync(home, { recursive: true, mode: 0o700 });
  if (readStopFile(home) !== null) return;
  // Renamed into place, so that no process finds the file before the reason is in it.
  const draft = `${stopFile(home)}.${process.pid}.tmp`;
  try {
    writeFileSync(draft, `${reason}\n`);
  } finally {
    // On a full disk the draft is empty, and still stops everything.
    renameSync(draft, stopFile(home));
  }
}

export function removeStopFile(home: string): void {
  rmSync(stopFile(home), { force: true });
}
