import type { Outcome } from "./snapshots.ts";
import type { SnapshotThread } from "./thread.ts";

/**
 * The snapshots of a batch, whose items may write one folder at once. A snapshot cannot tell their changes apart, so
 * each change is recorded once, with the first call to end after it. Undo then finds one unbroken history.
 */
export class SideBySide {
  readonly thread: SnapshotThread;
  /** Whether some tool may change files that it does not name. Every snapshot is then of the whole folder. */
  readonly whole: boolean;
  /** How many calls have ended, which dates a snapshot. */
  ended = 0;
  readonly #folders = new Map<string, { atWork: number; tree: string }>();
  #queue: Promise<unknown> = Promise.resolve();

  constructor(thread: SnapshotThread, whole: boolean) {
    this.thread = thread;
    this.whole = whole;
  }

  /** A call starts on `tree`, which was taken when `endedThen` calls had ended. */
  start(folder: string, tree: string, endedThen: number): void {
    const known = this.#folders.get(folder);
    const isLatest = !known || (known.atWork === 0 && endedThen === this.ended);
    this.#folders.set(folder, { atWork: (known?.atWork ?? 0) + 1, tree: isLatest ? tree : known.tree });
  }

  /** A call ends. `compare` is given the tree up to which changes are on record, and must record its outcome. */
  end(folder: string, compare: (before: string) => Promise<Outcome>): Promise<Outcome> {
    const ended = this.#queue.then(async () => {
      const outcome = await compare(this.#folders.get(folder)?.tree ?? "");
      this.#folders.set(folder, { atWork: (this.#folders.get(folder)?.atWork ?? 1) - 1, tree: outcome.after });
      this.ended += 1;
      return outcome;
    });
    this.#queue = ended.catch(() => {});
    return ended;
  }
}
