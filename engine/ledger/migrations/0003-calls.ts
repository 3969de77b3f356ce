import type { Database } from "better-sqlite3";
import type { RunEvent, RunSource } from "../events.ts";
import { foldCalls } from "../store/calls.ts";

const TABLES = `
  CREATE TABLE outward_calls (
    key TEXT NOT NULL,
    run_id TEXT NOT NULL,
    item INTEGER NOT NULL,
    state TEXT NOT NULL,
    exact INTEGER NOT NULL,
    once INTEGER NOT NULL,
    shared INTEGER NOT NULL,
    PRIMARY KEY (run_id, item, key)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX outward_calls_by_key ON outward_calls (key, state);

  CREATE TABLE rule_uses (
    run_id TEXT NOT NULL,
    item INTEGER NOT NULL,
    rule_id TEXT NOT NULL,
    name_id TEXT NOT NULL,
    at INTEGER NOT NULL,
    amount REAL NOT NULL,
    PRIMARY KEY (run_id, item, rule_id)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX rule_uses_by_rule ON rule_uses (rule_id, at);
  CREATE INDEX rule_uses_by_name ON rule_uses (name_id, at);

  CREATE TABLE call_counts (
    run_id TEXT PRIMARY KEY,
    ok INTEGER NOT NULL,
    failed INTEGER NOT NULL,
    refused INTEGER NOT NULL,
    rejected INTEGER NOT NULL,
    unknown INTEGER NOT NULL
  ) STRICT, WITHOUT ROWID;

  CREATE INDEX decided ON events (id) WHERE kind = 'tool_decided';
`;

/** Adds the tables of calls, and folds the calls on record into them, so that an earlier payment is a repeat. No event changes. */
export function addCalls(db: Database): void {
  db.exec(TABLES);
  const statements = new Map<string, ReturnType<Database["prepare"]>>();
  const run = (sql: string, ...values: unknown[]): number => {
    const statement = statements.get(sql) ?? db.prepare(sql);
    statements.set(sql, statement);
    return (statement.run as (...bound: unknown[]) => { changes: number })(...values).changes;
  };
  const runs = db.prepare("SELECT run_id, state ->> '$.summary.source' source FROM runs WHERE json_valid(state)");
  // A damaged event must not keep the rest from opening. `verify` names it.
  const page = db.prepare(`SELECT seq, body FROM events WHERE run_id = ? AND seq > ?
    AND kind IN ('tool_decided', 'tool_started', 'tool_finished', 'call_settled') AND json_valid(body) ORDER BY seq LIMIT 500`);
  for (const { run_id, source } of runs.all() as { run_id: string; source: RunSource }[]) {
    const onceOnly = new Set<number | null>();
    const after = (seq: number): { seq: number; body: string }[] =>
      page.all(run_id, seq) as { seq: number; body: string }[];
    for (let rows = after(0); rows.length > 0; rows = after(rows.at(-1)?.seq ?? 0)) {
      for (const event of rows.map(({ body }): RunEvent => JSON.parse(body))) {
        if (event.kind === "tool_decided" && ["pay", "send"].includes(event.decision.effect ?? ""))
          onceOnly.add(event.item);
        foldCalls(
          { run },
          event.kind === "tool_started" ? { ...event, once: onceOnly.has(event.item) } : event,
          source,
        );
      }
    }
  }
}
