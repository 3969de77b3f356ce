import type { NewEvent } from "../ledger/events.ts";
import type { Decision } from "../policy/gate/decision.ts";
import type { Effect } from "../policy/gate/effects.ts";

/** What the rules on effects said of a call, in the specification's words. */
export interface GateAnswer {
  decision: "allow" | "require_human_review";
  reason_codes: string[];
  message: string;
  /** The run's id and the call's `item` in the ledger. */
  audit_id: string;
  action_type: string;
}

export interface OutcomeDecision extends Decision {
  /** Whether a person was asked before the verdict shown. */
  held?: boolean;
  /** Null for a call that was refused before those rules, or that has no effect. */
  gate: GateAnswer | null;
}

const ACTION_TYPES: Record<Effect, string> = {
  none: "call_api",
  read: "read_file",
  write: "write_file",
  delete: "delete_file",
  shell: "run_code",
  network: "call_api",
  send: "send_email",
  pay: "payment",
};

function gateAnswer({ verdict, effect, outward, code, reason }: Decision, audit_id: string): GateAnswer | null {
  if (verdict === "refused" || (effect === "none" && !outward)) return null;
  return {
    decision: verdict === "hold" ? "require_human_review" : "allow",
    reason_codes: [code],
    message: reason,
    audit_id,
    action_type: ACTION_TYPES[effect ?? "network"],
  };
}

/** By item: the gate's last decision on each call, with the verdict and code that the call ended with. */
export function decisionsIn(events: readonly NewEvent[]): Map<number | null, OutcomeDecision> {
  const decisions = new Map<number | null, OutcomeDecision>();
  const held = new Set<number | null>();
  for (const event of events) {
    const { run_id, item } = event;
    const decided = decisions.get(item);
    if (event.kind === "tool_decided") {
      if (event.decision.verdict === "hold") held.add(item);
      decisions.set(item, { ...event.decision, gate: gateAnswer(event.decision, `${run_id}:${item}`) });
    } else if (event.kind === "tool_finished" && decided) {
      const verdict = ["ok", "failed", "unknown"].includes(event.status) ? "run" : "refused";
      decisions.set(item, { ...decided, verdict, code: event.code, held: held.has(item) });
    }
  }
  return decisions;
}
