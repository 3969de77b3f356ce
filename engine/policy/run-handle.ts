import type { Halt } from "../core/halt.ts";
import type { WorkingClock } from "./budget/working-clock.ts";
import type { PolicyEvent } from "./events.ts";

/** All that policy is handed of a live run and its record. */
export interface RunHandle {
  readonly id: string;
  /** Aborts when the run is killed or may not go on. */
  readonly signal: AbortSignal;
  readonly clock: WorkingClock;
  /** Set for an item of a batch. */
  readonly item?: { batch_item: number; label: string };
  /** Waits for a person, off the clock. An item gives up its place meanwhile, unless it `keepsPlace`. */
  whileAsking<T>(wait: () => Promise<T>, keepsPlace: boolean): Promise<T>;
  /** A number that joins the events of one model turn, code step, tool call or request. */
  newItem(): number;
  /** Ends the work at once: a run's, or that of one item. */
  halt(why: Halt): void;
  /** Queues an event, in order. */
  record(nodeId: string | null, body: PolicyEvent, item?: number | null): void;
  /** Resolves once everything recorded so far is on disk. */
  written(): Promise<void>;
  /** Brings the recorded figures up to date, for a person who is about to look at them. */
  showFigures(): Promise<void>;
  /** As `written`, and then reads the kill switch, and throws if the run may not go on. */
  flush(): Promise<void>;
}

export interface TaskName {
  node_id: string;
  goal: string;
}
