import { answerJson } from "../goal/checks.ts";
import { pathTo } from "../goal/subtree.ts";
import type { EventBody, Metric } from "../ledger/events.ts";
import { type Basis, NO_USAGE, type Usage } from "../policy/gauge.ts";

const OWN_METRICS = ["steps", "tool_calls", "refused_steps", "failed_steps", "cost_usd"] as const;
const MOST_REPORTED_METRICS = 200;
const TRUST: Basis[] = ["measured", "reported", "estimated", "unknown"];

export const isOwnMetric = (name: string): boolean => OWN_METRICS.some((own) => own === name);

/** `a` with `b` added or, with `sign` -1, taken away. An unknown cost stays unknown. */
export function combine(a: Usage, b: Partial<Usage>, sign: 1 | -1 = 1): Usage {
  const sum = (key: Exclude<keyof Usage, "tokens_basis">): number => Math.max(0, (a[key] ?? 0) + sign * (b[key] ?? 0));
  const basis = b.tokens_basis ?? "measured";
  return {
    steps: sum("steps"),
    tool_calls: sum("tool_calls"),
    refused_steps: sum("refused_steps"),
    failed_steps: sum("failed_steps"),
    tokens: sum("tokens"),
    tokens_basis: TRUST.indexOf(basis) > TRUST.indexOf(a.tokens_basis) ? basis : a.tokens_basis,
    cost_usd: a.cost_usd === null || b.cost_usd === null ? null : sum("cost_usd"),
    disk_bytes: sum("disk_bytes"),
    elapsed_s: sum("elapsed_s"),
  };
}

/** What one event adds to a run's usage. */
export function usageIn(event: EventBody): Partial<Usage> | null {
  switch (event.kind) {
    case "model_called":
      return { steps: 1 };
    case "model_replied":
    case "model_failed": {
      const { input_tokens, output_tokens, basis, cost_usd } = event.spend;
      return { tokens: input_tokens + output_tokens, tokens_basis: basis, cost_usd };
    }
    case "reply_unread":
      return { failed_steps: 1 };
    case "code_finished":
      if (event.result.status === "ok") return null;
      return event.result.status === "refused" ? { refused_steps: 1 } : { failed_steps: 1 };
    case "tool_started":
      return { tool_calls: 1 };
    case "tool_finished":
      if (event.status === "ok" || event.status === "cancelled") return { disk_bytes: event.bytes_written };
      return event.status === "refused" || event.status === "rejected" ? { refused_steps: 1 } : { failed_steps: 1 };
    default:
      return null;
  }
}

/** A run's usage, charged to the node that spent it and to every node above. */
export class Meter {
  readonly #subtrees = new Map<string, Usage>();
  readonly #reported = new Map<string, number>();

  charge(nodeId: string, usage: Partial<Usage>): void {
    for (const id of pathTo(nodeId)) this.#subtrees.set(id, combine(this.under(id), usage));
  }

  under(nodeId: string): Usage {
    return this.#subtrees.get(nodeId) ?? NO_USAGE;
  }

  /** Takes the numeric fields of a JSON answer as reported metrics. The latest value wins. */
  readAnswer(answer: string): void {
    const fields = answerJson(answer);
    if (typeof fields !== "object" || fields === null || Array.isArray(fields)) return;
    for (const [name, value] of Object.entries(fields)) {
      if (!Number.isFinite(value) || isOwnMetric(name)) continue;
      this.#reported.delete(name);
      this.#reported.set(name, value);
    }
  }

  /** The engine's own figures, which no answer can shadow even while one of them is unknown, then reported ones. */
  metrics(usage: Usage): Record<string, number> {
    const own = OWN_METRICS.flatMap((name) => (usage[name] === null ? [] : [[name, usage[name]] as const]));
    return Object.fromEntries([...this.#reported, ...own]);
  }

  /** For the record, which repeats them before every action and so keeps only the latest reported ones. */
  shownMetrics(usage: Usage): Metric[] {
    return Object.entries(this.metrics(usage))
      .slice(-MOST_REPORTED_METRICS)
      .map(([name, value]) => ({ name, value, basis: isOwnMetric(name) ? "measured" : "reported" }));
  }
}
