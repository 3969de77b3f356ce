const HEARTBEAT_MS = 1000;
/** Monotonic clocks run on during sleep on some systems. A longer silence than this was sleep, not work. */
const LONGEST_BEAT_MS = 5000;

/** Working time: it ignores the wall clock, sleep, and every wait. */
export class WorkingClock {
  /** How many waits have begun, by which a caller can tell that time has passed. */
  waits = 0;
  /** Hears when it stops for a wait, and when it goes on. */
  onWait: (waiting: boolean) => void = () => {};
  readonly #now: () => number;
  readonly #heartbeat = setInterval(() => this.seconds(), HEARTBEAT_MS).unref();
  #last: number;
  #workedMs = 0;
  #waiting = 0;

  constructor(now: () => number = () => performance.now()) {
    this.#now = now;
    this.#last = now();
  }

  seconds(): number {
    const now = this.#now();
    if (this.#waiting === 0) this.#workedMs += Math.min(now - this.#last, LONGEST_BEAT_MS);
    this.#last = now;
    return this.#workedMs / 1000;
  }

  async excluding<T>(wait: () => Promise<T>): Promise<T> {
    this.seconds();
    this.#waiting += 1;
    this.waits += 1;
    if (this.#waiting === 1) this.onWait(true);
    try {
      return await wait();
    } finally {
      this.seconds();
      this.#waiting -= 1;
      if (this.#waiting === 0) this.onWait(false);
    }
  }

  /** Calls `onReached` once the clock reads `seconds`. Returns the way to cancel. */
  alarm(seconds: number, onReached: () => void): () => void {
    const arm = (): NodeJS.Timeout => setTimeout(check, Math.max(20, (seconds - this.seconds()) * 1000));
    const check = (): void => {
      if (this.seconds() >= seconds) onReached();
      else timer = arm();
    };
    let timer = arm();
    return () => clearTimeout(timer);
  }

  stop(): void {
    clearInterval(this.#heartbeat);
  }
}
