import { mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Halt } from "./halt.ts";

/** One-way: it has no reset, and the first reason stays. */
export class KillSwitch {
  readonly #controller = new AbortController();
  readonly signal: AbortSignal = this.#controller.signal;
  #engaged: { reason: string; at: number } | null = null;

  get engaged(): { reason: string; at: number } | null {
    return this.#engaged;
  }

  engage(reason: string, at = Date.now()): void {
    if (this.#engaged) return;
    this.#engaged = { reason, at };
    this.#controller.abort(stopped(reason));
  }
}

export function stopped(reason: string): Halt {
  return new Halt("G6_E_STOPPED", `Stopped: ${reason}`, "A killed run never resumes. Start a new one when it is safe.");
}

const stopFile = (home: string): string => join(home, "STOP");

/** The reason in the data folder's STOP file, or null when there is none. A file that cannot be read is a stop. */
export function readStopFile(home: string): string | null {
  try {
    const stats = statSync(stopFile(home), { throwIfNoEntry: false });
    if (!stats) return null;
    const firstLine = stats.isFile() ? readFileSync(stopFile(home), "utf8").split("\n", 1)[0] : "";
    return firstLine?.trim().slice(0, 500) || "there is a STOP file in the data folder";
  } catch {
    return "the STOP file in the data folder cannot be read";
  }
}

export function writeStopFile(home: string, reason: string): void {
  mkdirSync(home, { recursive: true, mode: 0o700 });
  if (readStopFile(home) === null) writeFileSync(stopFile(home), `${reason}\n`);
}

export function removeStopFile(home: string): void {
  rmSync(stopFile(home), { force: true });
}
