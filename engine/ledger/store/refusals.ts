import type { EventOf, RunEvent } from "../events.ts";
import type { Ledger, RefusalCount, RefusalDetail, RefusalSummary } from "../ledger.ts";
import type { Db } from "./database.ts";

const ITEM_OF_ROW =
  "(SELECT body ->> '$.batch_item' FROM events WHERE run_id = refusals.run_id AND seq = refusals.seq)";

/** The table knows only that no step ran cleanly in time. Whether the refusal is to blame shows in how its task ended. */
const WITH_FATES = `(
  SELECT run_id, seq, node_id, at, rules, message, title, batch_item, ended_with, CASE
    WHEN fate = 'recovered' OR fate = 'open' AND ended_with = '' THEN fate
    WHEN ended_with = 'G6_E_AGENT_STEP_LIMIT' THEN 'ended_run' ELSE 'cut_short' END fate
  FROM (
    SELECT refusals.*, runs.state ->> '$.summary.title' title, batch_items.batch_item,
      coalesce(nullif(batch_items.code, ''), runs.state ->> '$.summary.code') ended_with
    FROM refusals JOIN runs USING (run_id)
    LEFT JOIN batch_items ON batch_items.run_id = refusals.run_id AND batch_items.batch_item = ${ITEM_OF_ROW}))`;

/** `stepSeq` is the log row of the step that the event ends. */
export function foldRefusals(db: Db, event: RunEvent, stepSeq: number | undefined): void {
  const { run_id, node_id, at } = event;
  if (event.kind === "run_finished")
    db.run("UPDATE refusals SET fate = 'ended_run' WHERE run_id = ? AND fate = 'open'", run_id);
  if (event.kind !== "code_finished") return;
  const { status, violations } = event.result;
  if (status === "ok") {
    db.run(
      `UPDATE refusals SET fate = 'recovered' WHERE run_id = ? AND node_id = ? AND fate = 'open' AND ${ITEM_OF_ROW} IS ?`,
      run_id,
      node_id,
      event.batch_item ?? null,
    );
  } else if (status === "refused") {
    const rules = JSON.stringify([...new Set(violations.map(({ rule }) => rule))]);
    const row = [run_id, stepSeq ?? event.seq, node_id ?? "root", at, rules, violations[0]?.message ?? ""];
    db.run("INSERT INTO refusals VALUES (?, ?, ?, ?, ?, ?, 'open')", ...row);
  }
}

function select(db: Db, rest: string, values: object): RefusalSummary[] {
  const sql = `SELECT * FROM ${WITH_FATES} ${rest}`;
  return db
    .all<Omit<RefusalSummary, "rules"> & { rules: string }>(sql, values)
    .map((row) => ({ ...row, rules: JSON.parse(row.rules) }));
}

export function refusals(
  db: Db,
  { rule, run_id, limit = 500 }: Parameters<Ledger["refusals"]>[0],
): Awaited<ReturnType<Ledger["refusals"]>> {
  const filter = { rule: rule ?? null, run_id: run_id ?? null, limit };
  const inRun = "(@run_id IS NULL OR run_id = @run_id)";
  const hasRule = "(@rule IS NULL OR @rule IN (SELECT value FROM json_each(rules)))";
  return {
    refusals: select(db, `WHERE ${inRun} AND ${hasRule} ORDER BY at DESC, seq DESC LIMIT @limit`, filter),
    counts: db.all<RefusalCount>(
      `SELECT value rule, count(*) total, sum(fate = 'recovered') recovered, sum(fate = 'ended_run') ended_run,
         sum(fate = 'cut_short') cut_short FROM ${WITH_FATES}, json_each(rules) WHERE ${inRun} GROUP BY value ORDER BY total DESC, value`,
      filter,
    ),
  };
}

export function refusal(db: Db, run_id: string, seq: number): RefusalDetail | null {
  const [summary] = select(db, "WHERE run_id = @run_id AND seq = @seq", { run_id, seq });
  if (!summary) return null;
  const nearest = <Kind extends RunEvent["kind"]>(kind: Kind, side: ">=" | ">" | "<"): EventOf<Kind> | undefined => {
    const rest = `WHERE run_id = ? AND kind = ? AND node_id = ? AND seq ${side} ? AND body ->> '$.batch_item' IS ?
      ORDER BY seq ${side === "<" ? "DESC" : ""} LIMIT 1`;
    return db.events<EventOf<Kind>>(rest, run_id, kind, summary.node_id, seq, summary.batch_item)[0];
  };
  const finished = nearest("code_finished", ">");
  const spend = nearest("model_replied", "<")?.spend;
  return {
    ...summary,
    code: nearest("code_started", ">=")?.code ?? "",
    violations: finished?.result.violations ?? [],
    told: finished?.told ?? "",
    next_code: nearest("code_started", ">")?.code ?? null,
    tokens_lost: spend ? spend.input_tokens + spend.output_tokens : 0,
  };
}
