import { Halt, refusalOf } from "../core/halt.ts";
import type { NewEvent } from "./events.ts";
import type { Ledger } from "./ledger.ts";

/** Writes one run's events in order, as few transactions as its commits allow. */
export class Recorder {
  readonly #ledger: Pick<Ledger, "append">;
  readonly #onFailure: (halt: Halt) => void;
  #queue: NewEvent[] = [];
  /** The write that is under way, and the one after it, which all who flush meanwhile share. */
  #writing: Promise<void> | null = null;
  #next: Promise<void> | null = null;
  #timer: NodeJS.Immediate | null = null;

  constructor(ledger: Pick<Ledger, "append">, onFailure: (halt: Halt) => void) {
    this.#ledger = ledger;
    this.#onFailure = onFailure;
  }

  add(event: NewEvent): void {
    this.#queue.push(event);
    // A failure here has already gone to onFailure.
    this.#timer ??= setImmediate(() => this.flush().catch(() => {}));
  }

  /** Resolves once everything added so far is on disk. With no write under way, it has begun when this returns. */
  flush(): Promise<void> {
    if (this.#timer) clearImmediate(this.#timer);
    this.#timer = null;
    if (this.#next) return this.#next;
    const write = (): Promise<void> => {
      this.#next = null;
      this.#writing = this.#write().finally(() => {
        this.#writing = null;
      });
      return this.#writing;
    };
    if (!this.#writing) return write();
    this.#next = this.#writing.then(write, write);
    return this.#next;
  }

  async #write(): Promise<void> {
    const batch = this.#queue;
    if (batch.length === 0) return;
    this.#queue = [];
    try {
      await this.#ledger.append(batch);
    } catch (error) {
      // Kept for the next attempt, so that a run's record may end early but never has a hole.
      this.#queue = [...batch, ...this.#queue];
      const halt = Halt.of(refusalOf(error, "G6_E_LEDGER_FAILED"));
      this.#onFailure(halt);
      throw halt;
    }
  }
}
