// Apart from stop-file.ts, which the hook reads before every call and which therefore loads no library.
import { mkdirSync, writeFileSync } from "node:fs";
import { renameSync } from "../../core/rename.ts";
import { readStopFile, stopFile } from "./stop-file.ts";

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
