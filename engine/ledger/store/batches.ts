import type { EventKind, RunEvent } from "../events.ts";
import type { BatchItem, ItemState } from "../folds/batch.ts";
import { usageIn } from "../folds/usage.ts";
import type { Db } from "./database.ts";
import { ofCallOrRequest } from "./items.ts";
import { IS_PARKED } from "./parked.ts";

const OF_ITEM = "run_id = @run_id AND batch_item = @batch_item";
const IN_STATES = "(@states IS NULL OR state IN (SELECT value FROM json_each(@states)))";

/** A batch in one run. */
export interface BatchPlace {
  run_id: string;
  node_id: string;
}

export interface ItemQuery extends BatchPlace {
  states?: ItemState[];
  /** Found in an item's label, answer or message, ignoring the case of ASCII letters. */
  text?: string;
  /** Those after this `batch_item`, and then past `offset` more. */
  after?: number;
  offset?: number;
  limit: number;
  /** Cuts each answer to this many characters. */
  chars?: number;
}

function foldItem(db: Db, event: RunEvent, batch_item: number): void {
  const place = { run_id: event.run_id, batch_item };
  const update = (set: string, values: object = {}): unknown =>
    db.run(`UPDATE batch_items SET ${set} WHERE ${OF_ITEM}`, { ...place, ...values });
  if (event.kind === "item_started") update("state = 'running', first_seq = @seq", { seq: event.seq });
  else if (event.kind === "request_opened") update("state = 'waiting', requests = requests + 1");
  else if (event.kind === "request_closed" && event.resolution.outcome !== "parked")
    update("state = iif(requests > 1, 'waiting', 'running'), requests = requests - 1");
  else if (event.kind === "item_finished") {
    const { state, output, seq } = event;
    const why = state === "done" ? { code: "", message: "" } : { code: event.code, message: event.message };
    update("state = @state, output = @output, code = @code, message = @message, last_seq = @seq", {
      state,
      output,
      seq,
      ...why,
    });
  } else if (event.kind === "model_replied" || event.kind === "model_failed") {
    const { tokens, cost_usd } = usageIn(event) ?? {};
    update("tokens = tokens + @tokens, cost_usd = cost_usd + @cost_usd", { tokens, cost_usd });
  }
}

export function foldBatches(db: Db, event: RunEvent): void {
  const { run_id, node_id, batch_item } = event;
  if (batch_item !== undefined) foldItem(db, event, batch_item);
  else if (event.kind === "items_listed") {
    for (const [index, { name, label, key, kept }] of event.items.entries())
      db.run(
        `INSERT INTO batch_items (run_id, batch_item, node_id, name, label, key, state, output, kept_from, code, message)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
        ...[run_id, event.from + index, node_id, name, label, key],
        ...(kept ? [kept.failure ? "failed" : "done", kept.output, kept.run_id] : ["queued", "", null]),
        ...[kept?.failure?.code ?? "", kept?.failure?.message ?? ""],
      );
  } else if (event.kind === "items_skipped") {
    const listed = "batch_item IN (SELECT value FROM json_each(?))";
    db.run(
      `UPDATE batch_items SET state = 'skipped' WHERE run_id = ? AND ${listed}`,
      run_id,
      JSON.stringify(event.batch_items),
    );
  } else if (event.kind === "run_finished") {
    const ended = "iif(state = 'waiting' AND @parked, 'parked', 'unfinished')";
    const parked = Number(event.code === "G6_E_PARKED");
    if (event.status === "killed")
      db.run("UPDATE batch_items SET state = 'unfinished' WHERE run_id = ? AND state = 'parked'", run_id);
    db.run(`UPDATE batch_items SET state = ${ended} WHERE run_id = @run_id AND state IN ('running', 'waiting')`, {
      run_id,
      parked,
    });
  }
}

/** A page of a batch's table, and how many rows fit the query in all. */
export function batchItems(db: Db, query: ItemQuery): { items: BatchItem[]; total: number } {
  const { run_id, node_id, states, text = "", after = -1, offset = 0, limit, chars = 2 ** 30 } = query;
  const filter = { run_id, node_id, states: states ? JSON.stringify(states) : null, text };
  const rows = `batch_items INDEXED BY batch_items_in_order WHERE run_id = @run_id AND node_id = @node_id AND ${IN_STATES}
    AND (@text = '' OR instr(lower(label || ' ' || output || ' ' || message), lower(@text)))`;
  const items = db.all<BatchItem>(
    `SELECT batch_item, node_id, label, state, substr(output, 1, @chars) output, code, message, tokens, cost_usd, kept_from
     FROM ${rows} AND batch_item > @after ORDER BY batch_item LIMIT @limit OFFSET @offset`,
    { ...filter, after, offset, limit, chars },
  );
  // Someone who reads every page must not pay for a count with each.
  const counted = after < 0 ? db.get<{ total: number }>(`SELECT count(*) total FROM ${rows}`, filter) : undefined;
  return { items, total: counted?.total ?? -1 };
}

/** An item as earlier runs left it. */
export interface EarlierItem {
  id: number;
  name: string;
  label: string;
  key: string;
  state: ItemState;
  output: string;
  code: string;
  message: string;
  run_id: string;
  /** Whether it was begun there. */
  begun: number;
}

export function earlierItems(db: Db, place: BatchPlace, after: number, limit: number): EarlierItem[] {
  return db.all(
    `SELECT batch_item id, name, label, key, state, iif(state = 'done', output, '') output, coalesce(kept_from, run_id) run_id,
       code, message, first_seq IS NOT NULL begun FROM batch_items INDEXED BY batch_items_in_order
     WHERE run_id = @run_id AND node_id = @node_id AND batch_item > @after ORDER BY batch_item LIMIT @limit`,
    { ...place, after, limit },
  );
}

const OUTSIDE_CHAIN = "other.run_id NOT IN (SELECT value FROM json_each(@continues))";
const OTHERS = `batch_items mine JOIN batch_items other ON other.key = mine.key
  WHERE mine.run_id = @run_id AND mine.node_id = @node_id AND mine.state = 'queued'
    AND other.run_id != @run_id AND ${OUTSIDE_CHAIN}`;
/** The same for a dry run's items, which are on no record. */
const OTHERS_BY_KEY = `json_each(@keys) mine CROSS JOIN batch_items other ON other.key = mine.value WHERE ${OUTSIDE_CHAIN}`;

/** A live or parked run that has yet to list its items holds those of the run that it continues. */
const WITH_HOLDERS = `WITH RECURSIVE holders (run_id) AS MATERIALIZED (
  SELECT run_id FROM runs WHERE live_host IS NOT NULL OR ${IS_PARKED}
  UNION SELECT state ->> '$.summary.continues' FROM holders JOIN runs USING (run_id)
    WHERE NOT EXISTS (SELECT 1 FROM batch_items WHERE run_id = holders.run_id AND node_id = @node_id))`;

/** Whether the run of the row `other` has finished its item or still holds it. */
const isTaken = (listedFirst: string): string => `(other.state = 'done'
  OR ${listedFirst} AND other.state NOT IN ('failed', 'skipped') AND other.run_id IN holders)`;

const attemptsAmong = (others: string): string =>
  `SELECT other.run_id, other.node_id, other.name FROM ${others} AND other.first_seq IS NOT NULL ORDER BY other.id`;

/**
 * This batch's queued items that a run outside its chain has taken. Of two runs that list an item at once, the one that
 * listed it first holds it.
 */
export function takenItems(db: Db, place: BatchPlace, continues: readonly string[]): number[] {
  return db
    .all<{ batch_item: number }>(
      `${WITH_HOLDERS} SELECT DISTINCT mine.batch_item FROM ${OTHERS} AND ${isTaken("other.id < mine.id")} ORDER BY 1`,
      { ...place, continues: JSON.stringify(continues) },
    )
    .map(({ batch_item }) => batch_item);
}

/** `takenItems` for a dry run. */
export function takenKeys(db: Db, node_id: string, keys: readonly string[], continues: readonly string[]): string[] {
  const sql = `${WITH_HOLDERS} SELECT DISTINCT other.key FROM ${OTHERS_BY_KEY} AND ${isTaken("true")}`;
  return db
    .all<{ key: string }>(sql, { node_id, keys: JSON.stringify(keys), continues: JSON.stringify(continues) })
    .map(({ key }) => key);
}

type Attempt = BatchPlace & { name: string };

/** Where runs outside this one's chain began one of its queued items, oldest first. */
export function otherAttempts(db: Db, place: BatchPlace, continues: readonly string[]): Attempt[] {
  return db.all(attemptsAmong(OTHERS), { ...place, continues: JSON.stringify(continues) });
}

/** `otherAttempts` for a dry run. */
export function attemptsAtKeys(db: Db, keys: readonly string[], continues: readonly string[]): Attempt[] {
  return db.all(attemptsAmong(OTHERS_BY_KEY), { keys: JSON.stringify(keys), continues: JSON.stringify(continues) });
}

/** The run's own events. While items are at work every step is an item's, which saves reading most bodies. */
export const EVENTS_OF_NO_ITEM = `NOT EXISTS (
  WITH spans AS MATERIALIZED (
    SELECT min(first_seq) first, max(last_seq) last FROM batch_items WHERE run_id = @run_id GROUP BY node_id)
  SELECT 1 FROM spans WHERE seq >= first AND (
    seq <= last AND kind IN ('item_started', 'item_finished', 'model_called', 'code_started', 'tool_called')
    OR body -> '$.batch_item' IS NOT NULL))`;

/** The condition that finds one item's events, which lie among those of the items that worked beside it. */
export const EVENTS_OF_ITEM = `run_id = @run_id AND body ->> '$.batch_item' = @batch_item
  AND seq BETWEEN (SELECT first_seq FROM batch_items WHERE ${OF_ITEM})
  AND (SELECT coalesce(last_seq, 1 << 62) FROM batch_items WHERE ${OF_ITEM})`;

/** An item's events of these kinds, in order, and then what people have since said of its calls' outcomes. */
export function itemEvents(db: Db, place: BatchPlace, name: string, kinds: readonly EventKind[]): RunEvent[] {
  const found = "SELECT batch_item FROM batch_items WHERE run_id = @run_id AND node_id = @node_id AND name = @name";
  const batch_item = db.get<{ batch_item: number }>(found, { ...place, name })?.batch_item ?? -1;
  const rest = `INDEXED BY events_in_order WHERE kind IN (SELECT value FROM json_each(@kinds)) AND ${EVENTS_OF_ITEM} ORDER BY seq`;
  const events = db.events(rest, { run_id: place.run_id, batch_item, kinds: JSON.stringify(kinds) });
  const ofCalls = events.flatMap(({ kind, item }) =>
    kind === "tool_started" ? ofCallOrRequest(db, place.run_id, item ?? 0) : [],
  );
  return [...events, ...ofCalls.filter(({ kind }) => kind === "call_settled")];
}
