import { accessSync, constants, existsSync, mkdtempSync, rmSync } from "node:fs";
import { chmod, copyFile, open, rm, stat } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Halt, messageOf } from "../core/halt.ts";
import { ledgerPath } from "./path.ts";

const TRIES = 5;
const LOG_HEADER_BYTES = 32;

/** SQLite cannot read a database in WAL mode without writing beside it, and an older format has to be migrated. */
export function isReadOnly(home: string): boolean {
  return [home, ...["", "-wal", "-shm"].map((end) => ledgerPath(home) + end)].some((path) => {
    try {
      accessSync(path, constants.W_OK);
      return false;
    } catch (error) {
      return ["EACCES", "EPERM", "EROFS"].includes(Object(error).code);
    }
  });
}

function unlessMissing(error: unknown): void {
  if (Object(error).code !== "ENOENT") throw error;
}

/** While this stays the same, a writer only adds to the log, so the database and a later copy of the log agree. */
async function generation(file: string): Promise<string> {
  const log = await open(`${file}-wal`).catch(unlessMissing);
  const header = await log?.read({ length: LOG_HEADER_BYTES }).finally(() => log.close());
  if (header?.bytesRead) return header.buffer.toString("hex", 0, header.bytesRead);
  return String((await stat(file, { bigint: true }).catch(unlessMissing))?.mtimeNs);
}

async function copyLedger(from: string, to: string): Promise<void> {
  for (let tries = 0; tries < TRIES; tries++) {
    const before = await generation(from);
    for (const end of ["", "-wal"]) {
      await rm(to + end, { force: true });
      await copyFile(from + end, to + end, constants.COPYFILE_FICLONE).catch(unlessMissing);
      if (existsSync(to + end)) await chmod(to + end, 0o600);
    }
    if (before === (await generation(from))) return;
  }
  throw new Error("it kept changing");
}

/** Gives `work` a temporary data folder with a copy of the ledger, which a signal does not leave behind either. */
export async function withPrivateCopy<T>(home: string, work: (copy: string) => Promise<T>): Promise<T> {
  const cannotCopy = (error: unknown): never => {
    const message = `The ledger ${ledgerPath(home)} is read-only, and no copy could be made to read: ${messageOf(error)}.`;
    throw new Halt("G6_E_LEDGER_FAILED", message, `Check that you may read it, and that ${tmpdir()} has room for it.`);
  };
  const signals = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
  let copy = "";
  const remove = (signal?: NodeJS.Signals): void => {
    for (const each of signals) process.off(each, remove);
    if (copy) rmSync(copy, { recursive: true, force: true, maxRetries: 3 });
    if (signal) process.kill(process.pid, signal);
  };
  for (const signal of signals) process.on(signal, remove);
  try {
    try {
      copy = mkdtempSync(join(tmpdir(), "holdpoint-copy-"));
      await copyLedger(ledgerPath(home), ledgerPath(copy));
    } catch (error) {
      cannotCopy(error);
    }
    const { mirrorHosts } = await import("./store/hosts.ts");
    const release = mirrorHosts(home, copy);
    return await work(copy)
      .catch((error: unknown) => {
        if (error instanceof Halt) error.message = error.message.replaceAll(copy, () => home);
        throw error;
      })
      .finally(release);
  } finally {
    remove();
  }
}
