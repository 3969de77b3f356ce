// Queries for what one run shows: its view, its log and its calls.
import type { EventOf } from "../events.ts";
import { CHANGE_KINDS } from "../folds/changes.ts";
import { LOG_OPENERS, type LogEntry, type LogFilter } from "../folds/log.ts";
import { emptyView, foldRun, type RunView, VIEW_KINDS, withNothingReserved } from "../folds/run-view.ts";
import type { StartedCall } from "../ledger.ts";
import { EVENTS_OF_ITEM, EVENTS_OF_NO_ITEM } from "./batches.ts";
import type { Db } from "./database.ts";
import { ofCallOrRequest, rowOf } from "./items.ts";
import { type Answer, IN_LIST, LATEST } from "./query.ts";

const DRAWING_STEPS = 4;
const UNDER_NODE = "substr(node_id || '.', 1, length(@node_id) + 1) = @node_id || '.'";

export function view(db: Db, runId: string, upTo = LATEST): RunView | null {
  const [started, ...events] = db.events(
    `WHERE run_id = ? AND kind ${IN_LIST} AND seq <= ? ORDER BY seq`,
    runId,
    JSON.stringify(VIEW_KINDS),
    Math.max(1, upTo),
  );
  if (started?.kind !== "run_started") return null;
  const reading = controlsAt(db, runId, "root", upTo);
  const view = foldRun(emptyView(started), reading ? [...events, reading].sort((a, b) => a.seq - b.seq) : events);
  const last = db.get<{ last_seq: number }>("SELECT last_seq FROM runs WHERE run_id = ?", runId)?.last_seq ?? view.seq;
  return { ...view, seq: Math.min(last, upTo) };
}

export function controlsAt(db: Db, run_id: string, node_id: string, upTo = LATEST): EventOf<"controls_read"> | null {
  const rest = `WHERE run_id = @run_id AND kind = 'controls_read' AND seq <= @upTo AND ${UNDER_NODE} ORDER BY seq DESC LIMIT 1`;
  const [reading = null] = db.events<EventOf<"controls_read">>(rest, { run_id, node_id, upTo });
  const ended = upTo === LATEST && db.get("SELECT 1 FROM runs WHERE run_id = ? AND live_host IS NULL", run_id);
  return reading && ended ? withNothingReserved(reading) : reading;
}

export function logIndex(db: Db, run_id: string, { node_id, kinds, batch_item }: LogFilter = {}): number[] {
  const openers = Object.entries(LOG_OPENERS).flatMap(([kind, group]) =>
    kinds?.includes(group) === false ? [] : kind,
  );
  const { seqs = "[]" } =
    db.get<{ seqs: string }>(
      `SELECT json_group_array(seq) seqs FROM events
       WHERE run_id = @run_id AND kind IN (SELECT value FROM json_each(@kinds)) AND (@node_id IS NULL OR ${UNDER_NODE})
         ${batch_item === undefined ? "" : `AND ${batch_item === null ? EVENTS_OF_NO_ITEM : EVENTS_OF_ITEM}`}`,
      { run_id, node_id: node_id ?? null, kinds: JSON.stringify(openers), batch_item },
    ) ?? {};
  return Array.from(Uint32Array.from(JSON.parse(seqs)).sort());
}

export function logEntries(db: Db, runId: string, seqs: readonly number[]): LogEntry[] {
  return db
    .events(`WHERE run_id = ? AND seq ${IN_LIST} ORDER BY seq`, runId, JSON.stringify(seqs))
    .map((opener) => ({ seq: opener.seq, events: rowOf(db, opener) }));
}

export function drawnPictures(db: Db, runId: string): Answer<"drawnPictures"> {
  const drew = "kind = 'tool_finished' AND body -> '$.step' IS NOT NULL AND body -> '$.pictures' IS NOT NULL";
  return db
    .events<EventOf<"tool_finished">>(`WHERE run_id = ? AND ${drew} ORDER BY seq DESC LIMIT ${DRAWING_STEPS}`, runId)
    .reverse()
    .flatMap(({ pictures = [] }) => pictures);
}

export function startedCalls(db: Db, runId: string, { ofItems = true } = {}): StartedCall[] {
  return db
    .events<EventOf<"tool_started">>(
      "WHERE run_id = ? AND kind = 'tool_started' AND (? OR body -> '$.batch_item' IS NULL) ORDER BY seq",
      runId,
      Number(ofItems),
    )
    .map((started) => {
      const { run_id, node_id, call, digest, outward } = started;
      const item = started.item ?? 0;
      const last = ofCallOrRequest(db, runId, item).findLast(({ kind }) => !CHANGE_KINDS.includes(kind));
      const known = last?.kind === "tool_finished" && last.status !== "unknown" ? last.status === "ok" : null;
      return {
        run_id,
        item,
        node_id,
        call,
        digest,
        outward,
        ended: last?.kind !== "tool_started",
        happened: last?.kind === "call_settled" ? last.happened : known,
      };
    });
}

export function changeEvents(db: Db, runId: string): Answer<"changeEvents"> {
  const events = db.events(`WHERE run_id = ? AND kind ${IN_LIST} ORDER BY seq`, runId, JSON.stringify(CHANGE_KINDS));
  const items = new Set(events.map(({ item }) => item));
  const calls = db.all<{ item: number; seq: number }>(
    "SELECT item, seq FROM events WHERE run_id = ? AND kind = 'tool_called'",
    runId,
  );
  return {
    events,
    rows: Object.fromEntries(calls.filter(({ item }) => items.has(item)).map(({ item, seq }) => [item, seq])),
  };
}
