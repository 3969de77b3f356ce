import { setTimeout as sleep } from "node:timers/promises";
import type { TrackedChild } from "../../sandbox/types.ts";
import type { KillReceipt } from "../approvals/requests.ts";

const EXIT_WAIT_MS = 2000;

/** The processes that one run has started. */
export class Children {
  readonly #live = new Map<TrackedChild, string>();
  #killed = false;

  track(child: TrackedChild, what: string): void {
    if (this.#killed) child.kill();
    this.#live.set(child, what);
    void child.exited.then(() => this.#live.delete(child));
  }

  /** Signals every child before it returns; the promise tells which were then seen to exit. */
  kill(): Promise<KillReceipt["children"]> {
    this.#killed = true;
    const began = performance.now();
    return Promise.all(
      [...this.#live].map(async ([child, what]) => {
        child.kill();
        const exit = await Promise.race([child.exited, sleep(EXIT_WAIT_MS, null, { ref: false })]);
        return { pid: child.pid, what, ended_by: exit?.ended_by ?? null, ms: Math.round(performance.now() - began) };
      }),
    );
  }
}
