import { create } from "zustand";
import type { ReportFilter } from "../../../engine/ledger/reports/filter.ts";
import { dayOf, startOfDay } from "../../../engine/ledger/reports/report.ts";

export const SPANS = [
  ["1", "Today"],
  ["7", "Last 7 days"],
  ["30", "Last 30 days"],
  ["90", "Last 90 days"],
  ["all", "All time"],
  ["chosen", "Choose days…"],
] as const;

export interface Choices extends ReportFilter {
  table: "spend" | "decisions";
  span: (typeof SPANS)[number][0];
}

/** Outside the screen, so that a look at a run loses no filter. */
export const useChoices = create<Choices>(() => ({ table: "spend", span: "30", routine: false }));

export const choose = (change: Partial<Choices>): void => useChoices.setState(change);

/** Without the routine passes, this pair of filters could find nothing. */
export const asksForRoutine = ({ decided_by, outcome }: ReportFilter): boolean =>
  decided_by === "holdpoint" && outcome === "passed";

export function filterOf({ table, span, since, until, plan, model, ...ofDecisions }: Choices): ReportFilter {
  const days =
    span === "chosen"
      ? { since, until }
      : { since: span === "all" ? undefined : dayOf(startOfDay(dayOf(Date.now()), 1 - Number(span))) };
  if (table === "spend") return { ...days, plan, model };
  // A deleted run leaves its spend, and no decisions.
  return {
    ...days,
    plan: plan ?? undefined,
    ...ofDecisions,
    routine: ofDecisions.routine || asksForRoutine(ofDecisions),
  };
}
