import { Halt } from "../../core/halt.ts";
import type { CheckResult } from "../../goal/checks.ts";
import type { Gauge } from "../budget/gauge.ts";
import type { Effect } from "../gate/effects.ts";
import type { Source } from "../gate/facts.ts";
import type { Proposal } from "../gate/propose.ts";
import type { Rule } from "../gate/rule.ts";
import type { Provenance } from "./addresses.ts";
import type { Answer } from "./answer.ts";

export type { Answer };

export interface ToolCall {
  call_id: string;
  tool: string;
  arguments: Record<string, unknown>;
}

/** The action that a paused run will take next. */
export type NextAction =
  { type: "model"; step: number } | { type: "code"; code: string } | { type: "tool"; call: ToolCall };

export type Question =
  | {
      kind: "breakpoint";
      breakpoint: string;
      declared_by: string;
      description: string;
      /** Leaves under `declared_by` that this breakpoint has yet to hold, this one included. */
      leaves_left: number;
    }
  | {
      kind: "tool_call";
      call: ToolCall;
      /** Null when settings do not classify the tool. */
      effect: Effect | null;
      /** `declared_by` is `holdpoint` for a fixed rule, `settings`, or a node's id. `name` is that of a person's or a plan's rule. */
      rule: { code: string; reason: string; declared_by: string; name?: string | null };
      /** For a write: a unified diff. */
      diff: string | null;
      /** Stands for the call and for the files that it would destroy. Absent from older records. */
      state?: string;
      /** What an MCP server says of its own tool. */
      claims: Record<string, unknown> | null;
      editable: boolean;
      grantable: boolean;
      /** What "Always allow…" offers. */
      proposals?: Proposal[];
      /** The addresses in it that no person wrote. */
      provenance?: Provenance;
      /** For an outside agent's call. */
      origin?: { source: Source; folder: string | null; conversation?: string };
    }
  | ({ kind: "consent" } & Consent)
  /** A task's answer and work, before the run goes on. `can_undo` is false when none of its calls could write. */
  | { kind: "review"; output: string; checks: CheckResult[]; can_undo: boolean }
  | ({ kind: "ceiling" } & CeilingRaise & Pick<Gauge, "spent">)
  | { kind: "step"; action: NextAction }
  | { kind: "access"; paths: Access[] };

export interface CeilingRaise extends Pick<Gauge, "name" | "label" | "unit" | "declared_by" | "limit"> {
  to: number;
}

/** Names one ceiling at one height, whichever task or item meets it. */
export const ceilingScope = ({ declared_by, name, limit }: Pick<Gauge, "name" | "declared_by" | "limit">): string =>
  `ceiling:${declared_by}:${name}:${limit}`;

export interface Access {
  path: string;
  use: "input" | "workspace";
  why: string;
}

/** All that a job asks for at its start. */
export interface Consent {
  /** The run cannot go on without these. */
  paths: Access[];
  /** The plan's `pass` rules. `can_remember` is false for a plan that has no file. */
  rules: { node_id: string; rule: Rule }[];
  can_remember: boolean;
  /** For confined programs: real paths to read, and the names of variables. */
  read: string[];
  variables: string[];
  /** Limits for each task, above the trusted policy's. */
  limits: {
    name: "max_steps" | "max_tool_calls" | "max_working_seconds" | "max_files_changed";
    from: number;
    to: number;
  }[];
}

/** Exactly what a person is shown when work waits for them. */
export type ApprovalRequest = Question & {
  request_id: string;
  run_id: string;
  run_title: string;
  node_id: string;
  node_goal: string;
  /** The item of a batch that asks. */
  item?: { batch_item: number; label: string };
  /** What an approval is bound to: this pause, or the digest of this exact call. */
  scope: string;
  opened_at: number;
  expires_at: number;
  if_approved: string;
  if_rejected: string;
  /** Set on the card of a parked run, which does not expire. Never on record. */
  parked?: true;
  /** Set on a parked card whose task a program had begun. A program cannot go on from where it was. */
  restarts?: true;
};

/** Who decided, and where. */
export interface Person {
  by: string;
  via: "window" | "terminal";
}

/** How a request ended. Without a person's answer it is always a no. */
export type Resolution =
  | ({ outcome: "answered"; answer: Answer } & Person)
  | { outcome: "expired" | "voided" | "withdrawn" | "unattended" | "parked" };

export interface Grant {
  grant_id: string;
  run_id: string;
  tool: string;
  /** The top of the subtree that it covers. */
  node_id: string;
  uses_left: number;
  expires_at: number;
}

/** What was seen after a kill. */
export interface KillReceipt {
  reason: string;
  /** Whether the kill switch did it, and not the run's own kill. Absent from older records. */
  by_switch?: boolean;
  /** `ended_by` is null for a child that had not been seen to exit when the receipt was written. */
  children: { pid: number; what: string; ended_by: string | null; ms: number }[];
  voided_requests: { request_id: string; summary: string }[];
  voided_grants: Grant[];
  /** Model and tool calls that had started. They were aborted, but may have finished on the other side. */
  in_flight: { kind: "model" | "tool"; summary: string }[];
}

/** A request's end in words that follow "it was…", for anything but an approval. */
export function declined(resolution: Resolution): string {
  if (resolution.outcome !== "answered") {
    if (resolution.outcome === "unattended") return "not approved, as there was no person to ask";
    return resolution.outcome === "expired" ? "not answered in time" : "withdrawn before anyone answered";
  }
  const reason = resolution.answer.decision === "reject" ? resolution.answer.reason.trim() : "";
  return reason === "" ? "rejected by the person" : `rejected by the person: ${reason}`;
}

export const parked = (message: string): Halt =>
  new Halt("G6_E_PARKED", message, "Answer its card in Holdpoint, or continue the run at a terminal.");
