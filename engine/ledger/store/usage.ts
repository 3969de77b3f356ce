import { hash } from "node:crypto";
import type { Spend } from "../../agent/events.ts";
import { lineageOf } from "../../goal/subtree.ts";
import type { EventOf, RunEvent } from "../events.ts";
import type { Charge, UsageWindow, WindowTotal } from "../ledger.ts";
import type { Db } from "./database.ts";

const HOUR_MS = 3_600_000;
/** The longest rolling window, and a day to spare. */
const KEPT_MS = 31 * 24 * HOUR_MS;

/** Usage outlives the runs that a person deletes, so it holds no text of theirs. */
const keyOf = (text: string): string => hash("sha256", text).slice(0, 16);

/** Whose usage a row is. */
interface Payer {
  plan_key: string;
  spec_digest: string;
  node_id: string;
  goals: string;
  model: string;
}

function payerOf({ plan, plan_key }: EventOf<"run_started">, node_id: string, model: string): Payer {
  const goals = (lineageOf(plan.spec, node_id) ?? []).map(({ spec }) => keyOf(spec.goal)).join(" ");
  return { plan_key: keyOf(plan_key), spec_digest: plan.spec_digest.slice(0, 16), node_id, goals, model };
}

export function reserve(
  db: Db,
  started: EventOf<"run_started">,
  { run_id, item, node_id, model, spend }: Charge,
): void {
  db.run(
    `REPLACE INTO reservations VALUES
     (@run_id, @item, @plan_key, @spec_digest, @node_id, @goals, @model, @input_tokens, @output_tokens, @cost_usd)`,
    { ...payerOf(started, node_id, model), ...spend, run_id, item },
  );
}

export function release(db: Db, runId: string, item: number): void {
  db.run("DELETE FROM reservations WHERE run_id = ? AND item = ?", runId, item);
}

/** Each call is kept by itself and added to its hour, so that a month's window reads hours and not calls. */
function addUsage(db: Db, payer: Payer, spend: Spend, at: number): void {
  if (spend.input_tokens + spend.output_tokens === 0 && spend.cost_usd === 0) return;
  const row = { ...payer, ...spend, estimated: Number(spend.basis === "estimated") };
  const insert = `INSERT INTO usage VALUES
    (@at, @plan_key, @spec_digest, @node_id, @goals, @model, @input_tokens, @output_tokens, @cost_usd, @estimated, @hourly)`;
  db.run(insert, { ...row, at, hourly: 0 });
  const hour = { ...row, at: at - (at % HOUR_MS), hourly: 1 };
  const merged = db.run(
    `UPDATE usage SET input_tokens = input_tokens + @input_tokens, output_tokens = output_tokens + @output_tokens,
       cost_usd = cost_usd + @cost_usd, estimated = estimated | @estimated
     WHERE hourly = 1 AND at = @at AND plan_key = @plan_key AND node_id = @node_id AND spec_digest = @spec_digest
       AND model = @model AND (cost_usd IS NULL) = (@cost_usd IS NULL)`,
    hour,
  );
  if (merged === 0) db.run(insert, hour);
}

export function foldUsage(db: Db, event: RunEvent, started: () => EventOf<"run_started">): void {
  const { run_id, at } = event;
  const item = event.item ?? 0;
  const node_id = event.node_id ?? "root";
  if (event.kind === "model_called")
    reserve(db, started(), { run_id, item, node_id, model: event.model, spend: event.reserved });
  else if (event.kind === "usage_reported") addUsage(db, payerOf(started(), node_id, event.model), event.spend, at);
  else if (event.kind === "run_finished") db.run("DELETE FROM reservations WHERE run_id = ?", run_id);
  else if (event.kind === "model_replied" || event.kind === "model_failed") {
    const payer = db.get<Payer>("DELETE FROM reservations WHERE run_id = ? AND item = ? RETURNING *", run_id, item);
    if (payer) addUsage(db, payer, event.spend, at);
  }
}

export function forgetOldUsage(db: Db): void {
  db.run("DELETE FROM usage WHERE hourly IN (0, 1) AND at < ?", Date.now() - KEPT_MS);
}

interface Sum {
  model: string;
  input_tokens: number;
  output_tokens: number;
  cost_usd: number | null;
  estimated: number;
}

const IN_SCOPE = `(@plan_key IS NULL OR plan_key = @plan_key AND (@node_id = 'root'
  OR substr(node_id || '.', 1, length(@node_id) + 1) = @node_id || '.'
  OR spec_digest != @spec_digest AND instr(goals, @goal)))`;

function sums(from: string, where: string, estimated: string): string {
  return `SELECT model, sum(input_tokens) input_tokens, sum(output_tokens) output_tokens, sum(cost_usd) cost_usd,
    ${estimated} estimated FROM ${from} WHERE ${where} AND ${IN_SCOPE} GROUP BY model, cost_usd IS NULL`;
}

export function totalOf(db: Db, { since, plan }: UsageWindow): WindowTotal {
  const scope = {
    since,
    hour: Math.ceil((since + 1) / HOUR_MS) * HOUR_MS,
    plan_key: plan ? keyOf(plan.key) : null,
    spec_digest: plan?.spec_digest.slice(0, 16) ?? null,
    node_id: plan?.node_id ?? null,
    goal: plan ? keyOf(plan.goal) : null,
  };
  const spent = ["hourly = 0 AND at > @since AND at < @hour", "hourly = 1 AND at >= @hour"].flatMap((span) =>
    db.all<Sum>(sums("usage", span, "max(estimated)"), scope),
  );
  const reserved = db.all<Sum>(sums("reservations", "true", "0"), scope);
  const tokens = (rows: Sum[]): number => rows.reduce((sum, row) => sum + row.input_tokens + row.output_tokens, 0);
  const dollars = (rows: Sum[]): number => rows.reduce((sum, row) => sum + (row.cost_usd ?? 0), 0);
  return {
    spent_tokens: tokens(spent),
    reserved_tokens: tokens(reserved),
    spent_usd: dollars(spent),
    reserved_usd: dollars(reserved),
    unpriced: [...spent, ...reserved]
      .filter(({ cost_usd }) => cost_usd === null)
      .map(({ model, input_tokens, output_tokens }) => ({ model, input_tokens, output_tokens })),
    estimated: spent.some(({ estimated }) => estimated === 1),
  };
}
