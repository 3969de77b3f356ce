import type { Refusal } from "../../core/halt.ts";
import type { ListedItem } from "../../plan/items/for-each.ts";
import type { Usage } from "../../policy/budget/gauge.ts";
import type { EventBody } from "../events.ts";

/** `waiting` is for a person. `unfinished` was cut short by the end of its run, and `parked` while it waited. */
export const ITEM_STATES = [
  "queued",
  "running",
  "waiting",
  "done",
  "failed",
  "skipped",
  "parked",
  "unfinished",
] as const;
export type ItemState = (typeof ITEM_STATES)[number];

/** Every event of an item has its `batch_item`, a number that counts through the run from 0. */
export type BatchEvent =
  | { kind: "batch_started"; count: number; parallel: number; source: string }
  /** `key` stands for the item in every run of the plan. `kept` is its answer in a run that this one continues. */
  | { kind: "items_listed"; from: number; items: (ListedItem & { key: string; kept?: KeptAnswer })[] }
  /** Another run has finished these, or holds them. */
  | { kind: "items_skipped"; batch_items: number[] }
  | { kind: "item_started"; label: string }
  | ({
      kind: "item_finished";
      label: string;
      state: Extract<ItemState, "done" | "failed" | "parked" | "unfinished">;
      output: string;
      usage: Usage;
    } & Refusal);

export interface KeptAnswer {
  run_id: string;
  output: string;
  /** It had failed, and this run leaves it so. */
  failure?: { code: string; message: string };
}

/** A row of a batch's table. */
export interface BatchItem {
  batch_item: number;
  node_id: string;
  label: string;
  state: ItemState;
  output: string;
  /** What went wrong, if anything did. */
  code: string;
  message: string;
  tokens: number;
  cost_usd: number | null;
  kept_from: string | null;
}

/** How far a run's latest batch has come. `done` counts kept answers too. */
export interface BatchProgress {
  node_id: string;
  total: number;
  done: number;
  failed: number;
  skipped: number;
  /** Requests that are open or parked. */
  waiting: number;
}

/** Folds one event in, in place. */
export function advanceBatch(progress: BatchProgress, event: EventBody): void {
  if (event.kind === "items_listed") {
    for (const { kept } of event.items) if (kept) progress[kept.failure ? "failed" : "done"] += 1;
  } else if (event.kind === "request_opened") progress.waiting += 1;
  else if (event.kind === "request_closed" && event.resolution.outcome !== "parked") progress.waiting -= 1;
  else if (event.kind === "run_finished" && event.code !== "G6_E_PARKED") progress.waiting = 0;
  else if (event.kind === "items_skipped") progress.skipped += event.batch_items.length;
  else if (event.kind === "item_finished" && (event.state === "done" || event.state === "failed"))
    progress[event.state] += 1;
}

/** Such as "31 of 40, 1 failed, 2 need you". */
export function progressWords({ total, done, failed, skipped, waiting }: BatchProgress): string {
  const figure = (count: number): string => count.toLocaleString("en-US");
  return [
    `${figure(done)} of ${figure(total - skipped)}`,
    failed > 0 && `${figure(failed)} failed`,
    waiting > 0 && `${figure(waiting)} ${waiting === 1 ? "needs" : "need"} you`,
    skipped > 0 && `${figure(skipped)} skipped`,
  ]
    .filter(Boolean)
    .join(", ");
}
