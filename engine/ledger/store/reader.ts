import type { EventKind, EventOf, RunEvent } from "../events.ts";
import { NO_CALLS } from "../folds/calls.ts";
import { CHANGE_KINDS } from "../folds/changes.ts";
import { LOG_OPENERS, type LogEntry, type LogFilter } from "../folds/log.ts";
import { emptyView, foldRun, type RunView, VIEW_KINDS, withNothingReserved } from "../folds/run-view.ts";
import { partOf } from "../folds/story.ts";
import type { RunState } from "../folds/summary.ts";
import type { Ledger, PastDecision, RunSummary, StartedCall } from "../ledger.ts";
import type { ReportFilter } from "../reports/filter.ts";
import { countDecisions, decisionRows, reportedPlans, spendRows, spendTotals } from "../reports/queries.ts";
import { type SearchPlace, search } from "../search/search.ts";
import {
  attemptsAtKeys,
  type BatchPlace,
  batchItems,
  EVENTS_OF_ITEM,
  EVENTS_OF_NO_ITEM,
  earlierItems,
  type ItemQuery,
  itemEvents,
  otherAttempts,
  takenItems,
  takenKeys,
} from "./batches.ts";
import { callHistory, ruleUse } from "./calls.ts";
import { FIRST_HASH, verify } from "./chain.ts";
import { Db } from "./database.ts";
import { ofCallOrRequest, rowOf } from "./items.ts";
import { lastCalls } from "./last-calls.ts";
import { parkedRequests, parkedRuns } from "./parked.ts";
import { type TraceQuery, trace } from "./provenance.ts";
import { RecapReader } from "./recaps.ts";
import { refusal, refusals } from "./refusals.ts";
import { stopReceipt } from "./stops.ts";
import { TimelineFold } from "./timeline.ts";
import { totalOf } from "./usage.ts";

const LATEST = Number.MAX_SAFE_INTEGER;
const TAIL_EVENTS = 500;
const DRAWING_STEPS = 4;
const IN_LIST = "IN (SELECT value FROM json_each(?))";
const UNDER_NODE = "substr(node_id || '.', 1, length(@node_id) + 1) = @node_id || '.'";

/** The state of a run from an older Holdpoint does not say, so its events are asked. */
const DRAFT_REJECTED = `coalesce(state ->> '$.summary.draft_rejected', EXISTS (
  SELECT 1 FROM events WHERE run_id = runs.run_id AND kind = 'draft_reviewed' AND NOT body ->> '$.accepted'))`;

type Page = { limit?: number; offset?: number };
type Answer<Method extends keyof Ledger> = Awaited<ReturnType<Ledger[Method]>>;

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

  /** The events after row `after`, across all runs. With null, only where the ledger now ends. */
  tail(after: number | null): { last: number; more: boolean; events: RunEvent[]; runs: RunSummary[] } {
    const from = after ?? this.db.get<{ id: number | null }>("SELECT max(id) id FROM events")?.id ?? 0;
    const rows = this.db.all<{ id: number; body: string }>(
      "SELECT id, body FROM events WHERE id > ? ORDER BY id LIMIT ?",
      from,
      TAIL_EVENTS,
    );
    const events: RunEvent[] = rows.map(({ body }) => JSON.parse(body));
    const ids = events.flatMap((event) =>
      event.kind === "run_started" ? [event.run_id, event.continues] : event.run_id,
    );
    const runs = ids.length > 0 ? this.#summaries(`AND run_id ${IN_LIST}`, JSON.stringify([...new Set(ids)])) : [];
    return { last: rows.at(-1)?.id ?? from, more: rows.length === TAIL_EVENTS, events, runs };
  }

  runs({ limit = 200, offset = 0 }: Page = {}): RunSummary[] {
    return this.#summaries("ORDER BY id DESC LIMIT ? OFFSET ?", limit, offset);
  }

  openRuns(): RunSummary[] {
    return this.#summaries(`AND (live_host IS NOT NULL OR continued_by IS NULL AND (state ->> '$.summary.code' = 'G6_E_PARKED'
      OR state ->> '$.summary.source' = 'plan' AND state ->> '$.summary.unsettled_calls' > 0))`);
  }

  findRuns(prefix: string): RunSummary[] {
    return this.#summaries("AND run_id >= ? AND run_id < ? LIMIT 20", prefix, `${prefix}~`);
  }

  lastRunOf(planKey: string): RunSummary | null {
    return this.#summaries("AND state ->> '$.summary.plan_key' = ? ORDER BY id DESC LIMIT 1", planKey)[0] ?? null;
  }

  view(runId: string, upTo = LATEST): RunView | null {
    const [started, ...events] = this.db.events(
      `WHERE run_id = ? AND kind ${IN_LIST} AND seq <= ? ORDER BY seq`,
      runId,
      JSON.stringify(VIEW_KINDS),
      Math.max(1, upTo),
    );
    if (started?.kind !== "run_started") return null;
    const reading = this.controlsAt(runId, "root", upTo);
    const view = foldRun(emptyView(started), reading ? [...events, reading].sort((a, b) => a.seq - b.seq) : events);
    const last =
      this.db.get<{ last_seq: number }>("SELECT last_seq FROM runs WHERE run_id = ?", runId)?.last_seq ?? view.seq;
    return { ...view, seq: Math.min(last, upTo) };
  }

  controlsAt(run_id: string, node_id: string, upTo = LATEST): EventOf<"controls_read"> | null {
    const rest = `WHERE run_id = @run_id AND kind = 'controls_read' AND seq <= @upTo AND ${UNDER_NODE} ORDER BY seq DESC LIMIT 1`;
    const [reading = null] = this.db.events<EventOf<"controls_read">>(rest, { run_id, node_id, upTo });
    const ended = upTo === LATEST && this.db.get("SELECT 1 FROM runs WHERE run_id = ? AND live_host IS NULL", run_id);
    return reading && ended ? withNothingReserved(reading) : reading;
  }

  events(runId: string, after: number, limit: number): Answer<"events"> {
    return this.#chain(runId, after, limit).map(({ event }) => event);
  }

  eventLines(runId: string, after: number, limit: number): Answer<"eventLines"> {
    return this.#chain(runId, after, limit).map(({ seq, line }) => ({ seq, line }));
  }

  logIndex(run_id: string, { node_id, kinds, batch_item }: LogFilter = {}): number[] {
    const openers = Object.entries(LOG_OPENERS).flatMap(([kind, group]) =>
      kinds?.includes(group) === false ? [] : kind,
    );
    const { seqs = "[]" } =
      this.db.get<{ seqs: string }>(
        `SELECT json_group_array(seq) seqs FROM events
         WHERE run_id = @run_id AND kind IN (SELECT value FROM json_each(@kinds)) AND (@node_id IS NULL OR ${UNDER_NODE})
           ${batch_item === undefined ? "" : `AND ${batch_item === null ? EVENTS_OF_NO_ITEM : EVENTS_OF_ITEM}`}`,
        { run_id, node_id: node_id ?? null, kinds: JSON.stringify(openers), batch_item },
      ) ?? {};
    return Array.from(Uint32Array.from(JSON.parse(seqs)).sort());
  }

  logEntries(runId: string, seqs: readonly number[]): LogEntry[] {
    return this.db
      .events(`WHERE run_id = ? AND seq ${IN_LIST} ORDER BY seq`, runId, JSON.stringify(seqs))
      .map((opener) => ({ seq: opener.seq, events: rowOf(this.db, opener) }));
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
    const drew = "kind = 'tool_finished' AND body -> '$.step' IS NOT NULL AND body -> '$.pictures' IS NOT NULL";
    return this.db
      .events<EventOf<"tool_finished">>(`WHERE run_id = ? AND ${drew} ORDER BY seq DESC LIMIT ${DRAWING_STEPS}`, runId)
      .reverse()
      .flatMap(({ pictures = [] }) => pictures);
  }

  startedCalls(runId: string, { ofItems = true } = {}): StartedCall[] {
    return this.db
      .events<EventOf<"tool_started">>(
        "WHERE run_id = ? AND kind = 'tool_started' AND (? OR body -> '$.batch_item' IS NULL) ORDER BY seq",
        runId,
        Number(ofItems),
      )
      .map((started) => {
        const { run_id, node_id, call, digest, outward } = started;
        const item = started.item ?? 0;
        const last = ofCallOrRequest(this.db, runId, item).findLast(({ kind }) => !CHANGE_KINDS.includes(kind));
        const known = last?.kind === "tool_finished" && last.status !== "unknown" ? last.status === "ok" : null;
        return {
          run_id,
          item,
          node_id,
          call,
          digest,
          outward,
          ended: last?.kind !== "tool_started",
          happened: last?.kind === "call_settled" ? last.happened : known,
        };
      });
  }

  changeEvents(runId: string): Answer<"changeEvents"> {
    const events = this.db.events(
      `WHERE run_id = ? AND kind ${IN_LIST} ORDER BY seq`,
      runId,
      JSON.stringify(CHANGE_KINDS),
    );
    const items = new Set(events.map(({ item }) => item));
    const calls = this.db.all<{ item: number; seq: number }>(
      "SELECT item, seq FROM events WHERE run_id = ? AND kind = 'tool_called'",
      runId,
    );
    return {
      events,
      rows: Object.fromEntries(calls.filter(({ item }) => items.has(item)).map(({ item, seq }) => [item, seq])),
    };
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

  /** The hashes are added to the stored text, since JSON that is parsed and written again need not be the same. */
  #chain(
    runId: string,
    after: number,
    limit: number,
  ): { seq: number; line: string; event: Answer<"events">[number] }[] {
    const sql = "SELECT seq, hash, body FROM events WHERE run_id = ? AND seq >= ? ORDER BY seq LIMIT ?";
    const rows = this.db.all<{ seq: number; hash: string; body: string }>(sql, runId, after, limit + 1);
    return rows
      .flatMap(({ seq, hash, body }, index) => {
        if (seq <= after) return [];
        const hashes = JSON.stringify({ prev_hash: rows[index - 1]?.hash ?? FIRST_HASH, hash });
        const line = `${body.slice(0, -1)},${hashes.slice(1)}`;
        return [{ seq, line, event: JSON.parse(line) }];
      })
      .slice(0, limit);
  }

  #summaries(rest: string, ...values: unknown[]): RunSummary[] {
    const rows = this.db.all<{ state: string; calls: string | null; continued_by: string | null; rejected: number }>(
      `SELECT state, (SELECT run_id FROM runs later WHERE run_id = runs.state ->> '$.summary.continued_by') continued_by,
       ${DRAFT_REJECTED} rejected,
       (SELECT json_object('ok', ok, 'failed', failed, 'refused', refused, 'rejected', rejected, 'unknown', unknown)
         FROM call_counts WHERE run_id = runs.run_id) calls FROM runs WHERE state IS NOT NULL ${rest}`,
      ...values,
    );
    return rows.map(({ state, calls, continued_by, rejected }) => {
      const { summary }: RunState = JSON.parse(state);
      // Its parked items have moved on to that run.
      if (summary.batch && continued_by) summary.batch.waiting = 0;
      // `continued_by` is null again once that run is deleted.
      return { ...summary, continued_by, draft_rejected: rejected === 1, calls: calls ? JSON.parse(calls) : NO_CALLS };
    });
  }
}
