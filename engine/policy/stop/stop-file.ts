import { readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";

export const stopFile = (home: string): string => join(home, "STOP");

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

export function removeStopFile(home: string): void {
  rmSync(stopFile(home), { force: true });
}
