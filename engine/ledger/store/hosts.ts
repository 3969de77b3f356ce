import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import Sqlite, { type Database } from "better-sqlite3";

// A host holds a file lock for as long as it lives. Unlike a process id, a lock cannot outlive it or be reused.

const lockFile = (home: string, hostId: string): string => join(home, "hosts", `${hostId}.lock`);

function lock(file: string): Database {
  const db = new Sqlite(file, { timeout: 0 });
  try {
    return db.exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
  } catch (error) {
    db.close();
    throw error;
  }
}

export function becomeHost(home: string): { id: string; release(): void } {
  const id = randomBytes(8).toString("hex");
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
