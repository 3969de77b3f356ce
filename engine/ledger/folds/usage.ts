import type { Basis, Usage } from "../../policy/gauge.ts";
import type { EventBody } from "../events.ts";

const TRUST: Basis[] = ["measured", "reported", "estimated", "unknown"];

/** `a` with `b` added. An unknown cost stays unknown. */
export function combine(a: Usage, b: Partial<Usage>): Usage {
  const sum = (key: Exclude<keyof Usage, "tokens_basis">): number => (a[key] ?? 0) + (b[key] ?? 0);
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
    case "usage_reported":
    case "model_replied":
    case "model_failed": {
      const { input_tokens, output_tokens, basis, cost_usd } = event.spend;
      return {
        tokens: input_tokens + output_tokens,
        tokens_basis: basis,
        cost_usd,
        disk_bytes: "disk_bytes" in event ? event.disk_bytes : 0,
      };
    }
    case "turn_given":
      return event.action === "llm_call" ? { steps: 1 } : { tool_calls: 1 };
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
