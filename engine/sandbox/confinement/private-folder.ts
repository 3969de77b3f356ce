import { spawn } from "node:child_process";
import { mkdtemp, realpath } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

/**
 * Waits for its input to close, as it also does when the host dies. Programs may still be dying then, and some leave
 * read-only folders, as Go does.
 */
const REMOVE = `ulimit -S -m unlimited; read -r _
rm -rf "$1" || { sleep 1; chmod -R u+rwX "$1"; rm -rf "$1"; }`;

export interface PrivateFolder {
  path: string;
  remove(): Promise<void>;
}

/** A temporary folder that goes when it is removed or Holdpoint ends, however it ends. */
export async function privateFolder(trustedPath: string): Promise<PrivateFolder> {
  const path = await realpath(await mkdtemp(join(tmpdir(), "holdpoint-")));
  const shell = spawn("/bin/sh", ["-c", REMOVE, "holdpoint-remover", path], {
    env: { PATH: `/usr/bin:/bin:${trustedPath}` },
    cwd: "/",
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  const ended = new Promise<void>((resolve) => shell.once("close", () => resolve()).on("error", () => resolve()));
  return {
    path,
    remove() {
      shell.stdin.destroy();
      return ended;
    },
  };
}
