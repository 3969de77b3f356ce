import type { ModelInfo } from "../agent/models/types.ts";
import type { FrozenPlan } from "../ledger/events.ts";
import type { KillReceipt } from "../policy/requests.ts";

export interface Finding {
  /** `stops`: the run will end here. `warns`: it may. `notes`: worth knowing. */
  severity: "stops" | "warns" | "notes";
  node_id: string | null;
  code: string;
  message: string;
  suggested_action: string;
}

export interface Preflight {
  /** Gravest first. Like findings on many leaves are given once, with their count. */
  findings: Finding[];
  /** Approvals that the run is sure to ask for: breakpoints, and access outside the plan's folder. */
  approvals: number;
  /** Tools whose calls may each be held as well. */
  held_tools: string[];
  leaves: number;
}

/** What a person sees before starting a run. No model was asked and no code run to make it. */
export interface PlanPreview {
  title: string;
  plan: FrozenPlan;
  model: ModelInfo | null;
  can_start: boolean;
  preflight: Preflight;
}

export interface StopState {
  engaged: boolean;
  reason: string;
  at: number | null;
  /** Only a process that was already stopped when it started can be re-armed. */
  can_rearm: boolean;
  /** One for each run that this process's stop has ended so far. */
  receipts: (KillReceipt & { run_id: string; title: string })[];
}

/** Model text or printed output that is still arriving for the log row with this `item`. */
export interface StreamChunk {
  run_id: string;
  item: number;
  text: string;
}

export const REARM_PHRASE = "re-arm";
