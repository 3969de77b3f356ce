import { z } from "zod";
import type { Failure, Refusal } from "../../engine/core/halt.ts";
import type { RunEvent, StreamChunk } from "../../engine/ledger/events.ts";
import type { PastDecision, RunSummary } from "../../engine/ledger/ledger.ts";
import { Answer } from "../../engine/policy/approvals/answer.ts";
import type { ApprovalRequest, Grant } from "../../engine/policy/approvals/requests.ts";
import type { StopReceipt, StopState } from "../../engine/policy/stop/state.ts";
import { BATCH_CALLS } from "./batches.ts";
import { CHANGE_CALLS } from "./changes.ts";
import { COMMAND_LINE_CALLS } from "./command-line.ts";
import { id, none, page, takes, text } from "./declare-call.ts";
import { type Picked, PLAN_CALLS, type PlanDocument } from "./plans.ts";
import { REFUSAL_CALLS } from "./refusals.ts";
import { REPORT_CALLS } from "./reports.ts";
import { RULE_CALLS } from "./rules.ts";
import { RUN_CALLS } from "./runs.ts";
import { type CronLine, SETTINGS_CALLS, type SettingsState } from "./settings.ts";
import { STORY_CALLS } from "./story.ts";

/**
 * Every call from the page. To add one, declare it in the file of its subject and answer it in app/main/calls.
 * A call that opens a dialog returns null when the person cancels.
 */
export const CALLS = {
  appState: takes(none).returns<AppState>(),
  /** Returns what could not be written. The stop holds regardless. */
  engageStop: takes(none).returns<string[]>(),
  stopReceipt: takes(none).returns<StopReceipt>(),
  rearm: takes(z.strictObject({ confirmation: z.string().max(100) })).returns<null>(),

  ...RUN_CALLS,
  ...RULE_CALLS,
  ...REFUSAL_CALLS,
  ...SETTINGS_CALLS,
  ...CHANGE_CALLS,
  ...BATCH_CALLS,
  ...COMMAND_LINE_CALLS,
  ...REPORT_CALLS,
  ...STORY_CALLS,
  ...PLAN_CALLS,

  decide: takes(z.strictObject({ request_id: id, answer: Answer })).returns<{ continued_as: string } | null>(),
  revokeGrant: takes(z.strictObject({ grant_id: id })).returns<null>(),
  listDecisions: takes(page).returns<PastDecision[]>(),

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

export type CallName = keyof typeof CALLS;
/** The calls whose argument the page chooses. */
export type PageCallName = Exclude<CallName, "openDropped" | "sortDropped">;
export type CallInput<Name extends CallName> = z.input<(typeof CALLS)[Name]["input"]>;
export type CallResults = { [Name in CallName]: Required<(typeof CALLS)[Name]>["result"] };

/** A thrown error would cross IPC as its message alone, so refusals travel as values. */
export type Reply<Value> = { ok: true; value: Value } | { ok: false; failure: Failure };

export type { CronLine, Failure, PlanDocument, SettingsState };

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
