import { z } from "zod";
import { ReportFilter } from "../../engine/ledger/reports/filter.ts";
import type { DecisionPage } from "../../engine/ledger/reports/queries.ts";
import type { SpendTotals, Suggestion } from "../../engine/ledger/reports/report.ts";
import { takes } from "./declare-call.ts";

export const REPORT_CALLS = {
  reportedPlans: takes(z.undefined()).returns<{ plan: string; title: string }[]>(),
  /** With the dearest plans alone. `plan_count` counts them all. */
  spendTotals: takes(ReportFilter).returns<SpendTotals & { plan_count: number }>(),
  decisionPage: takes(
    z.strictObject({ filter: ReportFilter, limit: z.int().min(1).max(500), before: z.int().min(0).optional() }),
  ).returns<DecisionPage>(),
  countDecisions: takes(ReportFilter).returns<number>(),
  suggestRules: takes(z.undefined()).returns<Suggestion[]>(),
  /** Returns the file that was written. */
  exportReport: takes(z.strictObject({ filter: ReportFilter, table: z.enum(["spend", "decisions"]) })).returns<
    string | null
  >(),
};
