import { reportCsv } from "../../../engine/ledger/export/report.ts";
import { dayOf } from "../../../engine/ledger/reports/report.ts";
import { requireSettings } from "../../../engine/settings/store.ts";
import type { CallContext, Calls } from "./context.ts";
import { saveExport } from "./ledger.ts";

const MOST_PLANS = 200;

export function reportCalls({ engine, browser }: CallContext) {
  return {
    reportedPlans: () => engine.ledger.reportedPlans(),
    async spendTotals(filter) {
      const { plans, ...totals } = await engine.ledger.spendTotals(filter);
      return { ...totals, plans: plans.slice(0, MOST_PLANS), plan_count: plans.length };
    },
    decisionPage: ({ filter, limit, before }) => engine.ledger.decisionRows(filter, limit, before),
    countDecisions: (filter) => engine.ledger.countDecisions(filter),
    suggestRules() {
      const { rules, outside } = requireSettings(engine.home);
      return engine.ledger.suggestRules({ rules, outside: outside.rules });
    },
    exportReport: ({ filter, table }) =>
      saveExport(browser, `holdpoint-${table}-${dayOf(Date.now())}.csv`, reportCsv(engine.ledger, filter, table)),
  } satisfies Partial<Calls>;
}
