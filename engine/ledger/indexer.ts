import { setTimeout as sleep } from "node:timers/promises";
import { Thread } from "../core/threads/thread.ts";
import type { IndexWork } from "./index-worker.ts";
import type { IndexPart, IndexStep } from "./store/indexing.ts";

/** A search waits for this many events to be indexed. With more, it answers from what there is, and says so. */
const SHORT_BACKLOG = 5000;
/** While runs commit, work that nobody waits for has the write lock for a twentieth of the time. */
const YIELDING = { times: 19, mostMs: 1000, forMs: 1000 };

/** Fills the tables behind search and reports, in slices, behind the commits of every process. */
export class Indexer {
  readonly thread: Thread<IndexWork>;
  #all: Promise<void> | null = null;
  #isTidy = false;
  #head: number | null = null;
  #committedAt = -Infinity;

  constructor(home: string) {
    const [script, code] = ["ledger/index-worker", "G6_E_LEDGER_FAILED"];
    this.thread = new Thread({ script, argv: [home], name: "The ledger's index", code, restarts: true });
  }

  /** Until this part has every event that there is now. */
  async catchUp(part: IndexPart): Promise<void> {
    let step = await this.#slice(part);
    for (const { head } = step; step[part] < head && step.worked; step = await this.#slice(part))
      await this.#rest(step, false);
  }

  /** Whether the text index has every event that there was when this was called. */
  async readyToSearch(): Promise<boolean> {
    const { text, head } = await this.thread.method("progress")();
    const isNear = head - text <= SHORT_BACKLOG;
    if (text < head && isNear) await this.catchUp("text");
    if (text < head) this.all().catch(() => {});
    return isNear;
  }

  /** Until nothing is left to do. */
  all(): Promise<void> {
    this.#all ??= this.#work().finally(() => {
      this.#all = null;
    });
    return this.#all;
  }

  async #work(): Promise<void> {
    for (let worked = true; worked; ) {
      const reports = await this.#slice("reports");
      await this.#rest(reports, true);
      const text = await this.#slice("text");
      await this.#rest(text, true);
      if (text.purged < text.deletions) this.#isTidy = false;
      // Each entry is merged several times over, so merging needs more turns than adding.
      for (let turn = 0; turn < 3 && !this.#isTidy; turn++) {
        const tidied = await this.thread.method("tidy")();
        this.#isTidy = !tidied.worked;
        await this.#rest(tidied, true);
      }
      // What a live run has added meanwhile waits for the next call, and is then one slice and not many.
      worked = !this.#isTidy || reports.reports < reports.head || text.text < text.head;
    }
  }

  async #slice(part: IndexPart): Promise<IndexStep> {
    const step = await this.thread.method("slice")(part);
    if (part === "text" && step.worked) this.#isTidy = false;
    return step;
  }

  /** SQLite has no queue for its lock. A writer that waits for it needs a gap in which to try again. */
  async #rest({ head, locked_ms }: IndexStep, yields: boolean): Promise<void> {
    if (head !== (this.#head ?? head)) this.#committedAt = performance.now();
    this.#head = head;
    const isBusy = performance.now() - this.#committedAt < YIELDING.forMs;
    const times = isBusy ? (yields ? YIELDING.times : 1) : 0.25;
    if (locked_ms > 0) await sleep(Math.min(locked_ms * times, YIELDING.mostMs));
  }
}
