import type { KillReceipt, Person } from "../approvals/requests.ts";

/** The latest stop in the ledger, and the re-arming that followed it. */
export interface StopRecord {
  /** Greater for each later stop. */
  seq: number;
  reason: string;
  at: number;
  rearmed: ({ at: number } & Person) | null;
}

export interface StopState {
  /** Whether this process starts nothing. */
  engaged: boolean;
  /** Whether no process on the data folder does. Otherwise the kill switch still has something to stop. */
  standing: boolean;
  reason: string;
  at: number | null;
  /** Only a process that was already stopped when it started can be re-armed. */
  can_rearm: boolean;
  /** Set when the data folder was re-armed elsewhere, which lifts nothing in this process. */
  rearmed: StopRecord["rearmed"];
}

/** What the latest stop did, in every process. */
export interface StopReceipt {
  runs: (KillReceipt & { run_id: string; title: string })[];
  /** Runs that began before it, whose process has not yet recorded their end. */
  unanswered: { run_id: string; title: string }[];
}

export const REARM_PHRASE = "re-arm";
