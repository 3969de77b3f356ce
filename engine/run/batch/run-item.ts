import { refusalOf } from "../../core/halt.ts";
import type { Thread } from "../../core/threads/thread.ts";
import type { EventKind, EventOf, RunEvent } from "../../ledger/events.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type { BatchPlace } from "../../ledger/store/batches.ts";
import type { EarlierAnswer } from "../../plan/briefing.ts";
import type { ItemList } from "../../plan/items/list.ts";
import type { Batch } from "../../plan/leaves.ts";
import { type Conclusion, concludeFromRefusal } from "../conclusion.ts";
import { fingerprintOf } from "../continuing/continuation.ts";
import { callWords } from "../continuing/earlier.ts";
import { canResume, PAST_KINDS, pastOf } from "../continuing/past.ts";
import { runLeaf } from "../leaf/run-leaf.ts";
import type { Walk } from "../walk.ts";
import { withItem } from "./given.ts";
import type { ItemLane } from "./item-lane.ts";
import type { Pace } from "./pace.ts";

const ENDS: readonly EventKind[] = ["tool_finished", "call_settled"];
const SETTLED = "Its result was lost, and a person has confirmed that it happened.";

export type Item = Awaited<ReturnType<ItemList["take"]>>;
export type ItemEnd = Pick<EventOf<"item_finished">, "state" | "code" | "message" | "suggested_action">;

export interface BatchRun {
  walk: Walk;
  batch: Batch;
  items: Thread<ItemList>;
  pace: Pace;
  /** The answers of the tasks before the batch. */
  earlier: readonly EarlierAnswer[];
}

/** What earlier runs had of an item: whether one in this run's chain began it, and where others did. */
export interface ItemHistory {
  begun: boolean;
  elsewhere: readonly BatchPlace[];
}

/** What each of these runs recorded of an item. */
export function earlierEvents(ledger: Ledger, places: readonly BatchPlace[], name: string): Promise<RunEvent[][]> {
  return Promise.all(places.map(({ run_id, node_id }) => ledger.itemEvents({ run_id, node_id }, name, PAST_KINDS)));
}

/** The outward calls that these runs started and that may have happened, with how each ended. */
function earlierCalls(runs: RunEvent[][]) {
  return runs.flatMap((events) =>
    events.flatMap((started) => {
      if (started.kind !== "tool_started" || !started.outward) return [];
      const last = events.findLast(({ kind, item }) => item === started.item && ENDS.includes(kind));
      const made = { call: started.call, started };
      if (last?.kind === "call_settled") return last.happened ? { ...made, happened: true, told: SETTLED } : [];
      const { status = "unknown", told = "" } = last?.kind === "tool_finished" ? last : {};
      return status === "ok" || status === "unknown" ? { ...made, happened: status === "ok" || null, told } : [];
    }),
  );
}

async function work(batchRun: BatchRun, lane: ItemLane, item: Item, history: ItemHistory): Promise<Conclusion> {
  const { walk, batch, pace } = batchRun;
  const read = (places: readonly BatchPlace[]): Promise<RunEvent[][]> => earlierEvents(lane.ledger, places, item.name);
  const runs = history.begun ? await read(walk.continuation.batchesAt(batch.whole.node_id)) : [];
  const before = earlierCalls([...(await read(history.elsewhere)), ...runs]);
  const eventsAt = (nodeId: string): RunEvent[] => runs.flat().filter(({ node_id }) => node_id === nodeId);
  const pasts = batch.leaves.map(({ node_id }) => pastOf(eventsAt(node_id)));
  const parkedAt = pasts.findIndex((past) => past?.parked);
  let fingerprint = item.digest;
  lane.completed = before.filter(({ happened }) => happened);
  const recalled = { calls: before.map(({ call, happened }) => callWords(call, happened)), rejected: null, notes: [] };
  const model = pace.paced(walk.model, lane.clock);
  const earlier = [...batchRun.earlier];
  let conclusion = concludeFromRefusal(refusalOf("The batch has no task."));
  for (const [index, leaf] of batch.leaves.entries()) {
    lane.signal.throwIfAborted();
    fingerprint = fingerprintOf(leaf, walk.files, { fingerprint, output: earlier.at(-1)?.output ?? "" });
    const past = pasts[index] ?? undefined;
    // A parked item keeps the answers of the tasks before the one that waited.
    if (index < parkedAt && past?.fingerprint === fingerprint && past.draft !== null) {
      lane.meter.carry(leaf.node_id, past.usage);
      earlier.push({ goal: leaf.goal, output: past.draft });
      continue;
    }
    const resumes = past && canResume(past, fingerprint, walk.files.workspaceRoot(leaf));
    if (resumes) {
      lane.meter.carry(leaf.node_id, past.usage);
      const events = eventsAt(leaf.node_id);
      const attempt = events.slice(
        events.findLastIndex((event) => event.kind === "item_task_started" && !event.resumes),
      );
      lane.recall(attempt);
      // The model has these calls' results. If it makes one again, it means to, and a person is asked.
      const known = new Set(before.filter(({ started }) => attempt.includes(started)).map(({ call }) => call));
      lane.completed = lane.completed.filter(({ call }) => !known.has(call));
    }
    const files = await withItem(walk.files, leaf, item, lane.signal);
    conclusion = await runLeaf({ ...walk, run: lane, model, files }, leaf, earlier, fingerprint, {
      ...recalled,
      ...(resumes && { past }),
    });
    if (conclusion.status !== "draft" || lane.trouble !== null) break;
    earlier.push({ goal: leaf.goal, output: conclusion.output });
  }
  return conclusion;
}

function endOf({ status, code, message, suggested_action }: Conclusion, lane: ItemLane, cutShort: boolean): ItemEnd {
  const why = { code, message, suggested_action };
  if (code === "G6_E_PARKED" && lane.parked) return { ...why, state: "parked" };
  if (status !== "draft") return { ...why, state: cutShort ? "unfinished" : "failed" };
  if (lane.trouble === null) return { ...why, state: "done" };
  return {
    state: "failed",
    code: "G6_E_ITEM_CALL_FAILED",
    message: lane.trouble,
    suggested_action: "Continue the run to try it again.",
  };
}

/** Takes one item through the batch's tasks. It never rejects: every way of ending is recorded and returned. */
export async function runItem(batchRun: BatchRun, lane: ItemLane, item: Item, history: ItemHistory): Promise<ItemEnd> {
  const { node_id } = batchRun.batch.whole;
  const { label } = item;
  lane.record(node_id, { kind: "item_started", label });
  const conclusion = await work(batchRun, lane, item, history).catch((error: unknown) =>
    concludeFromRefusal(refusalOf(lane.signal.reason ?? error)),
  );
  const end = endOf(conclusion, lane, batchRun.walk.run.signal.aborted);
  lane.record(node_id, { kind: "item_finished", label, ...end, output: conclusion.output, usage: lane.meter.own });
  return end;
}
