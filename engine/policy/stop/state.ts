import type { KillReceipt } from "../approvals/requests.ts";

export interface StopState {
  engaged: boolean;
  reason: string;
  at: number | null;
  /** Only a process that was already stopped when it started can be re-armed. */
  can_rearm: boolean;
  /** One for each run that this process's stop has ended so far. */
  receipts: (KillReceipt & { run_id: string; title: string })[];
}

export const REARM_PHRASE = "re-arm";
