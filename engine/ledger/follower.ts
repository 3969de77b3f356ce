import { type FSWatcher, watch } from "node:fs";
import type { Ledger } from "./ledger.ts";
import type { Reader } from "./store/reader.ts";

/** A write shows in the file before its commit does, so the ledger is read often for a while after any sign of one. */
const ACTIVE = { everyMs: 10, forMs: 300 };
/** For a file system that sends no signs. */
const IDLE_MS = 2000;

type Tail = (after: number | null) => Promise<ReturnType<Reader["tail"]>>;

/** Follows the end of the ledger for one listener, whichever process writes it. */
export class Follower {
  readonly #tail: Tail;
  readonly #listener: Parameters<Ledger["watch"]>[0];
  readonly #watcher: FSWatcher;
  #position: number | null = null;
  #activeUntil = 0;
  #timer: NodeJS.Timeout | undefined;
  #resting = false;
  #stopped = false;

  constructor(logFile: string, tail: Tail, listener: Parameters<Ledger["watch"]>[0]) {
    this.#tail = tail;
    this.#listener = listener;
    this.#watcher = watch(logFile, { persistent: false }, () => this.wake()).on("error", () => {});
    void this.#read();
  }

  wake(): void {
    this.#activeUntil = performance.now() + ACTIVE.forMs;
    if (!this.#resting) return;
    clearTimeout(this.#timer);
    void this.#read();
  }

  stop(): void {
    this.#stopped = true;
    this.#watcher.close();
    clearTimeout(this.#timer);
  }

  async #read(): Promise<void> {
    this.#resting = false;
    // A read that fails is tried again next time.
    const page = await this.#tail(this.#position).catch(() => null);
    if (this.#stopped) return;
    this.#position = page?.last ?? this.#position;
    if (page && page.events.length > 0) {
      this.wake();
      this.#listener(page.events, page.runs);
    }
    this.#resting = performance.now() > this.#activeUntil;
    this.#timer = setTimeout(
      () => void this.#read(),
      page?.more ? 0 : this.#resting ? IDLE_MS : ACTIVE.everyMs,
    ).unref();
  }
}
