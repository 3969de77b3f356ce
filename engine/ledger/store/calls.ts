import type { LimitCharge } from "../../policy/gate/decision.ts";
import {
  type CallIdentity,
  type History,
  type HistoryQuery,
  keysOf,
  keysToFind,
  type Repeat,
} from "../../policy/gate/history.ts";
import type { RunEvent, RunSource } from "../events.ts";
import { callsIn, NO_CALLS } from "../folds/calls.ts";
import type { RuleUse } from "../ledger.ts";
import type { Db } from "./database.ts";

// The tables behind repeats, rules' limits and the counts of how calls ended. They hold digests and numbers alone.

const DAY_MS = 86_400_000;
const OF_CALL = "run_id = @run_id AND item = @item";
const NOT_THIS_CALL = `NOT (${OF_CALL})`;
const IN_CONTINUED = "run_id IN (SELECT value FROM json_each(@continues))";

type Writes = Pick<Db, "run">;
type Place = Pick<HistoryQuery, "run_id" | "item">;

/** `shared`: whether an unknown outcome of it matters to other runs too. */
export function enterCall(
  db: Writes,
  place: Place,
  identity: CallIdentity | null,
  charges: readonly LimitCharge[],
  at: number,
  shared: boolean,
): void {
  db.run(`DELETE FROM outward_calls WHERE ${OF_CALL}`, place);
  db.run(`UPDATE rule_uses SET amount = 0 WHERE ${OF_CALL}`, place);
  const { run_id, item } = place;
  for (const [index, key] of (identity ? keysOf(identity) : []).entries()) {
    const flags = [index === 0, identity?.once, shared].map(Number);
    db.run("REPLACE INTO outward_calls VALUES (?, ?, ?, 'started', ?, ?, ?)", key, run_id, item, ...flags);
  }
  for (const { rule_id, name_id, amount } of charges)
    db.run("REPLACE INTO rule_uses VALUES (?, ?, ?, ?, ?, ?)", run_id, item, rule_id, name_id, at, amount);
}

function settle(db: Writes, place: Place, happened: boolean | null): void {
  if (happened === false) db.run(`DELETE FROM outward_calls WHERE ${OF_CALL}`, place);
  else
    db.run(`UPDATE outward_calls SET state = @state WHERE ${OF_CALL}`, {
      ...place,
      state: happened ? "done" : "unknown",
    });
  if (!happened) return;
  // Once a person has let the same call through to its end, the earlier doubt holds no further ones.
  db.run(
    `DELETE FROM outward_calls WHERE (run_id, item) IN (SELECT run_id, item FROM outward_calls
       WHERE state = 'unknown' AND NOT once AND key IN (SELECT key FROM outward_calls WHERE ${OF_CALL} AND exact))`,
    place,
  );
}

export function foldCalls(db: Writes, event: RunEvent, source: RunSource): void {
  const { run_id, at } = event;
  const place = { run_id, item: event.item ?? 0 };
  if (event.kind === "tool_decided") {
    for (const id of event.rule_ids ?? [])
      db.run("INSERT OR IGNORE INTO rule_uses VALUES (?, ?, ?, ?, ?, 0)", run_id, place.item, id, id, at);
  } else if (event.kind === "tool_started") {
    const { call, digest, outward, name = call.tool, once = false, charges = [] } = event;
    // The hook and the client often report no result, as when their own user turns a call down.
    const shared = source === "plan" || source === "proxy";
    if (outward || charges.length > 0)
      enterCall(db, place, outward ? { name, arguments: call.arguments, digest, once } : null, charges, at, shared);
  } else if (event.kind === "call_settled") {
    settle(db, place, event.happened);
  } else if (event.kind === "tool_finished") {
    const { status } = event;
    if (status === "ok" || status === "failed" || status === "unknown")
      settle(db, place, status === "unknown" ? null : status === "ok");
    else enterCall(db, place, null, [], at, false);
  }
  const added = callsIn(event);
  if (!added) return;
  db.run(
    `INSERT INTO call_counts VALUES (@run_id, @ok, @failed, @refused, @rejected, @unknown) ON CONFLICT DO UPDATE SET
       ok = ok + @ok, failed = failed + @failed, refused = refused + @refused, rejected = rejected + @rejected,
       unknown = unknown + @unknown`,
    { run_id, ...NO_CALLS, ...added },
  );
}

function repeatOf(db: Db, { run_id, item, continues, identity }: HistoryQuery): Repeat | null {
  if (!identity) return null;
  const found = keysToFind(identity).flatMap((keys) =>
    db.all<{ state: string; near: number }>(
      `SELECT DISTINCT state, run_id = @run_id OR ${IN_CONTINUED} near FROM outward_calls this
       WHERE key = @first AND ${NOT_THIS_CALL}
         AND (@once OR ${IN_CONTINUED} AND (state = 'done' OR shared)
           OR state = 'unknown' AND NOT @optional AND (shared OR run_id = @run_id))
         AND NOT EXISTS (SELECT 1 FROM json_each(@keys) wanted WHERE NOT EXISTS (
           SELECT 1 FROM outward_calls WHERE key = wanted.value AND run_id = this.run_id AND item = this.item))`,
      {
        run_id,
        item,
        continues: JSON.stringify(continues),
        once: Number(identity.once),
        optional: Number(identity.resultOptional ?? false),
        first: keys[0],
        keys: JSON.stringify(keys),
      },
    ),
  );
  if (found.length === 0) return null;
  const separate = found.every(({ near }) => !near);
  return { outcome: found.some(({ state }) => state !== "done") ? "unknown" : "done", separate };
}

function spentOn(
  db: Db,
  { rule_id, name_id, per }: Omit<LimitCharge, "amount" | "max">,
  asker: Omit<HistoryQuery, "identity" | "charges">,
): number {
  const within = per === "day" ? "at > @since" : `(run_id = @run_id OR ${IN_CONTINUED})`;
  const { run_id, item, continues } = asker;
  const sql = `SELECT total(amount) spent FROM (SELECT max(amount) amount FROM rule_uses
    WHERE (rule_id = @rule_id OR name_id = @name_id) AND ${within} AND ${NOT_THIS_CALL} GROUP BY run_id, item)`;
  const values = { rule_id, name_id, run_id, item, continues: JSON.stringify(continues), since: Date.now() - DAY_MS };
  return db.get<{ spent: number }>(sql, values)?.spent ?? 0;
}

export function callHistory(db: Db, query: HistoryQuery): History {
  return { repeat: repeatOf(db, query), spent: query.charges.map((charge) => spentOn(db, charge, query)) };
}

export function ruleUse(db: Db, { id, limit }: { id: string; limit: Omit<LimitCharge, "amount"> | null }): RuleUse {
  const sql = "SELECT count(*) fired, max(at) last_at, run_id FROM rule_uses WHERE rule_id = ?";
  const { fired = 0, last_at = null, run_id = null } = db.get<RuleUse & { run_id: string | null }>(sql, id) ?? {};
  return { fired, last_at, spent: limit && spentOn(db, limit, { run_id: run_id ?? "", item: -1, continues: [] }) };
}

/** When a continuation is deleted, the run before it can be continued again. What it did must still count there. */
export function handCallsBack(db: Db, from: string, to: string): void {
  for (const table of ["outward_calls", "rule_uses"]) {
    // Under numbers that no call of that run has.
    const last = db.get<{ item: number | null }>(`SELECT max(item) item FROM ${table} WHERE run_id = ?`, to)?.item ?? 0;
    db.run(`UPDATE ${table} SET run_id = ?, item = item + ? WHERE run_id = ?`, to, Math.max(last, 2 ** 32), from);
  }
}
