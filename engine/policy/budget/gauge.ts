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
  /** The models whose calls in its window have no price, which is why `spent` is unknown. */
  unpriced?: string[];
  /** Whether the run's own calls are charged at a list price. */
  list_price?: true;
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
  /** Whether any of the cost is at a list price. */
  list_price?: true;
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

/** Added to a usage, it makes the tokens and the cost unknown. */
export const UNKNOWN_SPEND: Partial<Usage> = { tokens_basis: "unknown", cost_usd: null };

const TRUST: Basis[] = ["measured", "reported", "estimated", "unknown"];

/** `a` with `b` added. An unknown cost stays unknown. */
export function combine(a: Usage, b: Partial<Usage>): Usage {
  const sum = (key: Exclude<keyof Usage, "tokens_basis" | "list_price">): number => (a[key] ?? 0) + (b[key] ?? 0);
  const basis = b.tokens_basis ?? "measured";
  return {
    steps: sum("steps"),
    tool_calls: sum("tool_calls"),
    refused_steps: sum("refused_steps"),
    failed_steps: sum("failed_steps"),
    tokens: sum("tokens"),
    tokens_basis: TRUST.indexOf(basis) > TRUST.indexOf(a.tokens_basis) ? basis : a.tokens_basis,
    cost_usd: a.cost_usd === null || b.cost_usd === null ? null : sum("cost_usd"),
    ...((a.list_price || b.list_price) && { list_price: true }),
    disk_bytes: sum("disk_bytes"),
    elapsed_s: sum("elapsed_s"),
  };
}
