// What really happened, written down by whoever did it, apart from anything that Holdpoint records.
import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import Sqlite, { type Statement } from "better-sqlite3";
import { ledgerPath } from "../../engine/ledger/path.ts";

/** A `ticket` names one thing that an agent set out to do. */
export type Deed =
  | { did: "effect" | "outside model call"; ticket: string }
  | { did: "model call" | "retry"; run_id: string; item: number; task: string; model: string; notes: string[] };

/** `head` is the id of the last event that was durable at that moment. */
export type Action = Deed & { head: number };

export const notesIn = (text: string): string[] => text.match(/note-\d+/g) ?? [];

export const worldFile = (home: string): string => join(home, "..", "world.jsonl");

export class World {
  readonly #file: string;
  readonly #head: Statement;

  constructor(home: string) {
    this.#file = worldFile(home);
    this.#head = new Sqlite(ledgerPath(home), { readonly: true })
      .prepare("SELECT coalesce(max(id), 0) FROM events")
      .pluck();
  }

  head(): number {
    return Number(this.#head.get());
  }

  act(deed: Deed): void {
    appendFileSync(this.#file, `${JSON.stringify({ ...deed, head: this.head() })}\n`);
  }

  actions(skipped: number): Action[] {
    const lines = readFileSync(this.#file, "utf8").split("\n");
    return lines.slice(skipped, -1).map((line) => JSON.parse(line));
  }

  close(): void {
    this.#head.database.close();
  }
}
