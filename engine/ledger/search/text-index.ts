import type { Db } from "../store/database.ts";
import { type Slice, sliceAfter } from "../store/slices.ts";
import { sieveOf } from "./sieve.ts";
import { indexed, textOf, UNSEARCHED, wordsOf } from "./text.ts";

/** A row's id is its run's and then its `seq`, so that a search can pass over the rest of a run in one step. */
export const RUN_SPAN = 2 ** 28;
const SLICE_CHARS = 40_000;
const MERGE_PAGES = 24;
const SEARCHED = `kind NOT IN (${UNSEARCHED.map((kind) => `'${kind}'`).join()})`;

export function textSlice(db: Db, after: number): Slice {
  const rows: { id: number; text: string; sieve: Buffer | null }[] = [];
  let chars = 0;
  const last = sliceAfter(db, after, SEARCHED, (event) => {
    const run = db.get<{ id: number }>("SELECT id FROM runs WHERE run_id = ? AND state IS NOT NULL", event.run_id);
    const words = wordsOf(textOf(event));
    const text = indexed(words);
    if (run && words.length > 0) rows.push({ id: run.id * RUN_SPAN + event.seq, text, sieve: sieveOf(words) });
    chars += text.length;
    return chars < SLICE_CHARS;
  });
  // FTS5 starts a new segment whenever an id is lower than the last.
  rows.sort((a, b) => a.id - b.id);
  return {
    last,
    write() {
      for (const { id, text, sieve } of rows) {
        db.run("INSERT INTO event_text (rowid, words) VALUES (?, ?)", BigInt(id), text);
        if (sieve) db.run("INSERT INTO event_sieves VALUES (?, ?)", BigInt(id), sieve);
      }
    },
  };
}

/** Merges a few pages of the index's segments. With `all`, it begins to merge every one. False if there was no work. */
export function mergeText(db: Db, all: boolean): boolean {
  const changes = (): number => db.get<{ count: number }>("SELECT total_changes() count")?.count ?? 0;
  const before = changes();
  db.run(`INSERT INTO event_text (event_text, rank) VALUES ('merge', ${all ? -MERGE_PAGES : MERGE_PAGES})`);
  // The command itself counts as one.
  return changes() - before > 1;
}

/** No search finds the rows from here on. Their entries leave the file when their segments are merged. */
export function forgetText(db: Db, runId: string): void {
  const first = (db.get<{ id: number }>("SELECT id FROM runs WHERE run_id = ?", runId)?.id ?? 0) * RUN_SPAN;
  for (const table of ["event_text", "event_sieves"])
    db.run(`DELETE FROM ${table} WHERE rowid > ? AND rowid < ?`, BigInt(first), BigInt(first + RUN_SPAN));
}
