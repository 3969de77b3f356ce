import type { EventBody } from "../events.ts";

export const OUTCOMES = ["ok", "failed", "refused", "rejected", "unknown"] as const;

/** How a run's tool calls ended. */
export type CallCounts = Record<(typeof OUTCOMES)[number], number>;

export const NO_CALLS: CallCounts = { ok: 0, failed: 0, refused: 0, rejected: 0, unknown: 0 };

/** What one event adds to the counts. A call that was cancelled before it ran counts as refused. */
export function callsIn(event: EventBody): Partial<CallCounts> | null {
  // A call that is parked has not ended yet: the run that goes on asks it again.
  if (event.kind === "tool_finished" && event.status === "cancelled" && event.code === "G6_E_PARKED") return null;
  if (event.kind === "node_started") return event.resumes?.calls ?? null;
  if (event.kind === "tool_finished") return { [event.status === "cancelled" ? "refused" : event.status]: 1 };
  if (event.kind === "call_settled") return { unknown: -1, [event.happened ? "ok" : "failed"]: 1 };
  // An answer that is kept from an earlier run keeps what went wrong on the way to it.
  return event.kind === "node_finished" && event.kept_from !== null ? (event.calls ?? null) : null;
}

export function countCalls(counts: CallCounts, event: EventBody): CallCounts {
  const added = callsIn(event);
  if (!added) return counts;
  return Object.fromEntries(
    OUTCOMES.map((outcome) => [outcome, counts[outcome] + (added[outcome] ?? 0)]),
  ) as CallCounts;
}

/** Such as "1 failed, 4 refused". Empty when every call went well. */
export function troubleWords(counts: CallCounts): string {
  return OUTCOMES.filter((outcome) => outcome !== "ok" && counts[outcome] > 0)
    .map(
      (outcome) =>
        `${counts[outcome].toLocaleString("en-US")} ${outcome === "unknown" ? "of unknown outcome" : outcome}`,
    )
    .join(", ");
}

/** A batch counts its failed items too, so there the calls are named: "3 calls failed". */
export function troubleOfRun({ calls, batch }: { calls: CallCounts; batch?: object }): string {
  const words = troubleWords(calls);
  return batch ? words.replace(/^\S+/, (count) => `${count} ${count === "1" ? "call" : "calls"}`) : words;
}
