import { once } from "node:events";
import { constants } from "node:os";
import { relative } from "node:path";
import type { ConfinedWorkspace } from "./confined-workspace.ts";
import { Ends } from "./ends.ts";

/** What is kept of a command's output. Failures are mostly summed up at the end. */
const KEPT = { start: 6000, end: 14_000 };

export interface CommandOptions {
  /** Guarded files that a person has approved this command for. */
  lifted: readonly string[];
  readOnly: boolean;
  /** How much of the output to keep, for a reader that takes more than a model does. */
  room?: number;
  /** Calls back when the command's time is up. Returns the way to cancel. */
  limitTime(onReached: () => void): () => void;
  onOutput(text: string): void;
}

export interface CommandResult {
  /** Both streams. A long one has its middle cut, and says so. */
  output: string;
  /** Null if it ran out of time. */
  exit_status: number | null;
  /** From the workspace: the secrets that it could not see, and the new files that were renamed to NAME.held. */
  hidden: string[];
  set_aside: string[];
}

/** Runs one command. When it returns, nothing that the command started is alive. */
export async function runCommand(
  workspace: ConfinedWorkspace,
  command: string,
  { lifted, readOnly, room, limitTime, onOutput }: CommandOptions,
): Promise<CommandResult> {
  const guards = await workspace.guards(lifted);
  const child = await workspace.spawn({ command, what: "a command", merged: true, readOnly }, guards);
  const output = new Ends(room ? { ...KEPT, start: room - KEPT.end } : KEPT, onOutput);
  let timedOut = false;
  const cancel = limitTime(() => {
    timedOut = true;
    child.kill();
  });
  for (const stream of [child.process.stdout, child.process.stderr])
    stream.setEncoding("utf8").on("data", (text: string) => output.add(text));
  await once(child.process, "close").finally(cancel);
  const { exitCode, signalCode } = child.process;
  await child.strays;
  return {
    output: output.text(),
    exit_status: timedOut ? null : (exitCode ?? 128 + constants.signals[signalCode ?? "SIGKILL"]),
    hidden: guards.hide.map((path) => relative(workspace.cwd, path)),
    set_aside: await workspace.setAside(lifted),
  };
}
