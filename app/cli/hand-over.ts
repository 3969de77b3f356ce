import { spawn } from "node:child_process";
import { refusalOf } from "../../engine/core/halt.ts";
import { newerNode } from "../../engine/core/newer-node.ts";

/** Runs the same command under the Node 24 that came with the package. Returns false where this Node will do. */
export function handOver(): boolean {
  let node: string | null;
  try {
    node = newerNode();
  } catch (error) {
    const { message, suggested_action } = refusalOf(error);
    console.error(`${message} ${suggested_action}`);
    process.exit(2);
  }
  if (node === null) return false;
  // The channel carries nothing. It closes when this process dies, and the child then follows it.
  const child = spawn(node, process.argv.slice(1), {
    stdio: ["inherit", "inherit", "inherit", "ipc"],
    env: { ...process.env, HOLDPOINT_HANDED_OVER: "1" },
  });
  // On Windows the console tells the child itself, and a signal from here would kill it before it had recorded its end.
  for (const signal of ["SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP"] as const)
    process.on(signal, () => process.platform === "win32" || child.kill(signal));
  child.on("exit", (status) => process.exit(status ?? 1));
  return true;
}

export function dieWithLauncher(): void {
  if (!process.env.HOLDPOINT_HANDED_OVER || !process.channel) return;
  process.on("disconnect", () => process.kill(process.pid, "SIGKILL"));
  process.channel.unref();
}
