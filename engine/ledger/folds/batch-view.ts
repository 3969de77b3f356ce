import { plural } from "../../core/plural.ts";
import { isWithin } from "../../goal/subtree.ts";
import type { Gauge } from "../../policy/budget/gauge.ts";
import { type BatchProgress, type ItemState, progressWords } from "./batch.ts";
import type { Tone } from "./describe.ts";
import type { RunView } from "./run-view.ts";

export const ITEM_LOOKS: Record<ItemState, { tone: Tone; words: string }> = {
  queued: { tone: "neutral", words: "Not started" },
  running: { tone: "busy", words: "Running" },
  waiting: { tone: "waiting", words: "Needs you" },
  done: { tone: "ok", words: "Done" },
  failed: { tone: "failed", words: "Failed" },
  skipped: { tone: "neutral", words: "Skipped" },
  parked: { tone: "waiting", words: "Parked" },
  unfinished: { tone: "refused", words: "Cut short" },
};

/** The nodes whose batch has begun, in order. */
export function batchesOf({ nodes }: Pick<RunView, "nodes">): string[] {
  return Object.keys(nodes).filter((id) => nodes[id]?.batch);
}

/** The batch that is the run's work now, or was its last. */
export function currentBatch({ nodes, current_node }: RunView): string | null {
  return current_node !== null && nodes[current_node]?.batch ? current_node : null;
}

/** A summary follows only the latest batch. An earlier one is complete, or the run would have ended there. */
export function batchWords({ nodes }: RunView, nodeId: string, latest: BatchProgress | undefined): string {
  const batch = nodes[nodeId]?.batch;
  return !batch ? "" : latest?.node_id === nodeId ? progressWords(latest) : plural(batch.count, "item");
}

/** The latest reading's gauges. Of an item's reading, only the ceilings that all items share. */
export function gaugesOf({ controls, current_node }: RunView): readonly Gauge[] {
  if (controls?.batch_item === undefined) return controls?.gauges ?? [];
  return controls.gauges.filter(({ name, declared_by }) =>
    declared_by === "policy" ? name.includes("_per_") : isWithin(current_node ?? "root", declared_by),
  );
}
