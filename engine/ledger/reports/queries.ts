import { SYSTEM_CHAIN } from "../events.ts";
import { wordsOf } from "../search/text.ts";
import type { Db } from "../store/database.ts";
import type { ReportFilter } from "./filter.ts";
import {
  AMOUNTS,
  addAmounts,
  type DecisionRow,
  dayOf,
  NO_SPEND,
  type SpendRow,
  type SpendTotal,
  type SpendTotals,
  startOfDay,
  tokensOf,
} from "./report.ts";

const MOST_WORDS = 8;
const MOST_PLANS = 500;

function spanOf({ since, until }: ReportFilter): { from: number; to: number } {
  return {
    from: since ? startOfDay(since).getTime() : Number.MIN_SAFE_INTEGER,
    to: until ? startOfDay(until, 1).getTime() : Number.MAX_SAFE_INTEGER,
  };
}

/** Sums of prices are not exact in floating point. */
const rounded = (usd: number): number => Math.round(usd * 1e10) / 1e10;

/** One row for each day, plan and model, oldest first. */
export function spendRows(db: Db, filter: ReportFilter): SpendRow[] {
  const { from, to } = spanOf(filter);
  const scope = {
    to,
    any_plan: Number(filter.plan === undefined),
    plan: filter.plan ?? null,
    model: filter.model ?? null,
  };
  const firstFrom = (at: number): number | undefined =>
    db.get<{ at: number }>("SELECT at FROM report_spend WHERE at >= ? AND at < ? ORDER BY at LIMIT 1", at, to)?.at;
  const rows: SpendRow[] = [];
  for (let at = firstFrom(from); at !== undefined; ) {
    const day = dayOf(at);
    // Where clocks go back across midnight, the end of a day can come twice.
    const end = Math.max(startOfDay(day, 1).getTime(), at + 1);
    const sums = db.all<Omit<SpendRow, "day" | "cost_usd" | "scripted"> & { scripted: number }>(
      `SELECT plan, max(title) title, model, spend.scripted, ${AMOUNTS.map((name) => `sum(${name}) ${name}`).join()}
       FROM report_spend spend LEFT JOIN report_runs USING (run_id)
       WHERE at >= @at AND at < @end AND (@any_plan OR plan IS @plan) AND (@model IS NULL OR model = @model)
       GROUP BY plan, model, spend.scripted`,
      { ...scope, at, end },
    );
    for (const sum of sums) {
      const [known_cost_usd, estimated_cost_usd] = [rounded(sum.known_cost_usd), rounded(sum.estimated_cost_usd)];
      const cost_usd = sum.unpriced_calls > 0 ? null : known_cost_usd;
      rows.push({ day, ...sum, scripted: sum.scripted === 1, cost_usd, known_cost_usd, estimated_cost_usd });
    }
    at = firstFrom(end);
  }
  return rows;
}

function totalsBy(rows: SpendRow[], nameOf: (row: SpendRow) => [key: string | null, label: string]): SpendTotal[] {
  const totals = new Map<string | null, SpendTotal>();
  for (const row of rows) {
    const [key, label] = nameOf(row);
    const total = totals.get(key) ?? { ...NO_SPEND, key, label, scripted_calls: 0 };
    // A plan goes by its latest title.
    total.label = label;
    if (row.scripted) total.scripted_calls += row.calls;
    else addAmounts(total, row);
    totals.set(key, total);
  }
  return [...totals.values()];
}

export function spendTotals(db: Db, filter: ReportFilter): SpendTotals {
  const rows = spendRows(db, filter);
  const dearest = (a: SpendTotal, b: SpendTotal): number =>
    b.known_cost_usd - a.known_cost_usd || tokensOf(b) - tokensOf(a);
  return {
    total: totalsBy(rows, () => [null, ""])[0] ?? { ...NO_SPEND, key: null, label: "", scripted_calls: 0 },
    days: totalsBy(rows, ({ day }) => [day, day]),
    plans: totalsBy(rows, ({ plan, title }) => [plan, title ?? "Deleted runs"]).sort(dearest),
    models: totalsBy(rows, ({ model }) => [model, model || "Not named"]).sort(dearest),
  };
}

/** The plans to filter by, those that ran last first. */
export function reportedPlans(db: Db): { plan: string; title: string }[] {
  return db
    .all<{ plan: string; title: string }>(
      `SELECT plan, title, max(id) latest FROM report_runs JOIN runs USING (run_id) GROUP BY plan
       ORDER BY latest DESC LIMIT ${MOST_PLANS}`,
    )
    .map(({ plan, title }) => ({ plan, title }));
}

function matching(filter: ReportFilter): { from: string; where: string; values: object } {
  const { plan, decided_by, outcome, routine } = filter;
  const words = wordsOf(filter.text ?? "");
  const wanted = words.slice(0, MOST_WORDS).map((word, index) => [`word${index}`, word]);
  const conditions = [
    "at >= @from AND at < @to",
    plan !== undefined && "run_id IN (SELECT run_id FROM report_runs WHERE plan = @plan)",
    decided_by && "decided_by = @decided_by",
    outcome && "outcome = @outcome",
    routine === false && "NOT (outcome = 'passed' AND decided_by = 'holdpoint')",
    ...wanted.map(([name]) => `instr(words, @${name})`),
    words.length > MOST_WORDS && "NOT EXISTS (SELECT 1 FROM json_each(@words) WHERE NOT instr(words, value))",
  ];
  return {
    // The index has all that the other filters read, and none of the long texts.
    from: `report_decisions ${words.length > 0 ? "NOT INDEXED" : "INDEXED BY report_decisions_by_kind"}`,
    where: conditions.filter(Boolean).join(" AND "),
    values: {
      ...spanOf(filter),
      plan,
      decided_by,
      outcome,
      words: JSON.stringify(words),
      ...Object.fromEntries(wanted),
    },
  };
}

export interface DecisionPage {
  decisions: DecisionRow[];
  /** The `before` of the next page. Null after the last. */
  next: number | null;
}

/** Newest first. Paged by id, so that a decision made meanwhile moves no row to another page. */
export function decisionRows(
  db: Db,
  filter: ReportFilter,
  limit: number,
  before = Number.MAX_SAFE_INTEGER,
): DecisionPage {
  const { from, where, values } = matching(filter);
  const rows = db.all<Omit<DecisionRow, "scripted"> & { scripted: number | null }>(
    `SELECT id, at, outcome, action, subject, decided_by, by, via, rule, code, reason,
       nullif(run_id, '${SYSTEM_CHAIN}') run_id, plan, title, scripted, node_id, item, seq
     FROM report_decisions LEFT JOIN report_runs USING (run_id)
     WHERE id IN (SELECT id FROM ${from} WHERE id < @before AND ${where} ORDER BY id DESC LIMIT @limit) ORDER BY id DESC`,
    { ...values, before, limit: limit + 1 },
  );
  const decisions = rows.slice(0, limit).map((row) => ({ ...row, scripted: row.scripted === 1 }));
  return { decisions, next: rows.length > limit ? (decisions.at(-1)?.id ?? null) : null };
}

export function countDecisions(db: Db, filter: ReportFilter): number {
  const { from, where, values } = matching(filter);
  return db.get<{ count: number }>(`SELECT count(*) count FROM ${from} WHERE ${where}`, values)?.count ?? 0;
}
