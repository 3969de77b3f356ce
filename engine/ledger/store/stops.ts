import type { StopReceipt, StopRecord } from "../../policy/stop/state.ts";
import { type EventOf, SYSTEM_CHAIN } from "../events.ts";
import type { Db } from "./database.ts";

const STOPS = "WHERE run_id = ? AND kind = 'stop_engaged' ORDER BY seq";

export function latestStop(db: Db): StopRecord | null {
  const [stop] = db.events<EventOf<"stop_engaged">>(`${STOPS} DESC LIMIT 1`, SYSTEM_CHAIN);
  if (!stop) return null;
  const after = "WHERE run_id = ? AND seq > ? AND kind = 'rearmed' ORDER BY seq LIMIT 1";
  const [rearmed] = db.events<EventOf<"rearmed">>(after, SYSTEM_CHAIN, stop.seq);
  const { seq, reason, at } = stop;
  return { seq, reason, at, rearmed: rearmed ? { by: rearmed.by, via: rearmed.via, at: rearmed.at } : null };
}

/** The first stop since a run began. */
export function stopSince(db: Db, runId: string): EventOf<"stop_engaged"> | undefined {
  const since =
    "WHERE run_id = ? AND kind = 'stop_engaged' AND id > (SELECT id FROM events WHERE run_id = ? AND seq = 1)";
  return db.events<EventOf<"stop_engaged">>(`${since} ORDER BY seq LIMIT 1`, SYSTEM_CHAIN, runId)[0];
}

/** A run belongs to the stop that was next after its start, however late its own end was written. */
export function stopReceipt(db: Db): StopReceipt {
  const receipt: StopReceipt = { runs: [], unanswered: [] };
  const stop = latestStop(db);
  if (!stop) return receipt;
  // Two processes may each record one stop, so it is the re-armings that divide the ledger.
  const { after = 0, before = null } =
    db.get<{ after: number; before: number | null }>(
      `SELECT coalesce(max(id) FILTER (WHERE seq < @seq), 0) after, min(id) FILTER (WHERE seq > @seq) before
       FROM events WHERE run_id = @system AND kind = 'rearmed'`,
      { seq: stop.seq, system: SYSTEM_CHAIN },
    ) ?? {};
  const runs = db.all<{ run_id: string; title: string; live: number }>(
    `SELECT run_id, state ->> '$.summary.title' title, live_host IS NOT NULL live FROM runs
     WHERE (live OR state ->> '$.summary.status' = 'killed')
       AND (SELECT id > @after AND (@before IS NULL OR id < @before) FROM events WHERE run_id = runs.run_id AND seq = 1)
     ORDER BY id`,
    { after, before },
  );
  for (const { run_id, title, live } of runs) {
    const ended = "WHERE run_id = ? AND kind = 'run_finished' ORDER BY seq DESC LIMIT 1";
    const own = live ? null : db.events<EventOf<"run_finished">>(ended, run_id)[0]?.receipt;
    if (live) receipt.unanswered.push({ run_id, title });
    else if (own && (own.by_switch ?? own.reason === stop.reason)) receipt.runs.push({ ...own, run_id, title });
  }
  return receipt;
}
