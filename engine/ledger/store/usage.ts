import type { Spend } from "../../policy/budget/spend.ts";
import type { Charge, UsageWindow, WindowTotal } from "../../policy/budget/windows.ts";
import type { RunEvent } from "../events.ts";
import type { Db } from "./database.ts";
import { keyOf, type Payer, type Payers } from "./payers.ts";

const HOUR_MS = 3_600_000;
/** The longest rolling window, and a day to spare. */
const KEPT_MS = 31 * 24 * HOUR_MS;

export function reserve(db: Db, payers: Payers, { run_id, item, node_id, model, spend }: Charge): void {
  const { input_tokens, output_tokens, cost_usd } = spend;
  const row = [run_id, item, ...payers.of(run_id, node_id), model, input_tokens, output_tokens, cost_usd];
  db.run("REPLACE INTO reservations VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", ...row);
}

export function release(db: Db, runId: string, item: number): void {
  db.run("DELETE FROM reservations WHERE run_id = ? AND item = ?", runId, item);
}

/** Each call is kept by itself and added to its hour, so that a month's window reads hours and not calls. */
function addUsage(db: Db, payer: Payer, model: string, spend: Spend, at: number): void {
  const { input_tokens, output_tokens, cost_usd, basis } = spend;
  if (input_tokens + output_tokens === 0 && cost_usd === 0) return;
  const amounts = [input_tokens, output_tokens, cost_usd, Number(basis === "estimated")];
  const insert = "INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
  db.run(insert, at, ...payer, model, ...amounts, 0);
  const hour = at - (at % HOUR_MS);
  const merged = db.run(
    `UPDATE usage SET input_tokens = input_tokens + ?, output_tokens = output_tokens + ?, cost_usd = cost_usd + ?,
       estimated = estimated | ?
     WHERE hourly = 1 AND at = ? AND (plan_key, spec_digest, node_id, goals) = (?, ?, ?, ?) AND model = ?
       AND (cost_usd IS NULL) = (? IS NULL)`,
    ...amounts,
    hour,
    ...payer,
    model,
    cost_usd,
  );
  if (merged === 0) db.run(insert, hour, ...payer, model, ...amounts, 1);
}

export function foldUsage(db: Db, payers: Payers, event: RunEvent): void {
  const { run_id, at } = event;
  const item = event.item ?? 0;
  const node_id = event.node_id ?? "root";
  if (event.kind === "model_called") {
    reserve(db, payers, { run_id, item, node_id, model: event.model, spend: event.reserved });
  } else if (event.kind === "usage_reported") {
    addUsage(db, payers.of(run_id, node_id), event.model, event.spend, at);
  } else if (event.kind === "model_replied" || event.kind === "model_failed") {
    const reserved = "SELECT node_id, model FROM reservations WHERE run_id = ? AND item = ?";
    const charge = db.get<Pick<Charge, "node_id" | "model">>(reserved, run_id, item);
    release(db, run_id, item);
    if (charge) addUsage(db, payers.of(run_id, charge.node_id), charge.model, event.spend, at);
  } else if (event.kind === "run_finished") {
    db.run("DELETE FROM reservations WHERE run_id = ?", run_id);
    payers.forget(run_id);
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
