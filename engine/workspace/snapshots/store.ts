import { hash as digest } from "node:crypto";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import Sqlite, { type Database, type Statement } from "better-sqlite3";
import { isInside } from "../paths.ts";
import type { Entry } from "./entry.ts";
import { snapshotFolder } from "./place.ts";

/** A longer file is kept in pieces, under the hash of their list. */
export const PIECE_BYTES = 4_000_000;
/** Other processes can write between two batches. */
const BATCH_BYTES = 16_000_000;
const MOST_CACHED_ENTRIES = 500_000;
const LOCK_WAIT_MS = 120_000;

const TABLES = `
  CREATE TABLE IF NOT EXISTS objects (hash TEXT NOT NULL UNIQUE, bytes BLOB NOT NULL) STRICT;
  CREATE TABLE IF NOT EXISTS roots (run_id TEXT NOT NULL, tree TEXT NOT NULL, whole_of TEXT, UNIQUE (run_id, tree)) STRICT;
  CREATE INDEX IF NOT EXISTS latest ON roots (whole_of);
  CREATE TABLE IF NOT EXISTS writers (run_id TEXT NOT NULL, folder TEXT NOT NULL, UNIQUE (run_id, folder)) STRICT;
  CREATE TABLE IF NOT EXISTS sweeps (at INTEGER NOT NULL) STRICT;
`;

export const hashOf = (bytes: Buffer): string => digest("sha256", bytes);

/** Files' bytes and folders' entries, each stored once by its hash, for as long as a run holds a tree that has it. */
export class Store {
  readonly #db: Database;
  readonly #statements = new Map<string, Statement>();
  readonly #pending = new Map<string, Buffer>();
  #pendingBytes = 0;
  readonly #trees = new Map<string, Entry[]>();
  #cachedEntries = 0;

  constructor(home: string) {
    mkdirSync(snapshotFolder(home), { recursive: true, mode: 0o700 });
    this.#db = new Sqlite(join(snapshotFolder(home), "snapshots.db"), { timeout: LOCK_WAIT_MS });
    // No write-ahead log: it would write every byte twice, and keep deleted ones.
    this.#db.pragma("synchronous = EXTRA");
    if (this.#value("SELECT 1 FROM sqlite_schema WHERE name = 'sweeps'")) return;
    this.#db.pragma("auto_vacuum = FULL");
    this.#write(() => this.#db.exec(TABLES));
  }

  /** The bytes that it takes on disk. */
  size(): number {
    return Number(this.#value("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"));
  }

  /** It is durable only once `keeping` returns. */
  put(bytes: Buffer): string {
    const hash = hashOf(bytes);
    if (this.#pending.has(hash)) return hash;
    this.#pending.set(hash, bytes);
    this.#pendingBytes += bytes.length;
    if (this.#pendingBytes > BATCH_BYTES) this.#write(() => this.#flush());
    return hash;
  }

  putTree(entries: Entry[]): string {
    const hash = this.put(Buffer.from(JSON.stringify(entries)));
    this.#remember(hash, entries);
    return hash;
  }

  tree(hash: string): Entry[] {
    return this.#trees.get(hash) ?? this.#remember(hash, JSON.parse(this.#get(hash).toString()));
  }

  *content({ hash = "", size }: Entry): Generator<Buffer> {
    for (const piece of size > PIECE_BYTES ? this.#pieces(hash) : [hash]) yield this.#get(piece);
  }

  /** The last snapshot of all of a folder, by any run. */
  latest(folder: string): string | undefined {
    return this.#value<string>("SELECT tree FROM roots WHERE whole_of = ? ORDER BY rowid DESC LIMIT 1", folder);
  }

  /** Makes the trees that `work` puts durable, and holds them for these runs. */
  keeping<Made extends { trees: string[] }>(runIds: readonly string[], wholeOf: string | null, work: () => Made): Made {
    const sweeps = (): unknown => this.#value("SELECT count(*) FROM sweeps");
    for (;;) {
      const began = sweeps();
      const made = work();
      const held = this.#write(() => {
        // A sweep in another process may have taken what the work counted on.
        if (sweeps() !== began) return false;
        this.#flush();
        for (const runId of runIds)
          for (const tree of made.trees)
            this.#sql("INSERT OR IGNORE INTO roots VALUES (?, ?, ?)").run(runId, tree, wholeOf);
        return true;
      });
      if (held) return made;
    }
  }

  /** The other runs that have written in this folder, in one above it or in one below. */
  writers(runId: string, folder: string): string[] {
    const rows = this.#sql("SELECT * FROM writers WHERE run_id != ?").all(runId) as {
      run_id: string;
      folder: string;
    }[];
    return rows.filter((row) => isInside(row.folder, folder) || isInside(folder, row.folder)).map((row) => row.run_id);
  }

  /** Enters a run as a writer. With `alone`, not if there is another. */
  addWriter(runId: string, folder: string, alone: boolean): boolean {
    return this.#write(() => {
      if (alone && this.writers(runId, folder).length > 0) return false;
      this.#sql("INSERT OR IGNORE INTO writers VALUES (?, ?)").run(runId, folder);
      return true;
    });
  }

  dropWriter(runId: string): void {
    this.#write(() => this.#sql("DELETE FROM writers WHERE run_id = ?").run(runId));
  }

  runs(): string[] {
    return this.#sql("SELECT DISTINCT run_id FROM roots").pluck().all() as string[];
  }

  /** Removes all that only these runs held. */
  sweep(runIds: readonly string[]): void {
    this.#db.pragma("secure_delete = FAST");
    this.#write(() => {
      for (const table of ["roots", "writers"])
        for (const runId of runIds) this.#sql(`DELETE FROM ${table} WHERE run_id = ?`).run(runId);
      // Both sets grow as the first is read.
      const trees = new Set(this.#sql("SELECT tree FROM roots").pluck().all() as string[]);
      const files = new Set<string>();
      for (const tree of trees)
        for (const { kind, hash, size } of this.tree(tree)) {
          if (hash) (kind === "file" ? files : trees).add(hash);
          if (hash && kind === "file" && size > PIECE_BYTES) for (const piece of this.#pieces(hash)) files.add(piece);
        }
      for (const hash of this.#sql("SELECT hash FROM objects").pluck().all() as string[])
        if (!trees.has(hash) && !files.has(hash)) this.#sql("DELETE FROM objects WHERE hash = ?").run(hash);
      this.#sql("INSERT INTO sweeps VALUES (?)").run(Date.now());
    });
  }

  close(): void {
    this.#db.close();
  }

  #get(hash: string): Buffer {
    const bytes = this.#pending.get(hash) ?? this.#value<Buffer>("SELECT bytes FROM objects WHERE hash = ?", hash);
    if (!bytes || hashOf(bytes) !== hash) throw new Error("A snapshot is missing from the data folder, or damaged.");
    return bytes;
  }

  #pieces(hash: string): string[] {
    return this.#get(hash).toString().split("\n");
  }

  #remember(hash: string, entries: Entry[]): Entry[] {
    this.#cachedEntries += entries.length;
    if (this.#cachedEntries > MOST_CACHED_ENTRIES) {
      this.#trees.clear();
      this.#cachedEntries = entries.length;
    }
    this.#trees.set(hash, entries);
    return entries;
  }

  #flush(): void {
    for (const [hash, bytes] of this.#pending)
      this.#sql("INSERT OR IGNORE INTO objects VALUES (?, ?)").run(hash, bytes);
    this.#pending.clear();
    this.#pendingBytes = 0;
  }

  #write<Result>(work: () => Result): Result {
    return this.#db.transaction(work).immediate();
  }

  #value<Value>(sql: string, ...values: unknown[]): Value | undefined {
    return this.#sql(sql)
      .pluck()
      .get(...values) as Value | undefined;
  }

  #sql(sql: string): Statement {
    const statement = this.#statements.get(sql) ?? this.#db.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }
}
