import { fstatSync, writeFileSync } from "node:fs";
import { messageOf } from "../../engine/core/halt.ts";

let lost = false;

/** Whether stdout has failed, or its reader has gone. */
export const outputLost = (): boolean => lost;

function lose(error: unknown): void {
  if (lost) return;
  lost = true;
  // A reader that has had enough, such as head, is no error.
  if (["EPIPE", "ECONNRESET"].includes(Object(error).code)) return;
  process.stderr.write(`The output could not be written: ${messageOf(error)}\n`);
  process.once("exit", () => {
    process.exitCode ||= 1;
  });
}

/** Neither stream's failure ends a command, so a run goes on to its end and its true status. */
export function watchOutput(): void {
  process.stdout.on("error", lose);
  process.stderr.on("error", () => {});
}

/** Resolves when the text has gone out or been lost, and never rejects. */
export async function writeOutput(text: string): Promise<void> {
  if (lost) return;
  try {
    // Node's stream takes a write that a filling disk cut short for a whole one.
    if (fstatSync(1).isFile()) writeFileSync(1, text);
    else await new Promise<void>((done, fail) => process.stdout.write(text, (error) => (error ? fail(error) : done())));
  } catch (error) {
    lose(error);
  }
}
