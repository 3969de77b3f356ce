import { randomBytes } from "node:crypto";
import { Halt } from "../../core/halt.ts";
import type { EventBody } from "../../ledger/events.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type { Person } from "../../policy/approvals/requests.ts";
import type { SnapshotLimits } from "../../workspace/snapshots/take.ts";
import type { Selection, UndoResult } from "../../workspace/snapshots/types.ts";
import type { Lane } from "../lane.ts";
import { type ChangeHost, chainOf, lastUndo, otherWriter, readRecord } from "./record.ts";
import { withSnapshots } from "./thread.ts";

const MOST_FAILED = 1000;

/** `redo` takes the latest undo back. Given as an id, only if that is still the latest. */
export type UndoRequest = Selection | { redo: true | string };

export interface UndoPlace {
  ledger: Ledger;
  home: string;
  limits: SnapshotLimits;
}

const stillGoing = (which: string): Halt =>
  new Halt("G6_E_UNDO_REFUSED", `${which} is still going, so nothing was undone.`, "Wait for it to end, or kill it.");

async function undoWith(
  host: ChangeHost,
  runId: string,
  request: UndoRequest,
  person: Person,
  live?: Lane,
): Promise<UndoResult> {
  const { ledger, thread, limits } = host;
  await thread.method("lockUndo")();
  await ledger.recover();
  const chain = await chainOf(ledger, runId);
  const run = chain.at(-1);
  if (!run) throw new Halt("G6_E_RUN_UNKNOWN", `There is no run ${runId}.`);
  if (run.finished_at === null && !live) throw stillGoing("That run");
  for (let next = run.continued_by; next; ) {
    const [later] = await ledger.findRuns(next);
    if (later?.finished_at === null) throw stillGoing("The run that continues it");
    next = later?.continued_by ?? null;
  }
  const record = await readRecord(host, runId);
  for (const folder of new Set(record.spans.map((span) => span.folder))) {
    const other = await otherWriter(host, runId, folder);
    if (other) throw stillGoing(`The run ${other.run_id.slice(0, 8)}, which writes the same workspace,`);
  }

  const redo = "redo" in request ? lastUndo(record) : undefined;
  const what = "redo" in request ? redo && [true, redo.undo_id].includes(request.redo) && { redo } : request;
  if (!what) return { restored: [], conflicts: [], reasons: [] };
  const ids = chain.map(({ run_id }) => run_id);
  const { undoTrees: trees, steps } = await thread.method("plan")(ids, record, what, limits);

  // Each run of the chain has it on record, since a later one can be deleted. An undo that moves nothing is left out.
  const enter = async (body: (id: string) => EventBody): Promise<void> => {
    if (trees.length === 0 && !redo) return;
    const ended = ids.filter((id) => id !== live?.id);
    await ledger.append(ended.map((id) => ({ ...body(id), run_id: id, node_id: null, item: null, at: Date.now() })));
    live?.record(null, body(runId));
    await live?.written();
  };
  const shared = { undo_id: randomBytes(8).toString("hex"), redoes: redo?.undo_id ?? null, ...person };
  const nodesOf = (id: string): string[] => [
    ...new Set(steps.flatMap((step) => (step.run_id === id ? step.node_id : []))),
  ];
  await enter((id) => ({ kind: "undo_started", ...shared, trees, node_ids: nodesOf(id) }));
  const { failed, ...result } = await thread.method("apply")(runId);
  await enter(() => ({
    kind: "undo_finished",
    ...shared,
    restored: result.restored.length,
    conflicts: result.conflicts.length,
    failed: failed.slice(0, MOST_FAILED),
  }));
  return result;
}

/** Undoes changes of a run that has ended, and of those that it continues. */
export function undo(
  { home, ...place }: UndoPlace,
  runId: string,
  request: UndoRequest,
  person: Person,
): Promise<UndoResult> {
  return withSnapshots(home, (thread) => undoWith({ ...place, thread }, runId, request, person));
}

/** For a live run to undo its own changes, while it waits for a person and no call of its is at work. */
export async function undoOwnChanges(run: Lane, person: Person, selection: Selection = {}): Promise<UndoResult> {
  await run.written();
  const place = { ledger: run.ledger, limits: run.settings.snapshots };
  return withSnapshots(run.dataFolder, (thread) => undoWith({ ...place, thread }, run.id, selection, person, run));
}
