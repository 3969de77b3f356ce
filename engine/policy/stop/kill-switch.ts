import { Halt } from "../../core/halt.ts";

/** One-way: it has no reset, and the first reason stays. */
export class KillSwitch {
  #engaged: { reason: string; at: number } | null = null;

  get engaged(): { reason: string; at: number } | null {
    return this.#engaged;
  }

  engage(reason: string, at = Date.now()): void {
    this.#engaged ??= { reason, at };
  }
}

export function stopped(reason: string): Halt {
  return new Halt("G6_E_STOPPED", `Stopped: ${reason}`, "A killed run never resumes. Start a new one when it is safe.");
}
