import type { Ledger } from "../ledger.ts";
import type { ReportFilter } from "../reports/filter.ts";
import { AMOUNTS, type DecisionRow, dayOf } from "../reports/report.ts";
import { type Cell, csv } from "./csv.ts";

const PAGE = 500;

export const REPORT_TABLES = ["spend", "decisions"] as const;
export type ReportTable = (typeof REPORT_TABLES)[number];

const SHARED = ["day", "plan", "title", "scripted"];
const COLUMNS: Record<ReportTable, string[]> = {
  spend: ["model", "cost_usd", ...AMOUNTS],
  decisions: "time outcome action subject decided_by by via rule code reason run_id node_id item".split(" "),
};

/** Page by page, newest first. */
export async function* allDecisions(ledger: Ledger, filter: ReportFilter): AsyncGenerator<DecisionRow[]> {
  for (let before: number | null | undefined; before !== null; ) {
    const page = await ledger.decisionRows(filter, PAGE, before);
    yield page.decisions;
    before = page.next;
  }
}

/** Both tables make one, whose first column says which each row is from. */
export function reportCsv(ledger: Ledger, filter: ReportFilter, only?: ReportTable): AsyncGenerator<string> {
  const columns = only ? [...SHARED, ...COLUMNS[only]] : ["record", ...SHARED, ...COLUMNS.spend, ...COLUMNS.decisions];
  const cells = (row: Record<string, Cell | boolean>): Cell[] =>
    columns.map((name) => row[name] ?? null).map((cell) => (typeof cell === "boolean" ? String(cell) : cell));
  async function* rows(): AsyncGenerator<Cell[]> {
    // An empty cell would be summed as nothing.
    for (const row of only === "decisions" ? [] : await ledger.spendRows(filter))
      yield cells({ ...row, record: "spend", cost_usd: row.cost_usd ?? "unknown" });
    if (only === "spend") return;
    for await (const page of allDecisions(ledger, filter))
      for (const row of page)
        yield cells({ ...row, record: "decision", day: dayOf(row.at), time: new Date(row.at).toISOString() });
  }
  return csv(columns, rows());
}
