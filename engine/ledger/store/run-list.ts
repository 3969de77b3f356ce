// Queries for the summaries of runs.
import type { RunEvent } from "../events.ts";
import { NO_CALLS } from "../folds/calls.ts";
import type { RunState } from "../folds/summary.ts";
import type { RunSummary } from "../ledger.ts";
import type { Db } from "./database.ts";
import { IN_LIST, type Page } from "./query.ts";

const TAIL_EVENTS = 500;

/** The state of a run from an older Holdpoint does not say, so its events are asked. */
const DRAFT_REJECTED = `coalesce(state ->> '$.summary.draft_rejected', EXISTS (
  SELECT 1 FROM events WHERE run_id = runs.run_id AND kind = 'draft_reviewed' AND NOT body ->> '$.accepted'))`;

export type Tail = { last: number; more: boolean; events: RunEvent[]; runs: RunSummary[] };

/** The events after row `after`, across all runs. With null, only where the ledger now ends. */
export function tail(db: Db, after: number | null): Tail {
  const from = after ?? db.get<{ id: number | null }>("SELECT max(id) id FROM events")?.id ?? 0;
  const rows = db.all<{ id: number; body: string }>(
    "SELECT id, body FROM events WHERE id > ? ORDER BY id LIMIT ?",
    from,
    TAIL_EVENTS,
  );
  const events: RunEvent[] = rows.map(({ body }) => JSON.parse(body));
  const ids = events.flatMap((event) =>
    event.kind === "run_started" ? [event.run_id, event.continues] : event.run_id,
  );
  const changed = ids.length > 0 ? summaries(db, `AND run_id ${IN_LIST}`, JSON.stringify([...new Set(ids)])) : [];
  return { last: rows.at(-1)?.id ?? from, more: rows.length === TAIL_EVENTS, events, runs: changed };
}

export function runs(db: Db, { limit = 200, offset = 0 }: Page = {}): RunSummary[] {
  return summaries(db, "ORDER BY id DESC LIMIT ? OFFSET ?", limit, offset);
}

export function openRuns(db: Db): RunSummary[] {
  return summaries(
    db,
    `AND (live_host IS NOT NULL OR continued_by IS NULL AND (state ->> '$.summary.code' = 'G6_E_PARKED'
    OR state ->> '$.summary.source' = 'plan' AND state ->> '$.summary.unsettled_calls' > 0))`,
  );
}

export function findRuns(db: Db, prefix: string): RunSummary[] {
  return summaries(db, "AND run_id >= ? AND run_id < ? LIMIT 20", prefix, `${prefix}~`);
}

export function lastRunOf(db: Db, planKey: string): RunSummary | null {
  return summaries(db, "AND state ->> '$.summary.plan_key' = ? ORDER BY id DESC LIMIT 1", planKey)[0] ?? null;
}

function summaries(db: Db, rest: string, ...values: unknown[]): RunSummary[] {
  const rows = db.all<{ state: string; calls: string | null; continued_by: string | null; rejected: number }>(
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
