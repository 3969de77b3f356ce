import { hash } from "node:crypto";
import type { RunEvent } from "../events.ts";
import type { Verification } from "../ledger.ts";
import type { Db } from "./database.ts";
import type { Answer } from "./query.ts";

export const FIRST_HASH = "0".repeat(64);

/** `body` is the event's JSON exactly as stored. */
export function chainHash(previous: string, body: string): string {
  return hash("sha256", `${previous}\n${body}`);
}

type Row = Pick<RunEvent, "seq" | "kind" | "node_id" | "item" | "at"> & { hash: string; body: string };
type Fault = Verification["faults"][number];

function stated(body: string): Partial<RunEvent> {
  try {
    return Object(JSON.parse(body));
  } catch {
    return {};
  }
}

function firstFault(db: Db, run_id: string, head: { last_seq: number; last_hash: string } | undefined): Fault | null {
  let seq = 1;
  let previous = FIRST_HASH;
  const fault = (kind: Fault["fault"], words: string, at = seq): Fault => ({
    run_id,
    seq: at,
    fault: kind,
    message: `Event ${at} ${words}.`,
  });
  let suspect: "gap" | "misplaced" | null = null;
  for (const row of db.each<Row>("SELECT * FROM events WHERE run_id = ? ORDER BY seq", run_id)) {
    const event = stated(row.body);
    if (seq > 1 && row.seq === seq - 1) return fault("edited", "is there twice", row.seq);
    if (event.seq !== seq && (row.seq !== seq || typeof event.seq === "number")) {
      suspect = row.seq === event.seq ? "gap" : "misplaced";
      break;
    }
    const columnsAgree =
      event.run_id === run_id &&
      (["seq", "kind", "node_id", "item", "at"] as const).every((key) => event[key] === row[key]);
    if (!columnsAgree || chainHash(previous, row.body) !== row.hash) return fault("edited", `(${row.kind}) was edited`);
    previous = row.hash;
    seq += 1;
  }
  const elsewhere = "SELECT 1 FROM events WHERE run_id = ? AND json_valid(body) AND body ->> 'seq' = ?";
  if (suspect && db.get(elsewhere, run_id, seq)) return fault("reordered", "is out of its place");
  if (suspect || (head && head.last_seq >= seq)) return fault("removed", "was removed");
  seq = Math.max(1, Math.min(seq - 1, (head?.last_seq ?? 0) + 1));
  if (!head) return fault("edited", "belongs to no run that the ledger lists");
  return head.last_hash === previous ? null : fault("edited", "is not what the run's record ends with");
}

export function verify(db: Db, runId?: string): Verification {
  const ids = runId
    ? [runId]
    : db.all<{ run_id: string }>("SELECT run_id FROM runs UNION SELECT run_id FROM events").map(({ run_id }) => run_id);
  const result: Verification = { ok: true, chains: ids.length, events: 0, faults: [] };
  for (const id of ids) {
    const head = db.get<{ last_seq: number; last_hash: string }>(
      "SELECT last_seq, last_hash FROM runs WHERE run_id = ?",
      id,
    );
    const fault = firstFault(db, id, head);
    if (fault) result.faults.push(fault);
    result.events += head?.last_seq ?? 0;
  }
  return { ...result, ok: result.faults.length === 0 };
}

/** The hashes are added to the stored text, since JSON that is parsed and written again need not be the same. */
export function chained(
  db: Db,
  runId: string,
  after: number,
  limit: number,
): { seq: number; line: string; event: Answer<"events">[number] }[] {
  const sql = "SELECT seq, hash, body FROM events WHERE run_id = ? AND seq >= ? ORDER BY seq LIMIT ?";
  const rows = db.all<{ seq: number; hash: string; body: string }>(sql, runId, after, limit + 1);
  return rows
    .flatMap(({ seq, hash, body }, index) => {
      if (seq <= after) return [];
      const hashes = JSON.stringify({ prev_hash: rows[index - 1]?.hash ?? FIRST_HASH, hash });
      const line = `${body.slice(0, -1)},${hashes.slice(1)}`;
      return [{ seq, line, event: JSON.parse(line) }];
    })
    .slice(0, limit);
}
