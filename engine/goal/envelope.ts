import type { Refusal } from "../core/halt.ts";

/** Holdpoint never produces `verified`: an answer is a draft at best. */
export type CompletionState = "qualified-draft" | "blocked-escalated";

export type Card = Refusal;

export interface WarningCard extends Card {
  severity: "amber" | "blocked";
  why: string;
  next_step: string;
  risks: string[];
  verified: false;
  completion_state: CompletionState;
}

export type Evidence = Record<string, unknown>;

export interface Envelope {
  completion_state: CompletionState;
  warning_card: WarningCard;
  evidence: Evidence[];
  request_id: string;
  run_id: string;
}

export interface Ids {
  requestId?: string;
  runId?: string;
}

export function envelope(state: CompletionState, card: Card, evidence: Evidence[], ids: Ids = {}): Envelope {
  const { code, message } = card;
  const suggested_action = card.suggested_action || "Read the message, and decide how to go on.";
  const severity = state === "blocked-escalated" ? "blocked" : "amber";
  return {
    completion_state: state,
    warning_card: {
      code,
      message,
      suggested_action,
      severity,
      why: message,
      next_step: suggested_action,
      risks: [],
      verified: false,
      completion_state: state,
    },
    evidence,
    request_id: ids.requestId ?? "",
    run_id: ids.runId ?? "",
  };
}

/** The fields that MCP replies add to an envelope. */
export function longEnvelope(short: Envelope, egressNotice = ""): Envelope & Record<string, unknown> {
  const { completion_state, warning_card, evidence, request_id, run_id } = short;
  const { message, suggested_action } = warning_card;
  const forState =
    completion_state === "qualified-draft"
      ? {
          known_limitations: [message],
          missing_checks: ["Nothing independent has verified this result."],
          recommended_next_steps: [suggested_action],
          risk_level: "medium",
          confidence: null,
        }
      : {
          block_reason: message,
          required_human_decision: suggested_action,
          evidence_collected: evidence,
          safe_next_action: suggested_action,
          rollback_or_containment: "Work stopped here. What had finished before is not undone.",
        };
  return {
    completion_state,
    warning_card,
    evidence,
    request_id,
    run_id,
    reliability_label: completion_state,
    task_id: run_id,
    egress_notice: egressNotice,
    degraded: true,
    degradation_reason: message,
    ...forState,
  };
}
