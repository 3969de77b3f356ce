import type { ChildProcessWithoutNullStreams } from "node:child_process";
// Node's own spawn, except on Windows, where that cannot start a script such as npx.cmd.
import spawn from "cross-spawn";
import { killGroup, killTree } from "./kill.ts";
import { Sweeper } from "./strays.ts";
import type { ChildExit, TrackedChild } from "./types.ts";

// Descriptor 3 closes when the host dies, however it dies, and the watcher then kills the whole process group.
const TETHER = "(read -r _ <&3; kill -9 0) </dev/null >/dev/null 2>&1 &";

export interface Spawned extends TrackedChild {
  /** With `terminal`, it has no streams. */
  process: ChildProcessWithoutNullStreams;
  /** Whether it shares our process group, and so gets the terminal's signals. */
  inForeground: boolean;
}

export interface SpawnOptions {
  env: NodeJS.ProcessEnv;
  cwd?: string;
  /** False for a child that can start no others and sees to its own death with the host. */
  tether: boolean;
  /** Gives it our own input and outputs. With `foreground`, also /dev/tty and Ctrl-C, where a sweeper can end it all. */
  terminal?: "streams" | "foreground";
}

export function spawnTracked(command: string, args: string[], { env, cwd, tether, terminal }: SpawnOptions): Spawned {
  const tethered = tether && process.platform !== "win32";
  const sweeper = tethered && process.platform === "linux" ? new Sweeper() : undefined;
  const grouped = tethered && !(sweeper && terminal === "foreground");
  const script = [grouped ? TETHER : "", sweeper?.marking, 'exec "$@" 3<&-'].join("\n");
  const stdio = Array(3).fill(terminal ? "inherit" : "pipe");
  let child: ChildProcessWithoutNullStreams;
  try {
    child = (
      tethered
        ? spawn("/bin/sh", ["-c", script, "holdpoint", command, ...args], {
            env,
            cwd,
            detached: grouped,
            stdio: [...stdio, "pipe"],
          })
        : spawn(command, args, { env, cwd, windowsHide: true, stdio })
    ) as ChildProcessWithoutNullStreams;
  } catch (error) {
    sweeper?.sweep(0);
    throw error;
  }
  const pid = child.pid ?? 0;
  // A write to a child that has died fails; its exit reports that.
  child.stdin?.on("error", () => {});
  const exited = new Promise<ChildExit>((resolve) => {
    child.on("error", (error) => resolve({ pid, ended_by: error.message }));
    child.once("exit", (status, signal) => {
      child.stdio[3]?.destroy();
      resolve({ pid, ended_by: signal ?? `exit status ${status}` });
    });
  });
  void exited.then(() => sweeper?.sweep(pid));
  const kill = (): void => {
    if (pid === 0 || child.exitCode !== null || child.signalCode !== null) return;
    if (grouped) killGroup(child, pid);
    else if (process.platform === "win32") killTree(child, pid);
    else child.kill("SIGKILL");
    // Not before every other child has had its signal, since the search competes for the processor.
    if (sweeper) setImmediate(() => sweeper.sweep(pid));
  };
  return { process: child, pid, kill, exited, strays: sweeper?.strays, inForeground: !grouped };
}
