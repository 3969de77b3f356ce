import type { RunEvent } from "../events.ts";
import { LOG_OPENERS } from "../folds/log.ts";
import type { Db } from "./database.ts";

/** The condition of `events_by_item`, which a query has to repeat to use it. */
const INDEXED = "kind NOT GLOB 'model_*' AND kind NOT GLOB 'code_*'";

/** Every event of a tool call or a request, in order. They can lie far apart: a call may be settled after its run. */
export function ofCallOrRequest(db: Db, runId: string, item: number): RunEvent[] {
  return db.events(`INDEXED BY events_by_item WHERE run_id = ? AND item = ? AND ${INDEXED} ORDER BY id`, runId, item);
}

/** The events of the log row that `opener` opens. */
export function rowOf(db: Db, opener: RunEvent): RunEvent[] {
  const { run_id, seq, kind, item } = opener;
  if (item === null) return [opener];
  if (kind !== "model_called" && kind !== "code_started") return ofCallOrRequest(db, run_id, item);
  // These have one more event at most, and the run does next to nothing until it comes.
  const end = "INDEXED BY events_in_order WHERE run_id = ? AND seq > ? AND item = ? ORDER BY seq LIMIT 1";
  return [opener, ...db.events(end, run_id, seq, item)];
}

/** The `seq` of the log row that shows an event, if one does. */
export function rowSeqOf(db: Db, { run_id, seq, kind, item }: RunEvent): number | null {
  if (LOG_OPENERS[kind]) return seq;
  if (item === null) return null;
  const sql = /^(model|code)_/.test(kind)
    ? "INDEXED BY events_in_order WHERE run_id = ? AND item = ? AND seq < ? ORDER BY seq DESC"
    : `INDEXED BY events_by_item WHERE run_id = ? AND item = ? AND seq < ? AND ${INDEXED} ORDER BY id`;
  return db.get<{ seq: number }>(`SELECT seq FROM events ${sql} LIMIT 1`, run_id, item, seq)?.seq ?? null;
}

/** The events of the log row that a reply or a result belongs to. */
export function rowEndedBy(db: Db, end: RunEvent): RunEvent[] {
  const { run_id, item, seq } = end;
  if (end.kind === "tool_finished") return ofCallOrRequest(db, run_id, item ?? 0);
  const opener = "INDEXED BY events_in_order WHERE run_id = ? AND seq < ? AND item = ? ORDER BY seq DESC LIMIT 1";
  return [...db.events(opener, run_id, seq, item), end];
}
