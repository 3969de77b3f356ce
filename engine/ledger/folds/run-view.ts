import type { ApprovalRequest, Person } from "../../policy/approvals/requests.ts";
import { NO_USAGE, type Usage } from "../../policy/budget/gauge.ts";
import type { EventKind, EventOf, FinalStatus, RunEvent } from "../events.ts";

export type RunStatus = "running" | "waiting" | FinalStatus;

/** A leaf that was never reached has no view. */
export interface NodeView {
  started?: EventOf<"node_started">;
  finished?: EventOf<"node_finished">;
  review?: EventOf<"draft_reviewed">;
  batch?: EventOf<"batch_started">;
  /** The undos, not taken back, of files that it changed. */
  undos?: string[];
}

export interface RunView {
  started: EventOf<"run_started">;
  frozen: EventOf<"run_frozen"> | null;
  finished: EventOf<"run_finished"> | null;
  /** The last event folded in. */
  seq: number;
  mode: "run" | "step";
  /** The leaf that is at work, or the last one that was. */
  current_node: string | null;
  nodes: Record<string, NodeView>;
  /** The latest reading anywhere in the run. A node's own latest is `Ledger.controlsAt`. */
  controls: EventOf<"controls_read"> | null;
  usage: Usage;
  requests: ApprovalRequest[];
  added_breakpoints: EventOf<"breakpoint_added">[];
  notes: EventOf<"note_sent">[];
  /** The last event that changed files or put them back, if it is known. */
  changed_seq?: number;
  /** Who paused it, while it is paused. */
  paused_by: Person | null;
}

/** A view needs every event of these kinds and the latest `controls_read`, so opening a long run reads no steps. */
export const VIEW_KINDS: readonly EventKind[] = [
  "run_started",
  "run_frozen",
  "node_started",
  "node_finished",
  "batch_started",
  "draft_reviewed",
  "undo_started",
  "undo_finished",
  "request_opened",
  "request_closed",
  "mode_changed",
  "breakpoint_added",
  "breakpoint_removed",
  "note_sent",
  "run_finished",
];

export function statusOf(view: RunView): RunStatus {
  return view.finished?.status ?? (view.requests.length > 0 ? "waiting" : "running");
}

/** A run that has ended holds no reservation, whatever its last reading said. */
export function withNothingReserved(reading: EventOf<"controls_read">): EventOf<"controls_read"> {
  return { ...reading, gauges: reading.gauges.map((gauge) => ({ ...gauge, reserved: 0 })) };
}

/** Whether any answer in it comes from scripted replies, those that it kept from an earlier run included. */
export function isScripted({ started, nodes }: RunView): boolean {
  return started.model?.scripted === true || Object.values(nodes).some(({ finished }) => finished?.scripted);
}

export const isRejected = ({ nodes }: Pick<RunView, "nodes">): boolean =>
  Object.values(nodes).some(({ review }) => review?.accepted === false);

export function emptyView(started: EventOf<"run_started">): RunView {
  return {
    started,
    frozen: null,
    finished: null,
    seq: started.seq,
    mode: "run",
    current_node: null,
    nodes: {},
    controls: null,
    usage: NO_USAGE,
    requests: [],
    added_breakpoints: [],
    notes: [],
    paused_by: null,
  };
}

/** A new view with `events` folded in. Events that it has already seen are skipped; `nodes` is copied only if it changes. */
export function foldRun(before: RunView, events: readonly RunEvent[]): RunView {
  const view = { ...before };
  const updateNode = (nodeId: string | null, change: NodeView): void => {
    if (nodeId === null) return;
    if (view.nodes === before.nodes) view.nodes = { ...before.nodes };
    view.nodes[nodeId] = { ...view.nodes[nodeId], ...change };
  };
  for (const event of events) {
    if (event.seq <= view.seq) continue;
    view.seq = event.seq;
    switch (event.kind) {
      case "run_frozen":
        view.frozen = event;
        break;
      case "node_started":
        view.current_node = event.node_id;
        updateNode(event.node_id, { started: event });
        break;
      case "node_finished":
        updateNode(event.node_id, { finished: event });
        break;
      case "batch_started":
        updateNode(event.node_id, { batch: event });
        break;
      case "draft_reviewed":
        updateNode(event.node_id, { review: event });
        break;
      case "files_changed":
        if (event.files + event.bulk > 0) view.changed_seq = event.seq;
        break;
      case "undo_started":
        for (const id of event.node_ids) updateNode(id, { undos: [...(view.nodes[id]?.undos ?? []), event.undo_id] });
        break;
      case "undo_finished":
        view.changed_seq = event.seq;
        // With a conflict, some of the task's work is still missing.
        for (const [id, { undos }] of Object.entries(event.conflicts === 0 ? view.nodes : {}))
          if (undos) updateNode(id, { undos: undos.filter((undo) => undo !== event.redoes) });
        break;
      case "controls_read":
        view.controls = event;
        view.usage = event.usage;
        break;
      case "request_opened":
        view.requests = [...view.requests, event.request];
        break;
      case "request_closed":
        view.requests = view.requests.filter((request) => request.request_id !== event.request_id);
        break;
      case "mode_changed":
        view.mode = event.mode;
        view.paused_by = event.mode === "step" ? { by: event.by, via: event.via } : null;
        break;
      case "note_sent":
        view.notes = [...view.notes, event];
        break;
      case "breakpoint_added":
        view.added_breakpoints = [...view.added_breakpoints, event];
        break;
      case "breakpoint_removed":
        view.added_breakpoints = view.added_breakpoints.filter(({ node_id }) => node_id !== event.node_id);
        break;
      case "run_finished":
        view.finished = event;
        view.usage = event.usage;
        view.requests = [];
        view.controls &&= withNothingReserved(view.controls);
        break;
    }
  }
  return view;
}
