import { randomBytes } from "node:crypto";
import { chmodSync, existsSync, realpathSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { renameSync } from "../rename.ts";

/** After a crash or a full disk the file is whole: either as it was, or as it should be. */
export function writeAtomically(file: string, content: string | Uint8Array, newFileMode = 0o666): void {
  const exists = existsSync(file);
  const target = exists ? realpathSync(file) : file;
  // The file's own name may be as long as a name can be.
  const draft = join(dirname(target), `${basename(target).slice(0, 60)}.${randomBytes(4).toString("hex")}.tmp`);
  try {
    writeFileSync(draft, content, { flag: "wx", flush: true, mode: exists ? statSync(target).mode : newFileMode });
    // The umask may have taken some of it away.
    if (exists) chmodSync(draft, statSync(target).mode);
    renameSync(draft, target);
  } finally {
    rmSync(draft, { force: true });
  }
}
