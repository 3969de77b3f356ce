import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import Sqlite, { type Database } from "better-sqlite3";

// A host holds a file lock for as long as it lives. Unlike a process id, a lock cannot outlive it or be reused.

const lockFile = (home: string, hostId: string): string => join(home, "hosts", `${hostId}.lock`);

export function lock(file: string, waitMs = 0): Database {
  const db = new Sqlite(file, { timeout: waitMs });
  try {
    return db.exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
  } catch (error) {
    db.close();
    throw error;
  }
}

export function becomeHost(home: string, id = randomBytes(8).toString("hex")): { id: string; release(): void } {
  mkdirSync(join(home, "hosts"), { recursive: true, mode: 0o700 });
  const held = lock(lockFile(home, id));
  return {
    id,
    release() {
      held.close();
      rmSync(lockFile(home, id), { force: true });
    },
  };
}

export function hostIsGone(home: string, hostId: string): boolean {
  const file = lockFile(home, hostId);
  if (!/^[0-9a-f]{16}$/.test(hostId) || !existsSync(file)) return true;
  try {
    lock(file).close();
  } catch {
    return false;
  }
  rmSync(file, { force: true });
  return true;
}

/** Writes nothing. A lock that cannot be looked at counts as held. */
export function isHeld(file: string): boolean {
  let db: Database | undefined;
  try {
    db = new Sqlite(file, { readonly: true, timeout: 0 });
    db.pragma("user_version");
    return false;
  } catch {
    return true;
  } finally {
    db?.close();
  }
}

/** Makes the living hosts of `home` live in a copy of it, so that their runs are not ended there. Returns the undoing. */
export function mirrorHosts(home: string, copy: string): () => void {
  let ids: string[] = [];
  try {
    ids = readdirSync(join(home, "hosts")).map((name) => basename(name, ".lock"));
  } catch {
    // A backup may have the ledger alone.
  }
  const held = ids.filter((id) => isHeld(lockFile(home, id))).map((id) => becomeHost(copy, id));
  return () => {
    for (const host of held) host.release();
  };
}
