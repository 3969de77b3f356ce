import { delimiter, isAbsolute } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const PATIENCE_MS = 3000;

async function adopt(shell?: string): Promise<void> {
  const { shellEnv } = await import("shell-env");
  const theirs = ((await shellEnv(shell)).PATH ?? "").split(delimiter).filter((entry) => isAbsolute(entry));
  const ours = (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  process.env.PATH = [...new Set([...theirs, ...ours])].join(delimiter);
}

/**
 * An app that the Dock or a desktop's menu starts lacks the PATH that the person's shell sets up, and so finds no npx
 * or Python. This takes the PATH, and nothing else, from a login shell. One that is slow is heard when it answers.
 */
export async function adoptShellPath(shell?: string, patienceMs = PATIENCE_MS): Promise<void> {
  const fromTerminal = (process.env.TERM || "dumb") !== "dumb";
  if (process.platform === "win32" || fromTerminal) return;
  await Promise.race([adopt(shell).catch(() => {}), sleep(patienceMs, null, { ref: false })]);
}
