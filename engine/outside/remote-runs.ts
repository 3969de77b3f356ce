import { Halt } from "../core/halt.ts";
import type { Grant } from "../policy/approvals/requests.ts";
import type { Engine } from "../run/engine.ts";
import type { Notice, Received, Results } from "./socket/protocol.ts";
import type { Caller } from "./socket/server.ts";

/** Runs that another Holdpoint process executes, and whose requests and controls it has put in this window. */
export class RemoteRuns {
  readonly #engine: Engine;
  readonly #hosts = new Map<string, { caller: Caller; grants: Grant[] }>();
  readonly #shown = new Map<string, { caller: Caller; dismissal: AbortController }>();

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  get runIds(): string[] {
    return [...this.#hosts.keys()];
  }

  get grants(): Grant[] {
    return [...this.#hosts.values()].flatMap(({ grants }) => grants);
  }

  /** Returns whether the run's host is connected. */
  notify(runId: string, notice: Notice): boolean {
    this.#hosts.get(runId)?.caller.notify(notice);
    return this.#hosts.has(runId);
  }

  host({ run_id, grants }: Received<"host">, caller: Caller): null {
    const known = this.#hosts.get(run_id);
    if (this.#engine.runs.has(run_id) || (known && known.caller !== caller))
      throw new Halt("G6_E_RUN_UNKNOWN", "That run has a host already.");
    if (!known) {
      caller.gone.addEventListener("abort", () => {
        this.#hosts.delete(run_id);
        this.#engine.desk.authority.revokeRun(run_id);
        this.#engine.emit("change");
      });
    }
    this.#hosts.set(run_id, { caller, grants: grants.filter((grant) => grant.run_id === run_id) });
    this.#engine.emit("change");
    return null;
  }

  /** The card is made from the ledger, so the person sees exactly what is on record. */
  async attend({ run_id, request_id }: Received<"attend">, caller: Caller): Promise<Results["attend"]> {
    this.#requireHost(run_id, caller);
    if (this.#shown.has(request_id)) throw new Halt("G6_E_REQUEST_CLOSED", "That request is shown already.");
    const dismissal = new AbortController();
    this.#shown.set(request_id, { caller, dismissal });
    try {
      const request = (await this.#engine.ledger.view(run_id))?.requests.find((open) => open.request_id === request_id);
      if (!request) return null;
      const { resolution } = await this.#engine.desk.wait(request, {
        signal: AbortSignal.any([caller.gone, dismissal.signal]),
      });
      if (resolution.outcome !== "answered" || this.#engine.stop.refusalNow()) return null;
      return { answer: resolution.answer, by: resolution.by, via: resolution.via };
    } finally {
      this.#shown.delete(request_id);
    }
  }

  dismiss({ request_id }: Received<"dismiss">, caller: Caller): null {
    const shown = this.#shown.get(request_id);
    if (shown?.caller === caller) shown.dismissal.abort();
    return null;
  }

  stream(chunk: Received<"stream">, caller: Caller): null {
    this.#requireHost(chunk.run_id, caller);
    this.#engine.emit("stream", chunk);
    return null;
  }

  #requireHost(runId: string, caller: Caller): void {
    if (this.#hosts.get(runId)?.caller !== caller)
      throw new Halt("G6_E_RUN_UNKNOWN", "This connection does not host that run.");
  }
}
