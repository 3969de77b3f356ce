import { readdir, rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import type { Ledger } from "../../ledger/ledger.ts";
import { realLocation } from "../../workspace/paths.ts";

const allCopies = (home: string): string => join(realLocation(resolve(home)), "inputs");

/** Where a run's read-only copies of its inputs lie while it lasts. */
export const copiesFolder = (home: string, runId: string): string => join(allCopies(home), runId);

/** What cannot be removed now is tried again at the next start. */
export function removeCopies(home: string, runId: string): Promise<void> {
  return rm(copiesFolder(home, runId), { recursive: true, force: true }).catch(() => {});
}

/** Removes what a crash left. A run is on record before it copies anything, so those of other live processes stay. */
export async function removeLeftCopies(home: string, ledger: Ledger): Promise<void> {
  for (const runId of await readdir(allCopies(home)).catch(() => [])) {
    const [run] = await ledger.findRuns(runId);
    if (run?.finished_at !== null) await removeCopies(home, runId);
  }
}
