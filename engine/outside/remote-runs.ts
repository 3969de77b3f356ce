import { setTimeout as sleep } from "node:timers/promises";
import { Halt } from "../core/halt.ts";
import type { Grant } from "../policy/approvals/requests.ts";
import type { Engine } from "../run/engine.ts";
import type { Notice, Received, Results } from "./socket/protocol.ts";
import type { Caller } from "./socket/server.ts";

const EDIT_CHECK_MS = 5000;

interface Shown {
  caller: Caller;
  dismissal: AbortController;
  checksEdits: boolean;
  /** The edits that its host has yet to judge, oldest first. */
  edits: ((fault: string | null) => void)[];
}

/** Runs that another Holdpoint process executes, and whose requests and controls it has put in this window. */
export class RemoteRuns {
  readonly #engine: Engine;
  readonly #hosts = new Map<string, { caller: Caller; grants: Grant[] }>();
  readonly #shown = new Map<string, Shown>();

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
  async attend({ run_id, request_id, checks_edits }: Received<"attend">, caller: Caller): Promise<Results["attend"]> {
    this.#requireHost(run_id, caller);
    if (this.#shown.has(request_id)) throw new Halt("G6_E_REQUEST_CLOSED", "That request is shown already.");
    const dismissal = new AbortController();
    this.#shown.set(request_id, { caller, dismissal, checksEdits: checks_edits, edits: [] });
    try {
      const request = (await this.#engine.ledger.view(run_id))?.requests.find((open) => open.request_id === request_id);
      if (!request) return null;
      const { resolution } = await this.#engine.desk.wait(request, {
        signal: AbortSignal.any([caller.gone, dismissal.signal]),
      });
      // This process may still be stopped after a re-arming elsewhere. That is no reason to drop a person's answer.
      await this.#engine.stop.refusal();
      if (resolution.outcome !== "answered" || this.#engine.stop.state.standing) return null;
      return { answer: resolution.answer, by: resolution.by, via: resolution.via };
    } finally {
      this.#shown.delete(request_id);
    }
  }

  /** Only a run's host knows its tools, so it is asked why an edit does not fit. Null for a request of our own. */
  async editFault(request_id: string, edited: Record<string, unknown>): Promise<string | null> {
    const shown = this.#shown.get(request_id);
    if (!shown?.checksEdits) return null;
    const checked = new Promise<string | null>((resolve) => shown.edits.push(resolve));
    shown.caller.notify({ event: "check_edit", request_id, arguments: edited });
    const silence = "The process that hosts this run does not answer, so the edit could not be checked.";
    return Promise.race([checked, sleep(EDIT_CHECK_MS, silence, { ref: false })]);
  }

  editChecked({ request_id, fault }: Received<"edit_checked">, caller: Caller): null {
    const shown = this.#shown.get(request_id);
    if (shown?.caller === caller) shown.edits.shift()?.(fault);
    return null;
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
