import type { Provenance } from "../policy/approvals/addresses.ts";
import type { ApprovalRequest, Person, Resolution, ToolCall } from "../policy/approvals/requests.ts";
import type { Usage } from "../policy/budget/gauge.ts";
import type { UsageStore } from "../policy/budget/windows.ts";
import type { Picture } from "../policy/events.ts";
import type { CallStore } from "../policy/gate/history.ts";
import type { Rehearsal } from "../policy/gate/replay.ts";
import type { OutsideRule, Rule } from "../policy/gate/rule.ts";
import type { CompiledRule } from "../policy/gate/rules.ts";
import type { StopReceipt } from "../policy/stop/state.ts";
import type { StopStore } from "../policy/stop/stop.ts";
import type { Violation } from "../sandbox/types.ts";
import type { EventKind, EventOf, NewEvent, RunEvent, RunSource } from "./events.ts";
import type { BatchItem, BatchProgress } from "./folds/batch.ts";
import type { CallCounts } from "./folds/calls.ts";
import type { LogEntry, LogFilter } from "./folds/log.ts";
import type { Recaps } from "./folds/recap-words.ts";
import type { RunStatus, RunView } from "./folds/run-view.ts";
import type { Part } from "./folds/story.ts";
import type { ReportFilter } from "./reports/filter.ts";
import type { DecisionPage } from "./reports/queries.ts";
import type { SpendRow, SpendTotals, Suggestion } from "./reports/report.ts";
import type { SearchPage, SearchPlace } from "./search/search.ts";
import type { BatchPlace, EarlierItem, ItemQuery } from "./store/batches.ts";
import type { LastCall } from "./store/last-calls.ts";
import type { TraceQuery } from "./store/provenance.ts";

export interface RunSummary {
  run_id: string;
  status: RunStatus;
  title: string;
  source: RunSource;
  host: EventOf<"run_started">["host"];
  plan_path: string | null;
  plan_key: string;
  model: string | null;
  scripted: boolean;
  started_at: number;
  finished_at: number | null;
  /** The code that it ended with; empty while it is live. */
  code: string;
  usage: Usage;
  calls: CallCounts;
  continues: string | null;
  continued_by: string | null;
  /** Calls whose outcome is unknown and that nobody has settled. */
  unsettled_calls: number;
  /** Whether a person has rejected the draft of any of its tasks. */
  draft_rejected: boolean;
  events: number;
  /** Its latest batch, if it has begun one. */
  batch?: BatchProgress;
}

export interface RefusalSummary {
  run_id: string;
  title: string;
  node_id: string;
  /** The step's log row. */
  seq: number;
  at: number;
  rules: string[];
  /** The first offence, for a list. */
  message: string;
  /**
   * `recovered`: a later step of that task ran cleanly. `ended_run`: it used up its turns first. `cut_short`: something
   * else ended it first, such as a crash, a kill or a ceiling. `open`: none of these yet.
   */
  fate: "recovered" | "ended_run" | "cut_short" | "open";
  /** The code that its task ended with; empty until then. */
  ended_with: string;
  /** The item of a batch that it belongs to. */
  batch_item: number | null;
}

export interface RefusalDetail extends RefusalSummary {
  code: string;
  violations: Violation[];
  told: string;
  /** The code of the leaf's next step. */
  next_code: string | null;
  /** The tokens of the model turn that wrote the refused code. */
  tokens_lost: number;
}

export interface RefusalCount {
  rule: string;
  total: number;
  recovered: number;
  ended_run: number;
  cut_short: number;
}

export interface PastDecision {
  request: ApprovalRequest;
  resolution: Resolution;
  closed_at: number;
  /** The request's log row. */
  seq: number;
}

export interface Timeline {
  /** In order. Neighbours are merged when there are more than a view can draw; `seq` is the first one's log row. */
  spans: {
    kind: "model" | "code" | "tool" | "waiting";
    seq: number;
    node_id: string | null;
    start: number;
    end: number;
  }[];
  total_ms: Record<"model" | "code" | "tool" | "waiting", number>;
  /** An even sample of the readings, with the last one always kept. */
  readings: Pick<EventOf<"controls_read">, "seq" | "at" | "gauges" | "usage">[];
}

/** A tool call that was started. `happened` is null while its outcome is unknown and unsettled. */
export interface StartedCall {
  run_id: string;
  item: number;
  node_id: string | null;
  call: ToolCall;
  digest: string;
  outward: boolean;
  /** False while it is still running. */
  ended: boolean;
  happened: boolean | null;
}

export interface RuleUse {
  /** How many calls it has decided, or charged to its limit. */
  fired: number;
  last_at: number | null;
  /** Of its limit, if it has one: in the last 24 hours, or in the latest run that it fired in. */
  spent: number | null;
}

export interface RehearsalQuery {
  rules: Rule[];
  /** The rules to compare with. Without them, the verdicts on record. */
  baseline?: Rule[];
  outside: OutsideRule[];
  /** Without them, every run. */
  run_ids?: string[];
}

export interface Verification {
  ok: boolean;
  chains: number;
  events: number;
  /** For each broken chain, the first fault in it. */
  faults: { run_id: string; seq: number; fault: "edited" | "removed" | "reordered"; message: string }[];
}

/** Every method rejects, with a `code`, when the database cannot be read or written. None blocks the caller's thread. */
export interface Ledger extends UsageStore, StopStore, CallStore {
  /** All or nothing, in order, and on disk when it resolves. */
  append(events: readonly NewEvent[]): Promise<void>;
  /** Hears of events once they are durable, whichever process wrote them, and of the runs they changed. Returns the way to stop. */
  watch(listener: (events: RunEvent[], runs: RunSummary[]) => void): () => void;

  /** Newest first. A limit of -1 is none. */
  runs(page?: { limit?: number; offset?: number }): Promise<RunSummary[]>;
  /** The runs that are live or may need a person, however old. */
  openRuns(): Promise<RunSummary[]>;
  /** The runs whose ids start with `prefix`. */
  findRuns(prefix: string): Promise<RunSummary[]>;
  /** The newest run that has this `plan_key`. */
  lastRunOf(planKey: string): Promise<RunSummary | null>;
  /** The run as it stood after event `upTo`, or now. */
  view(runId: string, upTo?: number): Promise<RunView | null>;
  /** The latest reading at `nodeId` or under it. */
  controlsAt(runId: string, nodeId: string, upTo?: number): Promise<EventOf<"controls_read"> | null>;
  /** A page of a chain, with its hashes. */
  events(runId: string, after: number, limit: number): Promise<(RunEvent & { prev_hash: string; hash: string })[]>;
  /** The same page as text: each event as it was hashed, with the two hashes as its last keys. */
  eventLines(runId: string, after: number, limit: number): Promise<{ seq: number; line: string }[]>;
  /** The `seq` of each row of the step log. */
  logIndex(runId: string, filter?: LogFilter): Promise<number[]>;
  logEntries(runId: string, seqs: readonly number[]): Promise<LogEntry[]>;
  /** What each of these rows is to the story. */
  logParts(runId: string, seqs: readonly number[]): Promise<[seq: number, part: Part][]>;
  /** What the run had done after event `upTo`, or has by now. */
  recap(runId: string, upTo?: number): Promise<Recaps>;
  trace(query: TraceQuery): Promise<Provenance>;
  timeline(runId: string): Promise<Timeline>;
  /** Those of the latest steps of full Python that drew any, oldest first. */
  drawnPictures(runId: string): Promise<Picture[]>;
  startedCalls(runId: string, which?: { ofItems: boolean }): Promise<StartedCall[]>;
  /** A page of a batch's table. `total` is -1 when the query has `after`. */
  batchItems(query: ItemQuery): Promise<{ items: BatchItem[]; total: number }>;
  earlierItems(place: BatchPlace, after: number, limit: number): Promise<EarlierItem[]>;
  takenItems(place: BatchPlace, continues: readonly string[]): Promise<number[]>;
  otherAttempts(place: BatchPlace, continues: readonly string[]): Promise<(BatchPlace & { name: string })[]>;
  takenKeys(nodeId: string, keys: readonly string[], continues: readonly string[]): Promise<string[]>;
  attemptsAtKeys(keys: readonly string[], continues: readonly string[]): Promise<(BatchPlace & { name: string })[]>;
  lastCalls(planKey: string): Promise<LastCall[]>;
  itemEvents(place: BatchPlace, name: string, kinds: readonly EventKind[]): Promise<RunEvent[]>;
  /** A page of one task's events of these kinds, without those of a batch's items. */
  taskEvents(place: BatchPlace, kinds: readonly EventKind[], after: number, limit: number): Promise<RunEvent[]>;
  /** The cards of every parked run, oldest first. */
  parkedRequests(): Promise<ApprovalRequest[]>;
  /** False if the run is not parked. */
  killParked(runId: string, reason: string): Promise<boolean>;
  /** A run's snapshots, changes and undos, with the log row of each call's item. */
  changeEvents(runId: string): Promise<{ events: RunEvent[]; rows: Record<number, number> }>;
  /** Each word of `text` is matched as it is, ignoring case and accents. */
  search(text: string, from?: SearchPlace): Promise<SearchPage>;
  /** Brings the tables behind search and reports up to date, giving way to runs. Those two need no call of this first. */
  index(): Promise<void>;
  spendRows(filter: ReportFilter): Promise<SpendRow[]>;
  spendTotals(filter: ReportFilter): Promise<SpendTotals>;
  decisionRows(filter: ReportFilter, limit: number, before?: number): Promise<DecisionPage>;
  countDecisions(filter: ReportFilter): Promise<number>;
  reportedPlans(): Promise<{ plan: string; title: string }[]>;
  suggestRules(saved: Pick<RehearsalQuery, "rules" | "outside">): Promise<Suggestion[]>;
  /** Newest first. The counts cover the run filter alone. */
  refusals(filter: { rule?: string; run_id?: string; limit?: number }): Promise<{
    refusals: RefusalSummary[];
    counts: RefusalCount[];
  }>;
  refusal(runId: string, seq: number): Promise<RefusalDetail | null>;
  /** Newest first. */
  decisions(page?: { limit?: number; offset?: number }): Promise<PastDecision[]>;

  stopReceipt(): Promise<StopReceipt>;
  ruleUses(rules: Pick<CompiledRule, "id" | "limit">[]): Promise<RuleUse[]>;
  /** Decides recorded calls again under other rules. */
  rehearse(query: RehearsalQuery): Promise<Rehearsal>;
  verify(runId?: string): Promise<Verification>;
  /** Deletes finished runs, keeps the usage that ceilings still need, and records the deletion. Returns their ids. */
  deleteRuns(which: { run_ids: string[] } | { before: number }, person: Person): Promise<string[]>;
  close(): Promise<void>;
}
