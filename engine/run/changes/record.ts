import { existsSync } from "node:fs";
import type { EventBody, EventOf } from "../../ledger/events.ts";
import type { Ledger, RunSummary } from "../../ledger/ledger.ts";
import type { Person } from "../../policy/approvals/requests.ts";
import { snapshotFolder } from "../../workspace/snapshots/place.ts";
import type { SnapshotLimits } from "../../workspace/snapshots/take.ts";
import type { ChangeRecord, Span, Undo } from "../../workspace/snapshots/types.ts";
import type { Outcome } from "./snapshots.ts";
import { type SnapshotThread, withSnapshots } from "./thread.ts";

const MOST_NAMED = 5;

/** What reading changes, and undoing them, work with. */
export interface ChangeHost {
  ledger: Ledger;
  thread: SnapshotThread;
  limits: SnapshotLimits;
}

export function filesChanged({ after, paths, bulk, cut_at }: Outcome, disk_bytes: number): EventBody {
  const named = paths.slice(0, MOST_NAMED).map((path) => path.toWellFormed());
  return { kind: "files_changed", after, files: paths.length, bulk, named, disk_bytes, cut_at };
}

/** A run, after those that it continues. */
export async function chainOf(ledger: Ledger, runId: string): Promise<RunSummary[]> {
  const [run] = await ledger.findRuns(runId);
  if (run?.run_id !== runId) return [];
  return [...(run.continues ? await chainOf(ledger, run.continues) : []), run];
}

/** Records what a call had changed when its process died. */
async function closeSpan({ ledger, thread, limits }: ChangeHost, opened: EventOf<"snapshot_taken">): Promise<Outcome> {
  const { run_id, node_id, item, folder, only, tree } = opened;
  const outcome = await thread.method("after")(run_id, { folder, only, limits }, tree, true);
  await ledger.append([{ ...filesChanged(outcome, 0), run_id, node_id, item, at: Date.now() }]);
  return outcome;
}

/** The changes of a run and of those that it continues. A call that is still at work is left out. */
export async function readRecord(host: ChangeHost, runId: string): Promise<ChangeRecord> {
  const spans: Span[] = [];
  const undos = new Map<string, Undo>();
  for (const { run_id, finished_at } of await chainOf(host.ledger, runId)) {
    const { events, rows } = await host.ledger.changeEvents(run_id);
    const open = new Map<number | null, EventOf<"snapshot_taken">>();
    const close = (
      opened: EventOf<"snapshot_taken">,
      ended: Pick<Outcome, "after" | "cut_at"> & { before?: string },
    ): void => {
      const { node_id, label, folder, at_card } = opened;
      const { before = opened.tree, after, cut_at } = ended;
      const item = opened.item ?? 0;
      open.delete(item);
      const step = { run_id, node_id: node_id ?? "root", item, row: rows[item] ?? opened.seq, label };
      spans.push({ step, at: opened.at, folder, before, after, cut_at, at_card });
    };
    for (const event of events) {
      const opened = open.get(event.item);
      if (event.kind === "snapshot_taken") open.set(event.item, event);
      else if (event.kind === "files_changed" && opened) close(opened, event);
      else if (event.kind === "undo_started") {
        const { undo_id, trees, redoes, at } = event;
        undos.set(undo_id, { undo_id, trees, redoes, at, finished: false });
      } else if (event.kind === "undo_finished")
        Object.assign(undos.get(event.undo_id) ?? {}, { finished: true, failed: event.failed });
    }
    if (finished_at !== null) for (const opened of [...open.values()]) close(opened, await closeSpan(host, opened));
  }
  return { spans, undos: [...undos.values()].sort((one, other) => one.at - other.at) };
}

/** The latest undo that has not been taken back. */
export function lastUndo({ undos }: ChangeRecord): Undo | undefined {
  const redone = new Set(undos.flatMap(({ redoes, finished }) => (finished && redoes) || []));
  return undos.findLast(({ undo_id, redoes }) => redoes === null && !redone.has(undo_id));
}

/** Another run, in any process, that is still going and has written in this folder. */
export async function otherWriter(
  { ledger, thread }: ChangeHost,
  runId: string,
  folder: string,
): Promise<RunSummary | null> {
  const others = await thread.method("writers")(runId, folder);
  if (others.length > 0) await ledger.recover();
  for (const other of others) {
    const [run] = await ledger.findRuns(other);
    if (run?.finished_at === null) return run;
    await thread.method("dropWriter")(other);
  }
  return null;
}

/** Deletes runs, and then the snapshots of every run that is gone, so that a crash between the two is made good. */
export async function deleteRuns(
  ledger: Ledger,
  home: string,
  which: Parameters<Ledger["deleteRuns"]>[0],
  person: Person,
): Promise<string[]> {
  const deleted = await ledger.deleteRuns(which, person);
  if (!existsSync(snapshotFolder(home))) return deleted;
  await withSnapshots(home, async (thread) => {
    const gone: string[] = [];
    for (const runId of await thread.method("runs")())
      if ((await ledger.findRuns(runId)).length === 0) gone.push(runId);
    if (gone.length > 0) await thread.method("sweep")(gone);
  });
  return deleted;
}
