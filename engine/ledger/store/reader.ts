import type { EventKind, EventOf, RunEvent } from "../events.ts";
import type { LogEntry, LogFilter } from "../folds/log.ts";
import type { RunView } from "../folds/run-view.ts";
import { partOf } from "../folds/story.ts";
import type { Ledger, PastDecision, RunSummary, StartedCall } from "../ledger.ts";
import type { ReportFilter } from "../reports/filter.ts";
import { countDecisions, decisionRows, reportedPlans, spendRows, spendTotals } from "../reports/queries.ts";
import { type SearchPlace, search } from "../search/search.ts";
import {
  attemptsAtKeys,
  type BatchPlace,
  batchItems,
  earlierItems,
  type ItemQuery,
  itemEvents,
  otherAttempts,
  takenItems,
  takenKeys,
} from "./batches.ts";
import { callHistory, ruleUse } from "./calls.ts";
import { chained, verify } from "./chain.ts";
import { Db } from "./database.ts";
import { ofCallOrRequest } from "./items.ts";
import { lastCalls } from "./last-calls.ts";
import { changeEvents, controlsAt, drawnPictures, logEntries, logIndex, startedCalls, view } from "./one-run.ts";
import { parkedRequests, parkedRuns } from "./parked.ts";
import { type TraceQuery, trace } from "./provenance.ts";
import { type Answer, IN_LIST, LATEST, type Page } from "./query.ts";
import { RecapReader } from "./recaps.ts";
import { refusal, refusals } from "./refusals.ts";
import { findRuns, lastRunOf, openRuns, runs, type Tail, tail } from "./run-list.ts";
import { stopReceipt } from "./stops.ts";
import { TimelineFold } from "./timeline.ts";
import { totalOf } from "./usage.ts";

/** The queries behind every view. Each call reads one snapshot. */
export class Reader {
  readonly db: Db;
  /** That of the run last asked for, since the window asks again and again while it is live. */
  #timeline: TimelineFold | null = null;
  readonly #recaps: RecapReader;

  constructor(home: string) {
    this.db = new Db(home, "reader");
    this.#recaps = new RecapReader(this.db);
  }

  tail(after: number | null): Tail {
    return tail(this.db, after);
  }

  runs(page?: Page): RunSummary[] {
    return runs(this.db, page);
  }

  openRuns(): RunSummary[] {
    return openRuns(this.db);
  }

  findRuns(prefix: string): RunSummary[] {
    return findRuns(this.db, prefix);
  }

  lastRunOf(planKey: string): RunSummary | null {
    return lastRunOf(this.db, planKey);
  }

  view(runId: string, upTo?: number): RunView | null {
    return view(this.db, runId, upTo);
  }

  controlsAt(runId: string, nodeId: string, upTo?: number): EventOf<"controls_read"> | null {
    return controlsAt(this.db, runId, nodeId, upTo);
  }

  events(runId: string, after: number, limit: number): Answer<"events"> {
    return chained(this.db, runId, after, limit).map(({ event }) => event);
  }

  eventLines(runId: string, after: number, limit: number): Answer<"eventLines"> {
    return chained(this.db, runId, after, limit).map(({ seq, line }) => ({ seq, line }));
  }

  logIndex(runId: string, filter?: LogFilter): number[] {
    return logIndex(this.db, runId, filter);
  }

  logEntries(runId: string, seqs: readonly number[]): LogEntry[] {
    return logEntries(this.db, runId, seqs);
  }

  logParts(runId: string, seqs: readonly number[]): Answer<"logParts"> {
    return this.logEntries(runId, seqs).map(({ seq, events }) => [seq, partOf(events)]);
  }

  recap(runId: string, upTo = LATEST): Answer<"recap"> {
    return this.#recaps.read(runId, upTo);
  }

  trace(query: TraceQuery): Answer<"trace"> {
    return trace(this.db, query);
  }

  drawnPictures(runId: string): Answer<"drawnPictures"> {
    return drawnPictures(this.db, runId);
  }

  startedCalls(runId: string, which?: { ofItems?: boolean }): StartedCall[] {
    return startedCalls(this.db, runId, which);
  }

  changeEvents(runId: string): Answer<"changeEvents"> {
    return changeEvents(this.db, runId);
  }

  batchItems(query: ItemQuery): Answer<"batchItems"> {
    return batchItems(this.db, query);
  }

  earlierItems(place: BatchPlace, after: number, limit: number): Answer<"earlierItems"> {
    return earlierItems(this.db, place, after, limit);
  }

  takenItems(place: BatchPlace, continues: readonly string[]): number[] {
    return takenItems(this.db, place, continues);
  }

  otherAttempts(place: BatchPlace, continues: readonly string[]): Answer<"otherAttempts"> {
    return otherAttempts(this.db, place, continues);
  }

  takenKeys(nodeId: string, keys: readonly string[], continues: readonly string[]): string[] {
    return takenKeys(this.db, nodeId, keys, continues);
  }

  attemptsAtKeys(keys: readonly string[], continues: readonly string[]): Answer<"attemptsAtKeys"> {
    return attemptsAtKeys(this.db, keys, continues);
  }

  lastCalls(planKey: string): Answer<"lastCalls"> {
    return lastCalls(this.db, planKey);
  }

  /** This and `callHistory` are for a dry run's thread, which has no writer. */
  totals(windows: Parameters<Ledger["totals"]>[0]): Answer<"totals"> {
    return windows.map((window) => totalOf(this.db, window));
  }

  callHistory(query: Parameters<Ledger["callHistory"]>[0]): Answer<"callHistory"> {
    return callHistory(this.db, query);
  }

  itemEvents(place: BatchPlace, name: string, kinds: readonly EventKind[]): RunEvent[] {
    return itemEvents(this.db, place, name, kinds);
  }

  taskEvents({ run_id, node_id }: BatchPlace, kinds: readonly EventKind[], after: number, limit: number): RunEvent[] {
    const rest = `INDEXED BY events_in_order WHERE run_id = ? AND seq > ? AND node_id = ? AND kind ${IN_LIST}
      AND body -> '$.batch_item' IS NULL ORDER BY seq LIMIT ?`;
    return this.db.events(rest, run_id, after, node_id, JSON.stringify(kinds), limit);
  }

  parkedRequests(): Answer<"parkedRequests"> {
    return parkedRuns(this.db).flatMap(({ run_id }) => parkedRequests(this.db, run_id));
  }

  decisions({ limit = 100, offset = 0 }: Page = {}): PastDecision[] {
    const rest = "INDEXED BY decisions WHERE kind = 'request_closed' ORDER BY id DESC LIMIT ? OFFSET ?";
    return this.db
      .events<EventOf<"request_closed">>(rest, limit, offset)
      .flatMap(({ run_id, item, resolution, at }) => {
        const [opened] = ofCallOrRequest(this.db, run_id, item ?? 0);
        return opened?.kind === "request_opened"
          ? [{ request: opened.request, resolution, closed_at: at, seq: opened.seq }]
          : [];
      });
  }

  timeline(runId: string): Answer<"timeline"> {
    const isStored = this.db.get("SELECT 1 FROM runs WHERE run_id = ?", runId);
    if (this.#timeline?.runId !== runId || !isStored) this.#timeline = new TimelineFold(runId);
    return this.#timeline.read(this.db);
  }

  search(text: string, from?: SearchPlace): Answer<"search"> {
    return search(this.db, text, from);
  }

  spendRows = (filter: ReportFilter) => spendRows(this.db, filter);
  spendTotals = (filter: ReportFilter) => spendTotals(this.db, filter);
  decisionRows = (filter: ReportFilter, limit: number, before?: number) => decisionRows(this.db, filter, limit, before);
  countDecisions = (filter: ReportFilter) => countDecisions(this.db, filter);
  reportedPlans = () => reportedPlans(this.db);

  refusals(filter: Parameters<Ledger["refusals"]>[0]): Answer<"refusals"> {
    return refusals(this.db, filter);
  }

  refusal(runId: string, seq: number): Answer<"refusal"> {
    return refusal(this.db, runId, seq);
  }

  stopReceipt(): Answer<"stopReceipt"> {
    return stopReceipt(this.db);
  }

  ruleUses(rules: Parameters<Ledger["ruleUses"]>[0]): Answer<"ruleUses"> {
    return rules.map((rule) => ruleUse(this.db, rule));
  }

  verify(runId?: string): Answer<"verify"> {
    return verify(this.db, runId);
  }
}
