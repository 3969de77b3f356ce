import { type ChangeHost, lastUndo, readRecord } from "../../../engine/run/changes/record.ts";
import { snapshotThread } from "../../../engine/run/changes/thread.ts";
import { undo } from "../../../engine/run/changes/undo.ts";
import type { CallContext, Calls } from "./context.ts";

/** More would stall this thread on their way to the page. */
const MOST_LISTED = 5000;

export function changeCalls({ engine, person }: CallContext) {
  const thread = snapshotThread(engine.home);
  const host = (): ChangeHost => ({ ledger: engine.ledger, thread, limits: engine.settings.read().settings.snapshots });
  return {
    async listChanges({ run_id, step }) {
      const record = await readRecord(host(), run_id);
      if (record.spans.length === 0) return { files: [], total: 0, last_undo: null };
      const listed = await thread.method("list")(record, { grouped: true, step, most: MOST_LISTED });
      return { ...listed, last_undo: lastUndo(record)?.undo_id ?? null };
    },
    fileChange: async ({ run_id, folder, path, step }) =>
      thread.method("content")(await readRecord(host(), run_id), folder, path, step),
    undoChanges: ({ run_id, what }) => undo({ ...host(), home: engine.home }, run_id, what, person),
  } satisfies Partial<Calls>;
}
