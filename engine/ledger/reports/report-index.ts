import type { Spend } from "../../policy/budget/spend.ts";
import type { EventOf, RunEvent } from "../events.ts";
import { fold } from "../search/text.ts";
import type { Db } from "../store/database.ts";
import { rowSeqOf } from "../store/items.ts";
import { type Slice, sliceAfter } from "../store/slices.ts";
import { cut, DECIDING, type Decided, decisionIn, type RestOfRun } from "./decision-of.ts";
import { AMOUNTS, type Amounts, addAmounts, NO_SPEND } from "./report.ts";

/** Every time zone's midnight falls on one of these, so spend can be kept without knowing the reader's. */
const QUARTER_MS = 900_000;
const SLICE_ROWS = 300;
const READ = `(kind IN ('run_started', 'model_replied', 'model_failed', 'usage_reported') OR ${DECIDING})`;
const IN_RUN = "INDEXED BY events_in_order WHERE run_id = ? AND seq < ?";

const ADD_SPEND = `INSERT INTO report_spend VALUES (@at, @run_id, @model,
    coalesce((SELECT scripted FROM report_runs WHERE run_id = @run_id), 0), ${AMOUNTS.map((name) => `@${name}`).join()})
  ON CONFLICT DO UPDATE SET ${AMOUNTS.map((name) => `${name} = ${name} + @${name}`).join()}`;
const ADD_DECISION = `INSERT INTO report_decisions VALUES (@id, @at, @run_id, @outcome, @decided_by, @seq, @call_item,
  @held_at, @node_id, @item, @action, @subject, @by, @via, @rule, @code, @reason, @words)`;

function amountsOf({ input_tokens, output_tokens, cost_usd, basis, list_price }: Spend): Amounts {
  const estimated = basis === "estimated";
  return {
    calls: 1,
    input_tokens,
    output_tokens,
    known_cost_usd: cost_usd ?? 0,
    estimated_cost_usd: estimated ? (cost_usd ?? 0) : 0,
    unpriced_calls: Number(cost_usd === null),
    estimated_calls: Number(estimated),
    reported_calls: Number(basis === "reported"),
    list_price_calls: Number(list_price === true),
  };
}

/** From the call, since one run may use several models. */
function modelOf(db: Db, event: RunEvent): string {
  if (event.kind === "usage_reported") return event.model;
  const sql = `SELECT body ->> '$.model' model FROM events ${IN_RUN} AND item = ? AND kind = 'model_called'
    ORDER BY seq DESC LIMIT 1`;
  return db.get<{ model: string }>(sql, event.run_id, event.seq, event.item)?.model ?? "";
}

function restOfRun(db: Db, { run_id, seq, item }: RunEvent): RestOfRun {
  return {
    earlier: <Kind extends RunEvent["kind"]>(kind: Kind) =>
      db.events<EventOf<Kind>>(
        `${IN_RUN} AND item = ? AND kind = ? ORDER BY seq DESC LIMIT 1`,
        run_id,
        seq,
        item,
        kind,
      )[0],
    heldItem: (opened, call) =>
      db.get<{ item: number }>(
        `SELECT item FROM events ${IN_RUN} AND kind = 'tool_decided' AND node_id IS ? AND body ->> '$.batch_item' IS ?
           AND body ->> '$.call.call_id' = ? AND body ->> '$.decision.verdict' = 'hold' ORDER BY seq DESC LIMIT 1`,
        run_id,
        opened.seq,
        opened.node_id,
        opened.batch_item ?? null,
        call.call_id,
      )?.item,
    grantor: (id) =>
      db.events<EventOf<"grant_issued">>(
        `${IN_RUN} AND kind = 'grant_issued' AND body ->> '$.grant.grant_id' = ? ORDER BY seq DESC LIMIT 1`,
        run_id,
        seq,
        id,
      )[0],
  };
}

/** A hold has a row until something else decides the call. Returns the id of the hold's event. */
function endHold(db: Db, runId: string, item: number | null): number | undefined {
  const sql = "DELETE FROM report_decisions WHERE run_id = ? AND call_item = ? AND outcome = 'held' RETURNING id";
  return db.all<{ id: number }>(sql, runId, item)[0]?.id;
}

function decisionWrite(db: Db, event: RunEvent, id: number, decided: Decided): () => void {
  const { run_id, at, node_id, batch_item = null } = event;
  const { outcome, decided_by, action, by = null, via = null, rule = null, code = null, call_item = null } = decided;
  const [subject, reason] = [cut(decided.subject), cut(decided.reason ?? "")];
  const label = "SELECT label FROM batch_items WHERE run_id = ? AND batch_item = ?";
  const item = db.get<{ label: string }>(label, run_id, batch_item)?.label ?? null;
  const said = outcome === "passed" ? "" : reason;
  const words = fold([action, subject, by, rule, item, said].join(" "));
  const row = { id, at, run_id, node_id, item, seq: rowSeqOf(db, event), call_item, words };
  const verdict = { outcome, decided_by, action, subject, by, via, rule, code, reason };
  return () => {
    const held_at = endHold(db, run_id, call_item) ?? null;
    // The call on the card is a grant's first use, and the person's answer stands for it.
    if (event.kind !== "tool_started" || held_at !== null) db.run(ADD_DECISION, { ...row, ...verdict, held_at });
  };
}

export function reportSlice(db: Db, after: number): Slice {
  const writes: (() => unknown)[] = [];
  const sums = new Map<string, Amounts & { at: number; run_id: string; model: string }>();
  const last = sliceAfter(db, after, READ, (event, id) => {
    const { run_id } = event;
    if (event.kind === "run_started") {
      const row = [run_id, event.plan.path ?? event.title, event.title, Number(event.model?.scripted ?? false)];
      writes.push(() => db.run("REPLACE INTO report_runs VALUES (?, ?, ?, ?)", ...row));
    } else if ("spend" in event) {
      const { input_tokens, output_tokens, cost_usd } = event.spend;
      if (input_tokens + output_tokens === 0 && cost_usd === 0) return true;
      const [at, model] = [event.at - (event.at % QUARTER_MS), modelOf(db, event)];
      const key = `${at} ${run_id} ${model}`;
      const sum = sums.get(key) ?? { ...NO_SPEND, at, run_id, model };
      addAmounts(sum, amountsOf(event.spend));
      sums.set(key, sum);
    } else {
      const decided = decisionIn(event, restOfRun(db, event));
      if (decided) writes.push(decisionWrite(db, event, id, decided));
      else if (event.kind === "tool_started") writes.push(() => endHold(db, run_id, event.item));
    }
    return writes.length + sums.size < SLICE_ROWS;
  });
  return {
    last,
    write() {
      for (const write of writes) write();
      for (const sum of sums.values()) db.run(ADD_SPEND, sum);
    },
  };
}

/** What a run spent stays, as numbers under a model's name. All that it said goes. */
export function forgetReported(db: Db, runId: string): void {
  db.run("DELETE FROM report_decisions WHERE id IN (SELECT id FROM events WHERE run_id = ?)", runId);
  db.run("DELETE FROM report_runs WHERE run_id = ?", runId);
}
