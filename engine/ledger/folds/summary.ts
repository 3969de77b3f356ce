import { combine, NO_USAGE } from "../../policy/budget/gauge.ts";
import type { EventOf, RunEvent } from "../events.ts";
import type { RunSummary } from "../ledger.ts";
import { advanceBatch } from "./batch.ts";
import { usageIn } from "./usage.ts";

/** A run's summary, and what is still open in it. Lists of items, so that it can be stored as JSON. */
export interface RunState {
  summary: Omit<RunSummary, "calls">;
  requests: number[];
  /** Model turns, code steps and tool calls that have no end yet. */
  open: Record<number, { kind: "model" | "code" | "tool" | "effect"; node_id: string | null; seq: number }>;
  /** Outward calls that have started and have no known outcome. */
  unsettled: number[];
}

export function startState(started: EventOf<"run_started">): RunState {
  const { run_id, title, source, host, plan, plan_key, model, at, continues } = started;
  return {
    summary: {
      run_id,
      status: "running",
      title,
      source,
      host,
      plan_path: plan.path,
      plan_key,
      model: model?.name ?? null,
      scripted: model?.scripted ?? false,
      started_at: at,
      finished_at: null,
      code: "",
      usage: NO_USAGE,
      continues,
      continued_by: null,
      unsettled_calls: 0,
      draft_rejected: false,
      events: 1,
    },
    requests: [],
    open: {},
    unsettled: [],
  };
}

/** Folds one event in, in place. */
export function advance(state: RunState, event: RunEvent): void {
  const { summary, open } = state;
  const { node_id, seq } = event;
  const item = event.item ?? 0;
  const without = (items: number[]): number[] => items.filter((each) => each !== item);
  const used = usageIn(event);
  if (used) summary.usage = combine(summary.usage, used);
  switch (event.kind) {
    case "model_called":
      open[item] = { kind: "model", node_id, seq };
      break;
    case "code_started":
      open[item] = { kind: "code", node_id, seq };
      break;
    case "tool_called":
      open[item] = { kind: "tool", node_id, seq };
      break;
    case "tool_started":
      open[item] = { kind: "effect", node_id, seq };
      if (event.outward) state.unsettled.push(item);
      break;
    case "model_replied":
    case "model_failed":
    case "code_finished":
    case "code_cancelled":
    case "tool_finished":
    case "call_settled":
      delete open[item];
      if (event.kind !== "tool_finished" || event.status !== "unknown") state.unsettled = without(state.unsettled);
      break;
    case "request_opened":
      state.requests.push(item);
      break;
    case "request_closed":
      state.requests = without(state.requests);
      break;
    case "node_finished":
      summary.scripted ||= event.scripted === true;
      break;
    case "draft_reviewed":
      if (!event.accepted) summary.draft_rejected = true;
      break;
    case "batch_started":
      summary.batch = { node_id: node_id ?? "root", total: event.count, done: 0, failed: 0, skipped: 0, waiting: 0 };
      break;
    case "controls_read":
      summary.usage = event.usage;
      break;
    case "run_finished":
      Object.assign(summary, { status: event.status, code: event.code, usage: event.usage, finished_at: event.at });
      break;
  }
  summary.events = seq;
  if (summary.batch) advanceBatch(summary.batch, event);
  summary.unsettled_calls = state.unsettled.filter((each) => !open[each]).length;
  if (summary.finished_at === null) summary.status = state.requests.length > 0 ? "waiting" : "running";
}
