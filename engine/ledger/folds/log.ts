import { isWithin } from "../../goal/subtree.ts";
import type { EventKind, RunEvent } from "../events.ts";

export const LOG_KINDS = ["model", "code", "tool", "approval", "answer", "other"] as const;
export type LogKind = (typeof LOG_KINDS)[number];

/** The events that open a row of the step log. Any other event joins the row that has its `item`, or has no row. */
export const LOG_OPENERS: Partial<Record<EventKind, LogKind>> = {
  model_called: "model",
  reply_unread: "model",
  usage_reported: "model",
  turn_given: "tool",
  code_started: "code",
  program_started: "code",
  tool_called: "tool",
  request_opened: "approval",
  approval_used: "approval",
  rules_accepted: "approval",
  consent_given: "approval",
  ceiling_raised: "approval",
  grant_issued: "approval",
  grant_revoked: "approval",
  draft_reviewed: "approval",
  node_finished: "answer",
  run_finished: "answer",
  item_finished: "answer",
  node_started: "other",
  batch_started: "other",
  item_started: "other",
  undo_finished: "other",
  notice: "other",
  mode_changed: "other",
  breakpoint_added: "other",
  breakpoint_removed: "other",
  note_sent: "other",
  note_missed: "other",
  prompt_given: "other",
};

export interface LogFilter {
  /** Keeps this node and everything under it. */
  node_id?: string;
  kinds?: LogKind[];
  /** Keeps one item's rows. Null keeps those that belong to no item. */
  batch_item?: number | null;
}

/** One row: its opening event first, then the rest of its item in order. */
export interface LogEntry {
  seq: number;
  events: RunEvent[];
}

export function opensRow(event: RunEvent, { node_id, kinds, batch_item }: LogFilter = {}): boolean {
  const kind = LOG_OPENERS[event.kind];
  if (kind === undefined || (kinds !== undefined && !kinds.includes(kind))) return false;
  if (batch_item !== undefined && (event.batch_item ?? null) !== batch_item) return false;
  return node_id === undefined || isWithin(event.node_id ?? "", node_id);
}
