import { shortened } from "../agent/prompts.ts";
import type { CallResult } from "../policy/gate/call-request.ts";

const CODES = { ok: "G6_E_AGENT_TOOL_ALLOWED", failed: "G6_E_AGENT_TOOL_FAILED", unknown: "G6_E_OUTCOME_UNKNOWN" };

/** An outside agent's word on how a call went, as the gate records it. */
export function reportedResult({ status, text }: { status: keyof typeof CODES; text: string }): CallResult {
  return { status, code: CODES[status], told: shortened(text, "code") };
}
