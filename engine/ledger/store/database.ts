import { closeSync, existsSync, mkdirSync, openSync, statSync } from "node:fs";
import Sqlite, { type Database, type Statement } from "better-sqlite3";
import { Halt, messageOf } from "../../core/halt.ts";
import type { RunEvent } from "../events.ts";
import { APPLICATION_ID, formatVersion, MIGRATIONS, migrate } from "../migrations/index.ts";
import { ledgerPath } from "../path.ts";

const LOCK_WAIT_MS = 10_000;

function damaged(file: string, why: string): Halt {
  const advice = "It was left as it is. Restore it from a backup, or move it away to start a new ledger.";
  return new Halt("G6_E_LEDGER_DAMAGED", `The ledger ${file} is damaged: ${why}.`, advice);
}

export function ledgerFault(error: unknown, home: string): Halt {
  if (error instanceof Halt) return error;
  const file = ledgerPath(home);
  if (error instanceof SyntaxError) return damaged(file, "an event in it cannot be read");
  if (/^SQLITE_(CORRUPT|NOTADB)/.test(Object(error).code)) return damaged(file, messageOf(error));
  if (/^SQLITE_BUSY/.test(Object(error).code)) {
    const message = `The ledger ${file} is locked by another process, such as a run that was suspended with Ctrl-Z.`;
    return new Halt("G6_E_LEDGER_FAILED", message, "Resume or end that process. No work runs without a record.");
  }
  const advice = "Check the disk's free space and the data folder's permissions. No work runs without a record.";
  return new Halt("G6_E_LEDGER_FAILED", `The ledger ${file} cannot be used: ${messageOf(error)}.`, advice);
}

/** Through a read-only connection, which cannot checkpoint or change a file that we then refuse. */
function refuseIfNotOurs(file: string): void {
  const db = new Sqlite(file, { readonly: true, timeout: LOCK_WAIT_MS });
  try {
    db.exec("BEGIN");
    const version = formatVersion(db);
    if (version > MIGRATIONS.length) {
      const message = `The ledger ${file} has format version ${version}, and this Holdpoint reads up to ${MIGRATIONS.length}.`;
      throw new Halt("G6_E_LEDGER_NEWER", message, "It was left as it is. Use the newer Holdpoint that wrote it.");
    }
    const hasTables = db.prepare("SELECT 1 FROM sqlite_schema").get() !== undefined;
    if (hasTables && db.pragma("application_id", { simple: true }) !== APPLICATION_ID)
      throw damaged(file, "it is some other database");
  } finally {
    db.close();
  }
}

/** Tells the database and its write-ahead log from any files that take their places. */
function identityOf(file: string): string {
  return [file, `${file}-wal`].map((each) => statSync(each, { bigint: true, throwIfNoEntry: false })?.ino).join();
}

/** A connection, with each statement prepared once. */
export class Db {
  readonly home: string;
  readonly #db: Database;
  readonly #identity: string = "";
  readonly #statements = new Map<string, Statement>();

  constructor(home: string, role: "writer" | "reader" | "indexer") {
    this.home = home;
    const file = ledgerPath(home);
    if (role === "writer") {
      mkdirSync(home, { recursive: true, mode: 0o700 });
      // Only when it is new: closing any descriptor of a file drops this process's SQLite locks on it.
      if (!existsSync(file)) closeSync(openSync(file, "a", 0o600));
      if (statSync(file).size > 0) refuseIfNotOurs(file);
    }
    this.#db = new Sqlite(file, { readonly: role === "reader", fileMustExist: true, timeout: LOCK_WAIT_MS });
    if (role === "reader") return;
    this.#enterWal();
    // A slice of the index that a power cut loses is made again.
    this.#db.pragma(`synchronous = ${role === "indexer" ? "NORMAL" : "FULL"}`);
    this.#db.pragma("secure_delete = ON");
    migrate(this.#db);
    this.#identity = identityOf(file);
  }

  /** SQLite goes on writing to a file that was deleted, and nobody would ever read it. */
  requireInPlace(): void {
    const file = ledgerPath(this.home);
    if (identityOf(file) === this.#identity) return;
    const advice =
      "No work runs without a record. Put the data folder back, or restart Holdpoint to begin a new ledger.";
    throw new Halt("G6_E_LEDGER_FAILED", `The ledger ${file} was deleted, moved or replaced.`, advice);
  }

  all<Row>(sql: string, ...values: unknown[]): Row[] {
    return this.#prepared(sql).all(...values) as Row[];
  }

  get<Row>(sql: string, ...values: unknown[]): Row | undefined {
    return this.#prepared(sql).get(...values) as Row | undefined;
  }

  each<Row>(sql: string, ...values: unknown[]): IterableIterator<Row> {
    return this.#prepared(sql).iterate(...values) as IterableIterator<Row>;
  }

  run(sql: string, ...values: unknown[]): number {
    return this.#prepared(sql).run(...values).changes;
  }

  /** `rest` follows `SELECT body FROM events`. */
  events<Event extends RunEvent = RunEvent>(rest: string, ...values: unknown[]): Event[] {
    return this.all<{ body: string }>(`SELECT body FROM events ${rest}`, ...values).map(({ body }) => JSON.parse(body));
  }

  transaction<T>(mode: "IMMEDIATE" | "DEFERRED", work: () => T): T {
    this.run(`BEGIN ${mode}`);
    try {
      const result = work();
      this.run("COMMIT");
      return result;
    } finally {
      if (this.#db.inTransaction) this.run("ROLLBACK");
    }
  }

  close(): void {
    this.#db.close();
  }

  #prepared(sql: string): Statement {
    const known = this.#statements.get(sql);
    if (known) return known;
    const statement = this.#db.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }

  /** SQLite does not wait for the lock that this switch needs, so two first starts can collide. */
  #enterWal(): void {
    for (
      const deadline = Date.now() + LOCK_WAIT_MS;
      ;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10)
    ) {
      try {
        this.#db.pragma("journal_mode = WAL");
        return;
      } catch (error) {
        if (Object(error).code !== "SQLITE_BUSY" || Date.now() > deadline) throw error;
      }
    }
  }
}
