import { type Deferred, deferred } from "../../core/deferred.ts";

/** A run's model calls that wait for room under a ceiling, in order. Without it, newer calls would take all that frees up. */
export class Line {
  readonly #waiting = new Map<number, Deferred<void>>();

  /** Whether another call waits before this one. */
  isBehind(item: number): boolean {
    const [first = item] = this.#waiting.keys();
    return first !== item;
  }

  /** Takes a place, or keeps it. Resolves when the call is first, and room may have come. */
  join(item: number): Promise<void> {
    const turn = deferred();
    this.#waiting.set(item, turn);
    return turn.promise;
  }

  leave(item: number): void {
    if (this.#waiting.delete(item)) this.wake();
  }

  wake(): void {
    const [first] = this.#waiting.values();
    first?.resolve();
  }
}
