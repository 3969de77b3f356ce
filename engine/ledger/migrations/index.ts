import type { Database } from "better-sqlite3";
import { EVENTS } from "./0001-events.ts";
import { FEWER_INDEXES } from "./0002-fewer-indexes.ts";
import { addCalls } from "./0003-calls.ts";
import { BATCHES } from "./0004-batches.ts";
import { INDEX } from "./0005-index.ts";

type Migration = string | ((db: Database) => void);

/** Entry N takes a database from format version N to N + 1. A released entry is never edited. */
export const MIGRATIONS: readonly Migration[] = [EVENTS, FEWER_INDEXES, addCalls, BATCHES, INDEX];

/** "HLDP". It tells our database from another program's. */
export const APPLICATION_ID = 0x484c4450;

export function formatVersion(db: Database): number {
  return db.pragma("user_version", { simple: true }) as number;
}

export function migrate(db: Database, migrations: readonly Migration[] = MIGRATIONS): void {
  if (formatVersion(db) === migrations.length) return;
  db.transaction(() => {
    // Read again under the lock: another process may have just done the work.
    for (const step of migrations.slice(formatVersion(db))) {
      if (typeof step === "string") db.exec(step);
      else step(db);
    }
    db.pragma(`application_id = ${APPLICATION_ID}`);
    db.pragma(`user_version = ${migrations.length}`);
  }).immediate();
}
