import { z } from "zod";
import type { Content } from "../../engine/run/changes/content.ts";
import type { ChangedFile, UndoResult } from "../../engine/workspace/snapshots/types.ts";
import { count, id, takes } from "./declare-call.ts";

const path = z.string().min(1).max(32_767);
const step = z.strictObject({ run_id: id, item: count });

export interface Changes {
  /** The first of `total`. */
  files: ChangedFile[];
  total: number;
  /** The undo that a redo would take back. */
  last_undo: string | null;
}

/** With `step`, what that call alone did. */
export const CHANGE_CALLS = {
  listChanges: takes(z.strictObject({ run_id: id, step: step.optional() })).returns<Changes>(),
  fileChange: takes(z.strictObject({ run_id: id, folder: path, path, step: step.optional() })).returns<
    Record<"before" | "after", Content | null>
  >(),
  undoChanges: takes(
    z.strictObject({
      run_id: id,
      what: z.union([
        z.strictObject({ redo: id }),
        z.strictObject({ paths: z.array(path).max(1000).optional(), since: step.optional() }),
      ]),
    }),
  ).returns<UndoResult>(),
};
