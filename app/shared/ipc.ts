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
  Timeline,
  Verification,
} from "../../engine/ledger/ledger.ts";
import type { SearchPage } from "../../engine/ledger/search/search.ts";
import type { ConnectionReport } from "../../engine/models/endpoint.ts";
import type { Listing } from "../../engine/models/price-list.ts";
import type { Trial } from "../../engine/outside/try-call.ts";
import type { Template } from "../../engine/plan/examples.ts";
import { Answer, type ApprovalRequest, type Grant } from "../../engine/policy/approvals/requests.ts";
import { SteeringCommand } from "../../engine/policy/approvals/steering-command.ts";
import type { Picture } from "../../engine/policy/events.ts";
import type { Rehearsal } from "../../engine/policy/gate/replay.ts";
import type { StopReceipt, StopState } from "../../engine/policy/stop/state.ts";
import { EnvChange } from "../../engine/python-env/change.ts";
import type { Progress } from "../../engine/python-env/keeper.ts";
import type { EnvState } from "../../engine/python-env/state.ts";
import type { PlanPreview } from "../../engine/run/dry-run/types.ts";
import { CARRIED } from "../../engine/run/forecast.ts";
import type { ScratchResult } from "../../engine/run/scratch/scratch.ts";
import type { SandboxFacts } from "../../engine/sandbox/describe.ts";
import {
  EarlierPrice,
  McpServerSettings,
  ModelSettings,
  type Settings,
  WebhookSettings,
} from "../../engine/settings/schema.ts";
import type { Delivery } from "../../engine/webhooks/deliveries.ts";
import { BATCH_CALLS } from "./batches.ts";
import { CHANGE_CALLS } from "./changes.ts";
import { COMMAND_LINE_CALLS } from "./command-line.ts";
import { takes } from "./declare-call.ts";
import { type Picked, PLAN_CALLS, PlanDocument } from "./plans.ts";
import { REPORT_CALLS } from "./reports.ts";
import { CallToTry, RuleChange, type RuleCheck, type RulesState, UncheckedRules } from "./rules.ts";
import { type SecretsState, TypedSecrets } from "./server-secrets.ts";
import { type Clash, SettingsDraft } from "./settings.ts";
import { STORY_CALLS } from "./story.ts";

const none = z.undefined();
const id = z.string().min(1).max(1000);
const count = z.int().min(0);
const path = z.string().min(1).max(4096);
const text = z.string().max(20_000_000);
const run = { run_id: id };
const mcpServer = { name: id, server: McpServerSettings };
const page = z.strictObject({ limit: count.max(1000), offset: count });

/**
 * Every call from the page. To add one, declare it here and answer it in app/main/calls.
 * A call that opens a dialog returns null when the person cancels.
 */
export const CALLS = {
  appState: takes(none).returns<AppState>(),
  /** Returns what could not be written. The stop holds regardless. */
  engageStop: takes(none).returns<string[]>(),
  stopReceipt: takes(none).returns<StopReceipt>(),
  rearm: takes(z.strictObject({ confirmation: z.string().max(100) })).returns<null>(),

  listRuns: takes(page).returns<RunSummary[]>(),
  runView: takes(z.strictObject({ ...run, up_to: count.optional() })).returns<RunView | null>(),
  controlsAt: takes(
    z.strictObject({ ...run, node_id: id, up_to: count.optional() }),
  ).returns<EventOf<"controls_read"> | null>(),
  logIndex: takes(
    z.strictObject({
      ...run,
      node_id: id.optional(),
      kinds: z.array(z.enum(LOG_KINDS)).optional(),
      batch_item: count.nullish(),
    }),
  ).returns<number[]>(),
  logEntries: takes(z.strictObject({ ...run, seqs: z.array(count).max(500) })).returns<LogEntry[]>(),
  drawnPictures: takes(z.strictObject(run)).returns<Picture[]>(),
  timeline: takes(z.strictObject(run)).returns<Timeline>(),
  search: takes(
    z.strictObject({
      text: z.string().min(1).max(500),
      from: z.strictObject({ before: count, one_run: z.boolean() }).optional(),
    }),
  ).returns<SearchPage>(),
  verify: takes(z.strictObject({ run_id: id.optional() })).returns<Verification>(),
  /** Returns the file that was written. */
  exportRun: takes(z.strictObject({ ...run, format: z.enum(["jsonl", "html", "csv"]) })).returns<string | null>(),
  deleteRuns: takes(
    z.union([z.strictObject({ run_ids: z.array(id).max(10_000) }), z.strictObject({ before: count })]),
  ).returns<string[]>(),

  ...CHANGE_CALLS,
  ...BATCH_CALLS,
  ...COMMAND_LINE_CALLS,
  ...REPORT_CALLS,
  ...STORY_CALLS,
  ...PLAN_CALLS,

  startRun: takes(
    z.strictObject({
      document: PlanDocument,
      model_id: id.nullable(),
      accept_gaps: z.boolean(),
      step_mode: z.boolean(),
      continues: id.nullable(),
      drop: z.array(z.enum(CARRIED)).optional(),
    }),
  ).returns<{ run_id: string }>(),
  startGuidedExample: takes(none).returns<{ run_id: string }>(),
  followUp: takes(z.strictObject({ ...run, text: z.string().trim().min(1).max(20_000) })).returns<{ run_id: string }>(),
  killRun: takes(z.strictObject(run)).returns<null>(),
  steerRun: takes(z.strictObject({ ...run, command: SteeringCommand })).returns<null>(),
  reviewDraft: takes(
    z.strictObject({ ...run, node_id: id, accepted: z.boolean(), reason: z.string().max(4000) }),
  ).returns<null>(),
  settleCall: takes(z.strictObject({ ...run, item: count, happened: z.boolean() })).returns<null>(),

  decide: takes(z.strictObject({ request_id: id, answer: Answer })).returns<{ continued_as: string } | null>(),
  revokeGrant: takes(z.strictObject({ grant_id: id })).returns<null>(),
  listDecisions: takes(page).returns<PastDecision[]>(),

  readRules: takes(none).returns<RulesState>(),
  checkRules: takes(z.strictObject({ change: RuleChange, request_id: id.optional() })).returns<RuleCheck>(),
  rehearseRules: takes(RuleChange).returns<Rehearsal>(),
  changeRules: takes(RuleChange).returns<null>(),
  tryCall: takes(z.strictObject({ call: CallToTry, change: RuleChange.nullable() })).returns<{
    saved: Trial;
    changed: Trial | null;
  }>(),
  /** Saves the rules and approves the waiting call, or does neither. */
  alwaysAllow: takes(z.strictObject({ request_id: id, rules: UncheckedRules.min(1) })).returns<null>(),
  forgetPlanRules: takes(z.strictObject({ path })).returns<null>(),

  listRefusals: takes(z.strictObject({ rule: id.optional(), run_id: id.optional(), limit: count.max(5000) })).returns<{
    refusals: RefusalSummary[];
    counts: RefusalCount[];
  }>(),
  refusalDetail: takes(z.strictObject({ ...run, seq: count })).returns<RefusalDetail | null>(),
  /** Runs code in a confined child. It calls off the try before it. */
  tryCode: takes(
    z.strictObject({
      code: z.string().max(1_000_000),
      setting: z.union([
        z.strictObject({ ...run, seq: count }),
        z.strictObject({ syntax: z.enum(["default", "extended"]) }),
      ]),
    }),
  ).returns<ScratchResult | null>(),
  stopTrying: takes(none).returns<null>(),

  /** Without a path, shows a file dialog. A path must be one that the person has opened before. */
  openPlan: takes(z.strictObject({ path: path.optional() })).returns<PlanDocument | null>(),
  /** Opens any path, so only the preload script calls it, with the path of a file that was dropped. */
  openDropped: takes(z.strictObject({ path })).returns<PlanDocument>(),
  /** The plan as it ran, whatever its file says now. */
  planOfRun: takes(z.strictObject(run)).returns<{ document: PlanDocument; file_differs: boolean }>(),
  savePlan: takes(z.strictObject({ document: PlanDocument, save_as: z.boolean() })).returns<PlanDocument | null>(),
  previewPlan: takes(
    z.strictObject({
      document: PlanDocument,
      model_id: id.nullable(),
      continues: id.nullish(),
      drop: z.array(z.enum(CARRIED)).optional(),
    }),
  ).returns<PlanPreview>(),
  /** Starts the MCP servers that a plan uses, to list their tools. Later dry runs go by what they offered. */
  checkServers: takes(z.strictObject({ document: PlanDocument })).returns<null>(),
  /** The person's word on what a model's earlier, unpriced calls cost. */
  priceEarlierCalls: takes(z.strictObject({ model: z.string().max(1000), price: EarlierPrice })).returns<null>(),
  planLibrary: takes(none).returns<{ recent: string[]; templates: Template[] }>(),
  planSchema: takes(none).returns<Record<string, unknown>>(),
  /** Asks for a folder, copies the template and its inputs into it, and opens the copy. */
  copyTemplate: takes(z.strictObject({ name: id })).returns<PlanDocument | null>(),
  /** Tells main whether closing the window would lose an edit. */
  setUnsaved: takes(z.strictObject({ unsaved: z.boolean() })).returns<null>(),

  readSettings: takes(none).returns<SettingsState>(),
  /** Saves nothing when it returns clashes. */
  saveSettings: takes(SettingsDraft).returns<SettingsState & { clashes: Clash[] }>(),
  /** Tells main whether to ask about the Settings screen's draft before quitting. */
  setUnsavedSettings: takes(z.strictObject({ unsaved: z.boolean() })).returns<null>(),
  /** A null key deletes the stored one. No call ever returns a key. */
  setApiKey: takes(
    z.strictObject({ model_id: id, key: z.string().min(1).max(4096).nullable() }),
  ).returns<SettingsState>(),
  /** `key`, here and below, lets the person try a key before saving it. */
  readListing: takes(
    z.strictObject({ base_url: z.string().max(4096), model: z.string().max(1000) }),
  ).returns<Listing>(),
  listModels: takes(z.strictObject({ model: ModelSettings, key: z.string().max(4096).optional() })).returns<string[]>(),
  testConnection: takes(
    z.strictObject({ model: ModelSettings, key: z.string().max(4096).optional() }),
  ).returns<ConnectionReport>(),
  listMcpTools: takes(
    z.strictObject({ ...mcpServer, saved_as: id.optional(), secrets: TypedSecrets.optional() }),
  ).returns<{ name: string; description: string; claims: Record<string, unknown> | null }[]>(),
  serverSecrets: takes(z.strictObject(mcpServer)).returns<SecretsState>(),
  /** Opens the browser, and returns when the person has signed in there, or `signOut` has called it off. */
  signIn: takes(z.strictObject(mcpServer)).returns<null>(),
  signOut: takes(z.strictObject(mcpServer)).returns<null>(),
  testWebhook: takes(WebhookSettings).returns<Delivery>(),
  lastDelivery: takes(z.strictObject({ url: text })).returns<Delivery | null>(),
  cronLine: takes(z.strictObject({ path, model_id: id.nullable() })).returns<CronLine>(),
  sandboxInfo: takes(none).returns<SandboxFacts>(),
  /** Why commands cannot be confined here. Null when they can. */
  confinementProblem: takes(none).returns<Refusal | null>(),
  pythonEnv: takes(none).returns<EnvState & { progress: Progress | null }>(),
  /** Returns once the change has begun. `pythonEnv` tells how it goes. */
  changePythonEnv: takes(EnvChange).returns<null>(),
  cancelPythonEnvChange: takes(none).returns<null>(),
  pickPythonEnv: takes(none).returns<string | null>(),
  copyText: takes(z.strictObject({ text })).returns<null>(),
};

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

export interface CronLine {
  line: string;
  /** What would keep the run from starting in an empty environment. */
  problems: Refusal[];
}

export type CallName = keyof typeof CALLS;
/** The calls whose argument the page chooses. */
export type PageCallName = Exclude<CallName, "openDropped" | "sortDropped">;
export type CallInput<Name extends CallName> = z.input<(typeof CALLS)[Name]["input"]>;
export type CallResults = { [Name in CallName]: Required<(typeof CALLS)[Name]>["result"] };

/** A thrown error would cross IPC as its message alone, so refusals travel as values. */
export type Reply<Value> = { ok: true; value: Value } | { ok: false; failure: Failure };

export type { Failure, PlanDocument };

export type Screen = "runs" | "approvals" | "refusals" | "plans" | "rules" | "reports" | "settings";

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

/** What main sends to the page without being called. Pushes start after the page's first `appState` call. */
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
  [Name in PageCallName]: (input: CallInput<Name>) => Promise<Reply<CallResults[Name]>>;
} & {
  onPush(listener: (push: Push) => void): () => void;
  /** Opens a file that was dropped on the window. Only a real file has a path, so the page cannot name one of its own. */
  openDropped(file: File): Promise<Reply<PlanDocument>>;
  sortDropped(files: File[]): Promise<Reply<Picked>>;
};
