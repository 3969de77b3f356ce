import { forgetReported, reportSlice } from "../reports/report-index.ts";
import { forgetText, mergeText, textSlice } from "../search/text-index.ts";
import type { Db } from "./database.ts";
import { type Progress, progressOf } from "./slices.ts";

export type IndexPart = "reports" | "text";

export interface IndexStep extends Progress {
  worked: boolean;
  /** How long it had the write lock, or waited for it. */
  locked_ms: number;
}

function step(db: Db, work: () => boolean): IndexStep {
  db.requireInPlace();
  const began = performance.now();
  const worked = db.transaction("IMMEDIATE", work);
  return { ...progressOf(db), worked, locked_ms: performance.now() - began };
}

export function indexSlice(db: Db, part: IndexPart): IndexStep {
  const { before, slice } = db.transaction("DEFERRED", () => {
    const before = progressOf(db);
    const behind = before[part] < before.head;
    return { before, slice: behind && (part === "text" ? textSlice : reportSlice)(db, before[part]) };
  });
  if (!slice) return { ...before, worked: false, locked_ms: 0 };
  return step(db, () => {
    const now = progressOf(db);
    // Another process has done this slice, or has deleted a run that may be in it.
    if (now[part] !== before[part] || now.deletions !== before.deletions) return true;
    slice.write();
    db.run(`UPDATE index_progress SET ${part} = ?`, slice.last);
    return true;
  });
}

/** Keeps the text index quick to search, and clears away what deleted runs left in it. */
export function tidyIndex(db: Db): IndexStep {
  return step(db, () => {
    // A merge that is under way may have copied a deleted row already, so it ends before the whole one begins.
    if (mergeText(db, false)) return true;
    return db.run("UPDATE index_progress SET purged = deletions WHERE purged < deletions") > 0 && mergeText(db, true);
  });
}

/** In the transaction that deletes a run, while its events are still there. */
export function forgetRun(db: Db, runId: string): void {
  forgetText(db, runId);
  forgetReported(db, runId);
  db.run("UPDATE index_progress SET deletions = deletions + 1");
}
