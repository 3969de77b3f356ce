import { setTimeout as sleep } from "node:timers/promises";
import { digestOf } from "../core/digest.ts";
import type { Settlement } from "../policy/approvals/desk.ts";
import { isGrantable } from "../policy/gate/decide.ts";
import type { LiveRun } from "../run/live-run.ts";
import type { Ruling } from "./rules.ts";
import type { Received } from "./socket/protocol.ts";

export interface Held {
  item: number;
  call_id: string;
  digest: string;
  scope: string;
  withdrawal: AbortController;
  settlement: Promise<Settlement>;
  /** Whether a caller is waiting on it now. If not, an identical call may take it over. */
  attended: boolean;
}

/** An outside agent's calls that wait for a person. One can outlast the caller that made it. */
export class HeldCalls {
  readonly #run: LiveRun;
  readonly #held = new Set<Held>();

  constructor(run: LiveRun) {
    this.#run = run;
  }

  get size(): number {
    return this.#held.size;
  }

  unattended(digest: string): Held | undefined {
    return [...this.#held].find((held) => held.digest === digest && !held.attended);
  }

  hold(
    item: number,
    digest: string,
    { reads, code, reason, declared_by }: Ruling,
    message: Received<"call">,
    gone: AbortSignal,
  ): Held {
    const { call_id, tool, definition } = message;
    const scope = `tool_call:root:${digestOf([item, digest])}`;
    const withdrawal = new AbortController();
    const settlement = this.#run.approvals.ask({
      node: { node_id: "root", goal: this.#run.start.title },
      question: {
        kind: "tool_call",
        call: { call_id, tool, arguments: message.arguments },
        effect: reads ? "read" : null,
        rule: { code, reason, declared_by },
        diff: null,
        claims: definition?.annotations ?? null,
        editable: false,
        grantable: isGrantable({ code }),
      },
      scope,
      signal: AbortSignal.any([gone, withdrawal.signal]),
      if_approved: "The agent is told that it may make this exact call, once.",
      if_rejected: "The call is blocked, and the agent reads your reason.",
    });
    // Only a caller that is waiting needs to hear of a failure.
    settlement.catch(() => {});
    const held = { item, call_id, digest, scope, withdrawal, settlement, attended: false };
    this.#held.add(held);
    return held;
  }

  /** Null when the caller's patience ends first. */
  async wait(held: Held, { call_id, wait_ms }: Received<"call">): Promise<Settlement | null> {
    const done = new AbortController();
    Object.assign(held, { attended: true, call_id });
    try {
      const patience = wait_ms === undefined ? [] : [sleep(wait_ms, null, { signal: done.signal })];
      const settlement = await Promise.race([held.settlement, ...patience]);
      if (settlement) this.#held.delete(held);
      return settlement;
    } finally {
      held.attended = false;
      done.abort();
    }
  }

  withdraw(callId: string): void {
    for (const held of this.#held) if (held.call_id === callId) held.withdrawal.abort();
  }

  drop(item: number): void {
    for (const held of this.#held) if (held.item === item && this.#held.delete(held)) held.withdrawal.abort();
  }

  async settled(): Promise<void> {
    await Promise.allSettled([...this.#held].map(({ settlement }) => settlement));
  }
}
