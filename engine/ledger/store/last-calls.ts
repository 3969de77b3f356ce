import type { EventOf } from "../events.ts";
import type { Db } from "./database.ts";
import { ofCallOrRequest } from "./items.ts";

const MOST_CALLS = 200;

export interface LastCall {
  decided: EventOf<"tool_decided">;
  started: EventOf<"tool_started">;
}

/** The outward calls of the latest run of a plan that made any. A run with a batch is passed over: its next has other items. */
export function lastCalls(db: Db, planKey: string): LastCall[] {
  const outward = "kind = 'tool_started' AND body ->> '$.outward'";
  const { run_id = "" } =
    db.get<{ run_id: string }>(
      `SELECT run_id FROM runs WHERE state ->> '$.summary.plan_key' = ? AND state ->> '$.summary.batch' IS NULL
         AND EXISTS (SELECT 1 FROM events WHERE run_id = runs.run_id AND ${outward}) ORDER BY id DESC LIMIT 1`,
      planKey,
    ) ?? {};
  return db
    .events<EventOf<"tool_started">>(`WHERE run_id = ? AND ${outward} ORDER BY seq LIMIT ${MOST_CALLS}`, run_id)
    .flatMap((started) => {
      const decided = ofCallOrRequest(db, run_id, started.item ?? 0).findLast(({ kind }) => kind === "tool_decided");
      return decided?.kind === "tool_decided" ? { decided, started } : [];
    });
}
