import type { RunSummary } from "../ledger.ts";
import { isParked } from "./wording.ts";

export const RUN_GROUPS = ["Needs you", "Running", "Earlier"] as const;
export type RunGroup = (typeof RUN_GROUPS)[number];

/** Whether a person has yet to say if one of its calls happened. Outside agents often leave without reporting one. */
export const needsSettling = ({ source, unsettled_calls, continued_by }: RunSummary): boolean =>
  source === "plan" && unsettled_calls > 0 && continued_by === null;

export function groupOf(run: RunSummary): RunGroup {
  if (run.status === "waiting" || isParked(run) || needsSettling(run)) return "Needs you";
  return run.status === "running" ? "Running" : "Earlier";
}

/** Each group's name and then its runs, in their given order. An empty group is left out. */
export function inGroups(runs: readonly RunSummary[]): (RunGroup | RunSummary)[] {
  const groups = Map.groupBy(runs, groupOf);
  return RUN_GROUPS.flatMap((group) => (groups.has(group) ? [group, ...(groups.get(group) ?? [])] : []));
}
