import { existsSync, lstatSync } from "node:fs";
import { copyFile, link, lstat, mkdir, readdir, readlink, rm, symlink } from "node:fs/promises";
import { dirname, join } from "node:path";
import { Halt } from "../core/halt.ts";
import { rename } from "../core/rename.ts";
import { beforeChange, ownPythonEnv } from "../settings/python-env.ts";
import { CHANGE_FAILED, lockFile, locks } from "./state.ts";

const remove = (path: string): Promise<void> => rm(path, { recursive: true, force: true, maxRetries: 3 });

/**
 * Makes `to` the same as `from`, touching only what differs, since a run may be using it. Hard links do for copies,
 * because pip replaces a file and never writes into one.
 */
async function mirror(from: string, to: string): Promise<void> {
  const [source, target] = await Promise.all([lstat(from), lstat(to).catch(() => null)]);
  if (source.ino === target?.ino) return;
  if (target && !(source.isDirectory() && target.isDirectory())) await remove(to);
  if (source.isSymbolicLink()) return symlink(await readlink(from), to);
  if (!source.isDirectory()) return link(from, to).catch(() => copyFile(from, to));
  await mkdir(to, { recursive: true });
  const names = new Set(await readdir(from));
  for (const name of await readdir(to)) if (!names.has(name)) await remove(join(to, name));
  for (const name of names) await mirror(join(from, name), join(to, name));
}

async function takeLock(home: string): Promise<{ close(): void }> {
  await mkdir(dirname(lockFile(home)), { recursive: true, mode: 0o700 });
  const { lock } = await locks();
  try {
    return lock(lockFile(home), 20);
  } catch (error) {
    if (Object(error).code !== "SQLITE_BUSY") throw error;
    throw new Halt(CHANGE_FAILED, "Another Holdpoint is changing the Python environment.", "Wait for it to finish.");
  }
}

/**
 * Changes Holdpoint's own environment, one process at a time. If `work` fails, the folder is put back as it was.
 * After a crash, the next change does that first. A virtual environment cannot be moved, so it is changed in place.
 */
export async function allOrNothing(home: string, work: (scratch: string) => Promise<void>): Promise<void> {
  const [folder, before] = [ownPythonEnv(home), beforeChange(home)];
  const scratch = join(dirname(before), "scratch");
  const spare = join(scratch, "copy");
  if (lstatSync(folder, { throwIfNoEntry: false })?.isSymbolicLink())
    throw new Halt(CHANGE_FAILED, `${folder} is a link, so it is not Holdpoint's to change.`, "Name it as python_env.");
  const settle = async (): Promise<void> => {
    if (existsSync(before)) {
      await mirror(before, folder);
      await mkdir(scratch, { recursive: true });
      // Renamed first, here and below, so that half a copy is never taken for what was there.
      await rename(before, spare);
    }
    await remove(scratch);
  };
  const held = await takeLock(home);
  try {
    await settle();
    for (const each of [folder, scratch]) await mkdir(each, { recursive: true });
    await mirror(folder, spare);
    await rename(spare, before);
    await work(scratch);
    await rename(before, spare);
  } finally {
    await settle().finally(() => held.close());
  }
}
