import type { AgentEvent } from "../agent/events.ts";
import type { Refusal } from "../core/halt.ts";
import type { CheckResult } from "../goal/checks.ts";
import type { ModelInfo, ModelOrigin } from "../models/types.ts";
import type { FrozenInput } from "../plan/files.ts";
import type { FrozenPlan } from "../plan/leaves.ts";
import type { KillReceipt, Person } from "../policy/approvals/requests.ts";
import type { Usage } from "../policy/budget/gauge.ts";
import type { Spend } from "../policy/budget/spend.ts";
import type { TrustedPolicy } from "../policy/budget/trusted-policy.ts";
import type { PolicyEvent, StopEvent } from "../policy/events.ts";
import type { Source } from "../policy/gate/facts.ts";
import type { Isolation } from "../sandbox/types.ts";
import type { UndoTrees } from "../workspace/snapshots/types.ts";
import type { BatchEvent } from "./folds/batch.ts";
import type { CallCounts } from "./folds/calls.ts";

/** The chain that holds what belongs to no run: stops, re-arming and deletions. */
export const SYSTEM_CHAIN = "system";

/** `plan` is run by Holdpoint's own agents; the others are outside agents. */
export type RunSource = Source;

export type FinalStatus = "draft" | "blocked" | "killed" | "interrupted";

export type FollowUp = { text: string } & Person;

type OwnEvent =
  | AgentEvent
  | PolicyEvent
  | StopEvent
  | BatchEvent
  | {
      kind: "run_started";
      title: string;
      source: RunSource;
      /** The program that executes the run. */
      host: "app" | "cli" | "mcp" | "library";
      plan: FrozenPlan;
      /** What rolling windows are shared by: the plan file's real path, or the spec's digest where there is no file. */
      plan_key: string;
      model: ModelInfo | null;
      /** Absent for a model of the caller's own, and from older records. */
      model_origin?: ModelOrigin;
      policy: TrustedPolicy;
      /** Set for a wrapped program: whether the operating system confines it. */
      confined?: boolean;
      continues: string | null;
      /** A person's further request, on the draft of the run that it continues. */
      follow_up?: FollowUp;
    }
  | {
      kind: "run_frozen";
      /** Covers the spec, agents, budgets, checks and input bytes. */
      digest: string;
      checks_digest: string;
      inputs: FrozenInput[];
    }
  /** `seed` is that of a code agent's random numbers. */
  | {
      kind: "node_started";
      agent_type: "code" | "toolcalling" | "outside";
      fingerprint: string;
      seed: number | null;
      workspace?: string | null;
      /** Set when it goes on inside an earlier run's task, with that one's `turns` and `calls`. `follow_up` is what the model reads next. */
      resumes?: { run_id: string; turns: number; calls: CallCounts; follow_up?: string };
    }
  | ({
      kind: "node_finished";
      status: "draft" | "blocked" | "killed";
      output: string;
      checks: CheckResult[];
      /** Covers this leaf's task, agent, inputs and checks, and those of the leaves before it. */
      fingerprint: string;
      /** The earlier run whose answer this is; such a leaf has no `node_started`. */
      kept_from: string | null;
      /** This leaf's own. */
      usage: Usage;
      /** How this leaf's calls ended, also in the run that a kept answer is from. Absent from older records. */
      calls?: CallCounts;
      /** The real folder that it worked in. Absent from older records. */
      workspace?: string | null;
      /** Set on a kept answer that came from scripted replies. */
      scripted?: boolean;
    } & Refusal)
  /** An outside agent's own word on what it has spent since it last reported. */
  | { kind: "usage_reported"; model: string; spend: Spend; disk_bytes: number }
  /** An outside agent was told that it may take this action. */
  | { kind: "turn_given"; action: string; note: string }
  /** An agent that is a program starts behind the gateway. These two share an `item`. `errors` is the ends of its stderr. */
  | { kind: "program_started"; command: string; isolation: Isolation }
  | { kind: "program_finished"; exit_status: number; ended_by: string; errors: string; ms: number }
  /** What a person typed to an outside agent. */
  | { kind: "prompt_given"; text: string }
  | ({
      kind: "run_finished";
      status: FinalStatus;
      output: string;
      usage: Usage;
      receipt: KillReceipt | null;
    } & Refusal)
  /** Shares the `item` of a call whose outcome was unknown. May follow `run_finished`. */
  | ({ kind: "call_settled"; happened: boolean } & Person)
  /** For the event's node. May follow `run_finished`, and never changes the label. */
  | ({ kind: "draft_reviewed"; accepted: boolean; reason: string } & Person)
  /**
   * Shares the `item` of a call, and is durable before its effect starts. `only`: the paths that `tree` covers, if not
   * all. `at_card`: from here the call's program waits for a person.
   */
  | { kind: "snapshot_taken"; folder: string; only?: readonly string[]; tree: string; label: string; at_card?: true }
  /**
   * One for each `snapshot_taken`. `bulk` counts packages and caches, `files` the rest, and `named` are the first of those.
   * With `cut_at`, the call's process died at that time, and this follows `run_finished`.
   */
  | {
      kind: "files_changed";
      /** In place of the snapshot's tree, where calls of a batch overlapped. */
      before?: string;
      after: string;
      files: number;
      bulk: number;
      named: string[];
      disk_bytes: number;
      cut_at?: number;
    }
  /** Durable before any file is put back. `node_ids` are the tasks whose work it undoes. Both may follow `run_finished`. */
  | ({ kind: "undo_started"; undo_id: string; redoes: string | null; trees: UndoTrees[]; node_ids: string[] } & Person)
  | ({
      kind: "undo_finished";
      undo_id: string;
      redoes: string | null;
      restored: number;
      conflicts: number;
      failed: string[];
    } & Person)
  | ({ kind: "runs_deleted"; run_ids: string[] } & Person);

type InItem<Kind, As> = Omit<Extract<OwnEvent, { kind: Kind }>, "kind"> & { kind: As };

/** An item's tasks have kinds of their own, so that a run's view need not read every item. */
export type EventBody =
  OwnEvent | InItem<"node_started", "item_task_started"> | InItem<"node_finished", "item_task_finished">;

export type NewEvent = EventBody & {
  run_id: string;
  /** Epoch milliseconds. */
  at: number;
  node_id: string | null;
  /** Joins the events of one model turn, code step, tool call or request. Unique within a run. */
  item: number | null;
  /** The item of a batch that it belongs to. */
  batch_item?: number;
};

/** `seq` counts from 1 within a run, without gaps. */
export type RunEvent = NewEvent & { seq: number };

export type EventKind = EventBody["kind"];
export type EventOf<Kind extends EventKind> = Extract<RunEvent, { kind: Kind }>;

/** Model text or printed output that is still arriving for the log row with this `item`. */
export interface StreamChunk {
  run_id: string;
  item: number;
  text: string;
}

export function systemEvent(body: EventBody): NewEvent {
  return { ...body, run_id: SYSTEM_CHAIN, at: Date.now(), node_id: null, item: null };
}
