/** Where a figure came from: our own count or the provider's, an outside agent's word, or a deliberately high guess. */
export type Basis = "measured" | "reported" | "estimated" | "unknown";

/** One ceiling and how much of it is used. */
export interface Gauge {
  /** The key that sets the ceiling, such as `max_tokens_per_hour`. Unique together with `declared_by`. */
  name: string;
  label: string;
  unit: "tokens" | "seconds" | "bytes" | "usd" | "count";
  /** A node's id, `agent` for the leaf's AgentSpec, or `policy` for the person's settings. */
  declared_by: string;
  limit: number;
  /** Null when unknown. */
  spent: number | null;
  /** Set aside for model calls that are under way. */
  reserved: number;
  basis: Basis;
}

export const WARNING_FRACTION = 0.8;

export interface Usage {
  steps: number;
  tool_calls: number;
  refused_steps: number;
  failed_steps: number;
  tokens: number;
  tokens_basis: Basis;
  /** Null when a price is unknown. */
  cost_usd: number | null;
  disk_bytes: number;
  /** Working time: waiting for a person costs nothing. */
  elapsed_s: number;
}

export const NO_USAGE: Usage = {
  steps: 0,
  tool_calls: 0,
  refused_steps: 0,
  failed_steps: 0,
  tokens: 0,
  tokens_basis: "measured",
  cost_usd: 0,
  disk_bytes: 0,
  elapsed_s: 0,
};
