import type { ControlResult } from "../goal/index.ts";
import type { CodeReply, Isolation, StepResult } from "../sandbox/types.ts";
import type {
  ApprovalRequest,
  CeilingRaise,
  Consent,
  Grant,
  Person,
  Resolution,
  ToolCall,
} from "./approvals/requests.ts";
import type { Gauge, Usage } from "./budget/gauge.ts";
import type { Decision, LimitCharge } from "./gate/decision.ts";
import type { CallFacts } from "./gate/facts.ts";

// What policy puts on record. The ledger's events include all of these.

export interface Metric {
  name: string;
  value: number;
  basis: "measured" | "reported";
}

export type ToolStatus = "ok" | "failed" | "refused" | "rejected" | "cancelled" | "unknown";

export type Notice = { kind: "notice"; level: "info" | "warning"; message: string };

/** The events of one tool call, which share an `item`. */
export type CallEvent =
  /** `check`: the plan's own command, and not the agent's. */
  | { kind: "tool_called"; step: number; call: ToolCall; check?: true }
  /** Recorded again when an edit, a file or a rule changes it. Records older than rules have no `facts`. */
  | { kind: "tool_decided"; call: ToolCall; decision: Decision; facts?: CallFacts; rule_ids?: string[] }
  /** Durable before the effect starts. An outward call has the `name` and `once` of its `CallIdentity`. */
  | {
      kind: "tool_started";
      call: ToolCall;
      digest: string;
      outward: boolean;
      grant_id: string | null;
      name?: string;
      once?: boolean;
      charges?: LimitCharge[];
      /** It was held, and left to the agent's own prompt. Only a result shows that the answer was yes. */
      handed_over?: true;
    }
  /** Exactly one for each `tool_called`. */
  | {
      kind: "tool_finished";
      status: ToolStatus;
      code: string;
      told: string;
      bytes_written: number;
      ms: number;
      pictures?: Picture[];
      /** A command's own. Its call is `ok` whatever this is, since a failing test is a result like any other. */
      exit_status?: number;
      /** What confined the command. */
      isolation?: Isolation;
      /** How a step of full Python ended. Its call is `ok` even if it raised, unless Python was lost. */
      step?: StepResult;
      /** What restricted code was given, where that is not `told`. Null if it was too long to keep. */
      reply?: CodeReply | null;
    };

/** From a tool's result, for a person to see. */
export type Picture = { mime_type: string; base64: string } | { left_out: "too_large" | "unknown_format" };

export type PolicyEvent =
  | CallEvent
  | Notice
  /** The controls as read before an action or after a leaf. Each one replaces the last for its node. */
  | {
      kind: "controls_read";
      action: string;
      results: ControlResult[];
      gauges: Gauge[];
      metrics: Metric[];
      usage: Usage;
    }
  | { kind: "request_opened"; request: ApprovalRequest }
  | { kind: "request_closed"; request_id: string; resolution: Resolution }
  /** A breakpoint passed on an approval that was given earlier for the whole subtree. */
  | ({ kind: "approval_used"; breakpoint: string; scope: string; request_id: string } & Person)
  /** The plan's `pass` rules are in force from here. `remembered`: by an acceptance in an earlier run. */
  | { kind: "rules_accepted"; remembered: boolean }
  /** What a person allowed for this run alone. */
  | ({ kind: "consent_given" } & Pick<Consent, "read" | "variables" | "limits"> & Person)
  | ({ kind: "ceiling_raised" } & CeilingRaise & Person)
  | ({ kind: "grant_issued"; grant: Grant } & Person)
  | ({ kind: "grant_revoked"; grant: Grant } & Person)
  | ({ kind: "mode_changed"; mode: "run" | "step" } & Person)
  | ({ kind: "breakpoint_added"; name: string } & Person)
  | ({ kind: "breakpoint_removed"; name: string } & Person)
  /** `carried`: it was sent in a run that this one continues. */
  | ({ kind: "note_sent"; text: string; carried?: true } & Person)
  /** A note whose agent ended its task without reading it. */
  | { kind: "note_missed"; text: string };

/** These belong to no run. */
export type StopEvent = { kind: "stop_engaged"; reason: string } | ({ kind: "rearmed" } & Person);
