import { refusalOf } from "../../core/halt.ts";
import type { Thread } from "../../core/threads/thread.ts";
import type { EventOf, RunEvent } from "../../ledger/events.ts";
import type { EarlierAnswer } from "../../plan/briefing.ts";
import type { ItemList } from "../../plan/items/list.ts";
import type { Batch } from "../../plan/leaves.ts";
import { type Conclusion, concludeFromRefusal } from "../conclusion.ts";
import { fingerprintOf } from "../continuation.ts";
import { callWords } from "../earlier.ts";
import { canResume, PAST_KINDS, pastOf } from "../past.ts";
import { runLeaf } from "../run-leaf.ts";
import type { Walk } from "../walk.ts";
import { withItem } from "./given.ts";
import type { ItemLane } from "./item-lane.ts";
import type { Pace } from "./pace.ts";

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

/** What each earlier run recorded of this item. */
export function earlierEvents({ walk, batch }: Pick<BatchRun, "walk" | "batch">, name: string): Promise<RunEvent[][]> {
  const places = walk.continuation.batchesAt(batch.whole.node_id);
  return Promise.all(
    places.map(({ run_id, node_id }) => walk.run.ledger.itemEvents({ run_id, node_id }, name, PAST_KINDS)),
  );
}

/** The calls that earlier runs started for this item, with how each ended. */
function earlierCalls(runs: RunEvent[][]) {
  const endOf = (events: RunEvent[], item: number | null): EventOf<"tool_finished"> | undefined =>
    events.find((event): event is EventOf<"tool_finished"> => event.kind === "tool_finished" && event.item === item);
  return runs.flatMap((events) =>
    events.flatMap((event) => {
      if (event.kind !== "tool_started" || !event.outward) return [];
      const { status = "unknown", told = "" } = endOf(events, event.item) ?? {};
      return status === "ok" || status === "unknown"
        ? { call: event.call, happened: status === "ok" || null, told }
        : [];
    }),
  );
}

async function work(batchRun: BatchRun, lane: ItemLane, item: Item, wasBegun: boolean): Promise<Conclusion> {
  const { walk, batch, pace } = batchRun;
  const runs = wasBegun ? await earlierEvents(batchRun, item.name) : [];
  const before = earlierCalls(runs);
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
      lane.recall(eventsAt(leaf.node_id));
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
export async function runItem(batchRun: BatchRun, lane: ItemLane, item: Item, wasBegun: boolean): Promise<ItemEnd> {
  const { node_id } = batchRun.batch.whole;
  const { label } = item;
  lane.record(node_id, { kind: "item_started", label });
  const conclusion = await work(batchRun, lane, item, wasBegun).catch((error: unknown) =>
    concludeFromRefusal(refusalOf(lane.signal.reason ?? error)),
  );
  const end = endOf(conclusion, lane, batchRun.walk.run.signal.aborted);
  lane.record(node_id, { kind: "item_finished", label, ...end, output: conclusion.output, usage: lane.meter.own });
  return end;
}
