import { mkdirSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { snapshotFolder } from "./place.ts";

const BEAT_MS = 10;

/**
 * A file that is touched while a call works. If Holdpoint dies, its time parts what the call changed from what a
 * person changed afterwards.
 */
export class Heartbeat {
  readonly #file: string;
  #timer: NodeJS.Timeout | undefined;

  constructor(home: string, runId: string) {
    this.#file = join(snapshotFolder(home), "alive", runId);
  }

  start(): void {
    mkdirSync(dirname(this.#file), { recursive: true });
    writeFileSync(this.#file, "");
    this.#timer ??= setInterval(() => this.#beat(), BEAT_MS);
  }

  stop(): void {
    if (this.#timer) this.#beat();
    clearInterval(this.#timer);
    this.#timer = undefined;
  }

  /** Zero when there is none, so that no change is taken for the call's. */
  last(): number {
    return statSync(this.#file, { throwIfNoEntry: false })?.ctimeMs ?? 0;
  }

  remove(): void {
    rmSync(this.#file, { force: true });
  }

  #beat(): void {
    try {
      utimesSync(this.#file, new Date(), new Date());
    } catch {
      // An earlier time only makes an undo more careful.
    }
  }
}
