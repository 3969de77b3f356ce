import type { RunEvent } from "../events.ts";
import { RECAP_KINDS, RecapFold } from "../folds/recap.ts";
import type { Recaps } from "../folds/recap-words.ts";
import type { Db } from "./database.ts";
import { rowEndedBy } from "./items.ts";

const MOST_KEPT = 8;

/** Remembers how far it has folded the latest runs, so that following a live one reads each event once. */
export class RecapReader {
  readonly #db: Db;
  readonly #kept = new Map<string, { fold: RecapFold; seq: number; version: string }>();

  constructor(db: Db) {
    this.#db = db;
  }

  read(runId: string, upTo: number): Recaps {
    const chain = this.#before(runId);
    const last = Math.min(upTo, this.#head(runId)?.last_seq ?? 0);
    const own = this.#keep(runId, "", last);
    this.#fold(own.fold, runId, own.seq, last);
    own.seq = last;
    if (chain.length === 0) return { own: own.fold.recap, earlier: null };
    // A run that has ended can still gain an event, as when a call of its is settled.
    const earlier = this.#keep(`before ${runId}`, JSON.stringify(chain), 1);
    if (earlier.seq === 0) for (const { run_id, last_seq } of chain) this.#fold(earlier.fold, run_id, 0, last_seq);
    earlier.seq = 1;
    return { own: own.fold.recap, earlier: earlier.fold.recap };
  }

  #keep(key: string, version: string, upTo: number): { fold: RecapFold; seq: number } {
    const known = this.#kept.get(key);
    const kept = known?.version === version && known.seq <= upTo ? known : { fold: new RecapFold(), seq: 0, version };
    this.#kept.delete(key);
    this.#kept.set(key, kept);
    for (const old of [...this.#kept.keys()].slice(0, -MOST_KEPT)) this.#kept.delete(old);
    return kept;
  }

  #head(runId: string): { last_seq: number; continues: string | null } | undefined {
    return this.#db.get("SELECT last_seq, state ->> '$.summary.continues' continues FROM runs WHERE run_id = ?", runId);
  }

  #before(runId: string): { run_id: string; last_seq: number }[] {
    const run_id = this.#head(runId)?.continues;
    const head = run_id && this.#head(run_id);
    return run_id && head ? [...this.#before(run_id), { run_id, last_seq: head.last_seq }] : [];
  }

  #fold(fold: RecapFold, runId: string, after: number, upTo: number): void {
    const sql = `SELECT body FROM events INDEXED BY events_in_order
      WHERE run_id = ? AND seq > ? AND seq <= ? AND kind IN (SELECT value FROM json_each(?)) ORDER BY seq`;
    try {
      for (const { body } of this.#db.each<{ body: string }>(sql, runId, after, upTo, JSON.stringify(RECAP_KINDS))) {
        const event: RunEvent = JSON.parse(body);
        for (const each of event.kind === "model_failed" ? rowEndedBy(this.#db, event) : [event]) fold.add(each);
      }
    } catch (error) {
      // A fold that stopped halfway would count those events again.
      this.#kept.clear();
      throw error;
    }
  }
}
