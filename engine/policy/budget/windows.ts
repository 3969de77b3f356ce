import type { Spend } from "./spend.ts";

/** Where a model call is charged. */
export interface Charge {
  run_id: string;
  item: number;
  node_id: string;
  model: string;
  spend: Spend;
}

export interface UsageWindow {
  /** Epoch milliseconds. Calls dated in the future count too, so turning the clock back frees nothing. */
  since: number;
  /**
   * Absent: all runs. Otherwise the runs of one plan file, and in them the subtree of `node_id`. An edit may have
   * moved that subtree, so calls made under another `spec_digest` also count when `goal` is among the goals above them.
   */
  plan?: { key: string; spec_digest: string; node_id: string; goal: string };
}

export interface WindowTotal {
  spent_tokens: number;
  reserved_tokens: number;
  spent_usd: number;
  reserved_usd: number;
  /** Calls, spent or reserved, that had no price. They are not in the dollar figures. */
  unpriced: { model: string; input_tokens: number; output_tokens: number }[];
  /** Whether any spent figure is an estimate. */
  estimated: boolean;
}

/** What the budget needs of the ledger. */
export interface UsageStore {
  /**
   * Sets a charge aside and, in the same transaction, totals each window without it. `model_called` with the same
   * item then replaces the amount (or makes the reservation, if none was needed), and the reply or failure spends it.
   */
  reserve(charge: Charge, windows: readonly UsageWindow[]): Promise<WindowTotal[]>;
  /** Drops a reservation whose call was never made. */
  release(runId: string, item: number): Promise<void>;
  totals(windows: readonly UsageWindow[]): Promise<WindowTotal[]>;
  /** Ends, as interrupted, the live runs whose host process is gone, and returns their ids. */
  recover(): Promise<string[]>;
}
