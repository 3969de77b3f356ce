import { once } from "node:events";
import { constants } from "node:os";
import { relative } from "node:path";
import { stripVTControlCharacters } from "node:util";
import type { ConfinedWorkspace } from "./confined-workspace.ts";

/** What is kept of a command's output. Failures are mostly summed up at the end. */
const KEPT = { start: 6000, end: 14_000 };
/** Past this, a live view gets no more. */
const MOST_STREAMED = 200_000;

export interface CommandOptions {
  /** Guarded files that a person has approved this command for. */
  lifted: readonly string[];
  readOnly: boolean;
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

/** Keeps the start and the end of a stream of any length. */
class Ends {
  length = 0;
  #start = "";
  #end = "";

  add(text: string): void {
    const room = KEPT.start - this.#start.length;
    this.#start += text.slice(0, room);
    this.#end = (this.#end + text.slice(room)).slice(-KEPT.end);
    this.length += text.length;
  }

  text(): string {
    const cut = this.length - this.#start.length - this.#end.length;
    const mark = `\n[${cut} characters cut. To see them, send the output to a file, and read or search that.]\n`;
    return [this.#start, this.#end]
      .map((part) => stripVTControlCharacters(part))
      .join(cut > 0 ? mark : "")
      .toWellFormed();
  }
}

/** Runs one command. When it returns, nothing that the command started is alive. */
export async function runCommand(
  workspace: ConfinedWorkspace,
  command: string,
  { lifted, readOnly, limitTime, onOutput }: CommandOptions,
): Promise<CommandResult> {
  const guards = await workspace.guards(lifted);
  const child = await workspace.spawn({ command, what: "a command", merged: true, readOnly }, guards);
  const output = new Ends();
  let timedOut = false;
  const cancel = limitTime(() => {
    timedOut = true;
    child.kill();
  });
  for (const stream of [child.process.stdout, child.process.stderr])
    stream.setEncoding("utf8").on("data", (text: string) => {
      if (output.length < MOST_STREAMED) onOutput(stripVTControlCharacters(text));
      output.add(text);
    });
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
