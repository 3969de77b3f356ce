import { z } from "zod";
import type { Problem } from "../../engine/core/document/problem.ts";
import type { Failure, Refusal } from "../../engine/core/halt.ts";
import type { EventOf, RunEvent, StreamChunk } from "../../engine/ledger/events.ts";
import { LOG_KINDS, type LogEntry } from "../../engine/ledger/folds/log.ts";
import type { RunView } from "../../engine/ledger/folds/run-view.ts";
import type {
  PastDecision,
  RefusalCount,
  RefusalDetail,
  RefusalSummary,
  RunSummary,
  SearchHit,
  Timeline,
  Verification,
} from "../../engine/ledger/ledger.ts";
import type { ConnectionReport } from "../../engine/models/endpoint.ts";
import type { Template } from "../../engine/plan/examples.ts";
import { Answer, type ApprovalRequest, type Grant } from "../../engine/policy/approvals/requests.ts";
import { SteeringCommand } from "../../engine/policy/approvals/steering-command.ts";
import type { StopState } from "../../engine/policy/stop/state.ts";
import type { PlanPreview } from "../../engine/run/dry-run/types.ts";
import type { SandboxFacts } from "../../engine/sandbox/describe.ts";
import type { Violation } from "../../engine/sandbox/types.ts";
import { McpServerSettings, ModelSettings, type Settings } from "../../engine/settings/schema.ts";

import type { PAGE_CALLS } from "./channels.ts";

const none = z.undefined();
const id = z.string().min(1).max(1000);
const count = z.int().min(0);
const path = z.string().min(1).max(4096);
const text = z.string().max(20_000_000);
const run = { run_id: id };
const page = z.strictObject({ limit: count.max(1000), offset: count });

/** A plan as it stands in the editor. `path` is null until it is saved, and otherwise one that main handed out. */
const PlanDocument = z.strictObject({ path: path.nullable(), text });
export type PlanDocument = z.infer<typeof PlanDocument>;

/** Every call that the renderer can make, with the schema of its argument. */
export const CALL_SCHEMAS = {
  appState: none,
  engageStop: none,
  rearm: z.strictObject({ confirmation: z.string().max(100) }),

  listRuns: page,
  runView: z.strictObject({ ...run, up_to: count.optional() }),
  controlsAt: z.strictObject({ ...run, node_id: id, up_to: count.optional() }),
  logIndex: z.strictObject({ ...run, node_id: id.optional(), kinds: z.array(z.enum(LOG_KINDS)).optional() }),
  logEntries: z.strictObject({ ...run, seqs: z.array(count).max(500) }),
  timeline: z.strictObject(run),
  search: z.strictObject({ text: z.string().min(1).max(500) }),
  verify: z.strictObject({ run_id: id.optional() }),
  exportRun: z.strictObject({ ...run, format: z.enum(["jsonl", "html"]) }),
  deleteRuns: z.union([z.strictObject({ run_ids: z.array(id).max(10_000) }), z.strictObject({ before: count })]),

  startRun: z.strictObject({
    document: PlanDocument,
    model_id: id.nullable(),
    accept_gaps: z.boolean(),
    step_mode: z.boolean(),
    continues: id.nullable(),
  }),
  startGuidedExample: none,
  startQuickTask: z.strictObject({
    task: z.string().trim().min(1).max(100_000),
    agent_type: z.enum(["code", "toolcalling"]),
    model_id: id.nullable(),
  }),
  killRun: z.strictObject(run),
  steerRun: z.strictObject({ ...run, command: SteeringCommand }),
  reviewDraft: z.strictObject({ ...run, node_id: id, accepted: z.boolean(), reason: z.string().max(4000) }),
  settleCall: z.strictObject({ ...run, item: count, happened: z.boolean() }),

  decide: z.strictObject({ request_id: id, answer: Answer }),
  revokeGrant: z.strictObject({ grant_id: id }),
  listDecisions: page,

  listRefusals: z.strictObject({ rule: id.optional(), run_id: id.optional(), limit: count.max(5000) }),
  refusalDetail: z.strictObject({ ...run, seq: count }),
  screenCode: z.strictObject({ code: z.string().max(1_000_000), syntax: z.enum(["default", "extended"]) }),

  /** Without a path, asks for one. A path must be a recent one. */
  openPlan: z.strictObject({ path: path.optional() }),
  /** Called by the preload script alone. */
  openDropped: z.strictObject({ path }),
  /** The plan that continuing this run starts from: its file as it is now, or the frozen text if there is no file. */
  planOfRun: z.strictObject(run),
  savePlan: z.strictObject({ document: PlanDocument, save_as: z.boolean() }),
  previewPlan: z.strictObject({ document: PlanDocument, model_id: id.nullable() }),
  planLibrary: none,
  planSchema: none,
  /** Asks for a folder, copies the template and its inputs into it, and opens the copy. */
  copyTemplate: z.strictObject({ name: id }),
  /** Tells main whether closing the window would lose an edit. */
  setUnsaved: z.strictObject({ unsaved: z.boolean() }),

  readSettings: none,
  saveSettings: z.strictObject({ settings: z.record(z.string(), z.unknown()) }),
  /** Null forgets the key. No call returns one. */
  setApiKey: z.strictObject({ model_id: id, key: z.string().min(1).max(4096).nullable() }),
  /** `key` is one that was typed and is not saved yet. */
  listModels: z.strictObject({ model: ModelSettings, key: z.string().max(4096).optional() }),
  testConnection: z.strictObject({ model: ModelSettings, key: z.string().max(4096).optional() }),
  listMcpTools: z.strictObject({ name: id, server: McpServerSettings }),
  sandboxInfo: none,
  copyText: z.strictObject({ text }),
} as const;

export interface AppState {
  version: string;
  data_folder: string;
  platform: string;
  stop: StopState;
  /** Oldest first. */
  requests: ApprovalRequest[];
  grants: Grant[];
  /** The live runs that this window can steer and kill. */
  steerable: string[];
  /** Set when the ledger cannot be opened or written. The kill switch works regardless. */
  ledger_problem: Refusal | null;
  /** Why outside agents cannot reach the app, if they cannot. */
  socket_problem: string | null;
  /** The kill switch's accelerator, and whether the desktop let it work outside the window. */
  kill_shortcut: { keys: string; global: boolean };
}

export interface SettingsState {
  path: string;
  /** Null when the file is broken; `problems` then says why, and no run starts. */
  settings: Settings | null;
  problems: Problem[];
  /** Where each model's key comes from, by the model's id. */
  keys: Record<string, "keychain" | "memory" | "environment" | "none">;
  /** False where the system would not really protect a stored key; typed keys then last until the app quits. */
  keychain: boolean;
}

export interface CallResults {
  appState: AppState;
  /** What could not be written. The stop holds regardless. */
  engageStop: string[];
  rearm: null;
  listRuns: RunSummary[];
  runView: RunView | null;
  controlsAt: EventOf<"controls_read"> | null;
  logIndex: number[];
  logEntries: LogEntry[];
  timeline: Timeline;
  search: SearchHit[];
  verify: Verification;
  /** The file that was written; null when the person cancelled, as for the other calls that ask. */
  exportRun: string | null;
  deleteRuns: string[];
  startRun: { run_id: string };
  startGuidedExample: { run_id: string };
  startQuickTask: { run_id: string };
  killRun: null;
  steerRun: null;
  reviewDraft: null;
  settleCall: null;
  decide: null;
  revokeGrant: null;
  listDecisions: PastDecision[];
  listRefusals: { refusals: RefusalSummary[]; counts: RefusalCount[] };
  refusalDetail: RefusalDetail | null;
  screenCode: Violation[];
  openPlan: PlanDocument | null;
  openDropped: PlanDocument;
  planOfRun: PlanDocument;
  savePlan: PlanDocument | null;
  previewPlan: PlanPreview;
  planLibrary: { recent: string[]; templates: Template[] };
  planSchema: Record<string, unknown>;
  copyTemplate: PlanDocument | null;
  setUnsaved: null;
  readSettings: SettingsState;
  saveSettings: SettingsState;
  setApiKey: SettingsState;
  listModels: string[];
  testConnection: ConnectionReport;
  listMcpTools: { name: string; description: string; claims: Record<string, unknown> | null }[];
  sandboxInfo: SandboxFacts;
  copyText: null;
}

export type CallName = keyof typeof CALL_SCHEMAS;
export type CallInput<Name extends CallName> = z.input<(typeof CALL_SCHEMAS)[Name]>;

/** A thrown error would cross IPC as its message alone, so refusals travel as values. */
export type Reply<Value> = { ok: true; value: Value } | { ok: false; failure: Failure };

export type { Failure };

export type Screen = "runs" | "approvals" | "refusals" | "plans" | "settings";

export type MenuAction =
  | "new_plan"
  | "open_plan"
  | "save_plan"
  | "save_plan_as"
  | "quick_task"
  | "guided_example"
  | "command_palette"
  | "search"
  | "pause"
  | "step"
  | "resume";

/** What main sends unasked. It starts after the page's first `appState` call, so nothing is missed. */
export type Push =
  | { type: "state"; state: AppState }
  /** At most one a frame. `runs` holds the summaries that these events changed. */
  | { type: "events"; events: RunEvent[]; chunks: StreamChunk[]; runs: RunSummary[] }
  | { type: "show"; screen: Screen; request_id?: string }
  | { type: "menu"; action: MenuAction }
  /** A file from the command line, a second launch or the recent list. */
  | { type: "plan"; opened: Reply<PlanDocument> };

/** `window.holdpoint`. */
export type Bridge = {
  [Name in (typeof PAGE_CALLS)[number]]: (input: CallInput<Name>) => Promise<Reply<CallResults[Name]>>;
} & {
  onPush(listener: (push: Push) => void): () => void;
  /** Opens a file that was dropped on the window. Only a real file has a path, so the page cannot name one of its own. */
  openDropped(file: File): Promise<Reply<PlanDocument>>;
};
