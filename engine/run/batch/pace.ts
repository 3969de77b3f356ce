import { setTimeout as sleep } from "node:timers/promises";
import { untilAborted } from "../../core/until-aborted.ts";
import type { Model, ModelFailure, ModelReply, ModelRequest } from "../../models/types.ts";
import type { WorkingClock } from "../../policy/budget/working-clock.ts";

const WAIT_MS = { first: 500, longest: 60_000 };
/** A provider that has let no call through for this long is not just limiting the rate. */
const GIVE_UP_MS = 3_600_000;

/** A batch's share of its provider. A 429 halves how many calls may be out at once, and each reply adds a little. */
export class Pace {
  readonly #most: number;
  readonly #onSlowed: (message: string) => void;
  readonly #queue: (() => void)[] = [];
  #allowed: number;
  #out = 0;
  #waitMs = 0;
  /** Calls that were sent before this say nothing of the present pace. */
  #slowedAt = -1;
  #notBefore = 0;
  #limitedSince: number | null = null;

  constructor(most: number, onSlowed: (message: string) => void) {
    this.#most = most;
    this.#allowed = most;
    this.#onSlowed = onSlowed;
  }

  /** The model as one item has it. Waiting for the provider is off the item's `clock`, and costs it no turn. */
  paced(model: Model, clock: WorkingClock): Model {
    return { ...model, complete: (request) => this.#complete(model, { ...request, pacesItself: true }, clock) };
  }

  async #complete(model: Model, request: ModelRequest, clock: WorkingClock): Promise<ModelReply | ModelFailure> {
    const { signal } = request;
    for (let attempt = 1; ; attempt++) {
      let waited = attempt > 1;
      for (; this.#out >= Math.floor(this.#allowed) || performance.now() < this.#notBefore; waited = true)
        await clock.excluding(() => this.#change(signal));
      this.#out += 1;
      try {
        // The run may have been paused or stopped meanwhile.
        if (waited) await request.beforeRetry?.();
        const sentAt = performance.now();
        const result = await model.complete(request);
        if (result.ok || result.cause !== "rate_limited" || result.maybe_charged) return this.#answered(result);
        this.#limitedSince ??= sentAt;
        if (sentAt - this.#limitedSince > GIVE_UP_MS) return result;
        this.#slow(sentAt, result.retry_after_ms ?? 0);
      } finally {
        this.#out -= 1;
        for (const wake of this.#queue.splice(0)) wake();
      }
    }
  }

  #change(signal: AbortSignal): Promise<unknown> {
    const left = this.#notBefore - performance.now();
    if (left > 0) return sleep(left, null, { signal }).catch(() => signal.throwIfAborted());
    return untilAborted(new Promise<void>((resolve) => this.#queue.push(resolve)), signal);
  }

  #answered<Result>(result: Result): Result {
    this.#allowed = Math.min(this.#most, this.#allowed + 1 / this.#allowed);
    this.#waitMs = 0;
    this.#limitedSince = null;
    return result;
  }

  #slow(sentAt: number, askedMs: number): void {
    const now = performance.now();
    if (sentAt > this.#slowedAt) {
      if (this.#slowedAt < 0) this.#onSlowed("The provider is limiting requests, so the batch goes more slowly.");
      this.#allowed = Math.max(1, this.#allowed / 2);
      this.#waitMs = Math.min(WAIT_MS.longest, this.#waitMs * 2 || WAIT_MS.first);
      this.#slowedAt = now;
    }
    this.#notBefore = Math.max(this.#notBefore, now + Math.min(GIVE_UP_MS, Math.max(askedMs, this.#waitMs)));
  }
}
