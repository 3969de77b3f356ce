import type { RunEvent } from "../events.ts";
import type { Db } from "./database.ts";

const SLICE_EVENTS = 2000;

/** Some events, read and worked on without the write lock. Only `write` needs it. */
export interface Slice {
  last: number;
  write(): void;
}

/** `reports` and `text` are the last event that each has read, and `head` is the last that there is. */
export interface Progress {
  reports: number;
  text: number;
  head: number;
  deletions: number;
  /** How many of the deletions a merge of the whole text index has begun to clear away. */
  purged: number;
}

export function progressOf(db: Db): Progress {
  return db.get("SELECT *, (SELECT coalesce(max(id), 0) FROM events) head FROM index_progress") as Progress;
}

/** Hands the next events that meet `condition` to `take`, until it has had enough. Returns how far that came. */
export function sliceAfter(
  db: Db,
  after: number,
  condition: string,
  take: (event: RunEvent, id: number) => boolean,
): number {
  const end = Math.min(after + SLICE_EVENTS, progressOf(db).head);
  const sql = `SELECT id, body FROM events NOT INDEXED WHERE id > ? AND id <= ? AND ${condition} ORDER BY id`;
  for (const { id, body } of db.each<{ id: number; body: string }>(sql, after, end)) {
    try {
      if (!take(JSON.parse(body), id)) return id;
    } catch (error) {
      // A damaged event must not keep the rest out of the index. `verify` names it.
      if (/^SQLITE_(?!ERROR)/.test(Object(error).code)) throw error;
    }
  }
  return end;
}
