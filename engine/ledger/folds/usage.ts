import type { Usage } from "../../policy/budget/gauge.ts";
import type { EventBody } from "../events.ts";

/** What one event adds to a run's usage. */
export function usageIn(event: EventBody): Partial<Usage> | null {
  switch (event.kind) {
    case "model_called":
      return { steps: 1 };
    case "usage_reported":
    case "model_replied":
    case "model_failed": {
      const { input_tokens, output_tokens, basis, cost_usd, list_price } = event.spend;
      return {
        tokens: input_tokens + output_tokens,
        tokens_basis: basis,
        cost_usd,
        ...(list_price && { list_price }),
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
    case "files_changed":
      return event.disk_bytes > 0 ? { disk_bytes: event.disk_bytes } : null;
    case "tool_started":
      return { tool_calls: 1 };
    case "tool_finished":
      if (event.step?.status === "error") return { disk_bytes: event.bytes_written, failed_steps: 1 };
      if (event.status === "ok" || event.status === "cancelled") return { disk_bytes: event.bytes_written };
      return event.status === "refused" || event.status === "rejected" ? { refused_steps: 1 } : { failed_steps: 1 };
    default:
      return null;
  }
}
