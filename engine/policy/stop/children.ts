import { setTimeout as sleep } from "node:timers/promises";
import { EXIT_WAIT_MS, type TrackedChild } from "../../sandbox/types.ts";
import type { KillReceipt } from "../approvals/requests.ts";

/** The processes that one run has started. */
export class Children {
  readonly #live = new Map<TrackedChild, string>();
  #killed = false;

  track(child: TrackedChild, what: string): void {
    if (this.#killed) child.kill();
    this.#live.set(child, what);
    void Promise.all([child.exited, child.strays]).then(([, strays = []]) => {
      // What could not be ended belongs in any later receipt.
      if (strays.every(({ gone_at }) => gone_at !== null)) this.#live.delete(child);
    });
  }

  /** Signals every child before it returns; the promise tells which were then seen to exit. */
  async kill(): Promise<KillReceipt["children"]> {
    this.#killed = true;
    const began = performance.now();
    const since = (at: number | null): number => Math.max(0, Math.round((at ?? performance.now()) - began));
    // Nothing comes between two signals, since each child that is still busy takes processor time from this thread.
    for (const child of this.#live.keys()) child.kill();
    const seen = await Promise.all(
      [...this.#live].map(async ([child, what]) => {
        const exit = await Promise.race([child.exited, sleep(EXIT_WAIT_MS, null, { ref: false })]);
        const own = { pid: child.pid, what, ended_by: exit?.ended_by ?? null, ms: since(null) };
        const strays = ((await child.strays) ?? []).map(({ pid, name, gone_at }) => ({
          pid,
          what: `${name}, started by ${what}`,
          ended_by: gone_at === null ? null : "SIGKILL",
          ms: since(gone_at),
        }));
        return [own, ...strays];
      }),
    );
    return seen.flat();
  }
}
