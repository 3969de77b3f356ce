import { randomBytes } from "node:crypto";
import { setMaxListeners } from "node:events";
import type { EventSink } from "../agent/events.ts";
import { deferred } from "../deferred.ts";
import type { EventBody, EventOf, FinalStatus, NewEvent } from "../ledger/events.ts";
import { requestTitle } from "../ledger/folds/wording.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { Children } from "../policy/children.ts";
import type { ApprovalDesk, Settlement, WaitOptions } from "../policy/desk.ts";
import type { Usage } from "../policy/gauge.ts";
import type { Grants } from "../policy/grants.ts";
import { Halt, type Refusal, refusalOf } from "../policy/halt.ts";
import { stopped } from "../policy/kill-switch.ts";
import type { Answer, ApprovalRequest, KillReceipt, Person, Question } from "../policy/requests.ts";
import { WorkingClock } from "../policy/working-clock.ts";
import { Recorder } from "./recorder.ts";
import { Steering } from "./steering.ts";
import type { StreamChunk } from "./types.ts";

export type RunStart = Omit<Extract<EventBody, { kind: "run_started" }>, "kind">;

export interface Ending extends Refusal {
  status: FinalStatus;
  output: string;
  usage: Usage;
}

export interface RunServices {
  ledger: Ledger;
  desk: ApprovalDesk;
  grants: Grants;
  onEvent(event: NewEvent): void;
  onStream(chunk: StreamChunk): void;
  onLedgerFailure(halt: Halt): void;
  onEnded(run: LiveRun, receipt: KillReceipt | null): void;
}

export interface Asking extends Partial<WaitOptions> {
  node: { node_id: string; goal: string };
  question: Question;
  scope: string;
  if_approved: string;
  if_rejected: string;
}

export type Finished = Omit<EventOf<"run_finished">, "kind" | "seq" | "at" | "node_id" | "item">;

/** What every run has, whoever executes it: a record, a way to ask a person, a working clock and a one-way kill. */
export class LiveRun {
  readonly id = randomBytes(16).toString("hex");
  readonly start: RunStart;
  readonly services: RunServices;
  readonly clock = new WorkingClock();
  readonly children = new Children();
  readonly steering = new Steering(this);
  readonly #abort = new AbortController();
  readonly signal: AbortSignal = this.#abort.signal;
  readonly #ended = deferred();
  /** Resolves when `finish` has done all that it can. */
  readonly ended = this.#ended.promise;
  readonly #recorder: Recorder;
  readonly #inFlight = new Map<number, KillReceipt["in_flight"][number]>();
  #receipt: Promise<KillReceipt> | null = null;
  #phase: "working" | "finishing" | "finished" = "working";
  #items = 0;

  constructor(start: RunStart, services: RunServices) {
    this.start = start;
    this.services = services;
    setMaxListeners(0, this.signal);
    this.#recorder = new Recorder(services.ledger, (halt) => {
      this.halt(halt);
      services.onLedgerFailure(halt);
    });
    this.record(null, { kind: "run_started", ...start });
  }

  newItem(): number {
    this.#items += 1;
    return this.#items;
  }

  record(nodeId: string | null, body: EventBody, item: number | null = null): void {
    if (this.#phase === "finished") return;
    if (item !== null) this.#trackFlight(body, item);
    const event = { ...body, run_id: this.id, at: Date.now(), node_id: nodeId, item };
    this.#recorder.add(event);
    this.services.onEvent(event);
  }

  /** Makes everything recorded so far durable. */
  written(): Promise<void> {
    return this.#recorder.flush();
  }

  /** Makes everything recorded so far durable, then checks that the run may still go on. */
  async flush(): Promise<void> {
    await this.#recorder.flush();
    this.signal.throwIfAborted();
  }

  sinkAt(nodeId: string, observe: (body: EventBody, item?: number) => void): EventSink<EventBody> {
    const record = (body: EventBody, item?: number): void => {
      observe(body, item);
      this.record(nodeId, body, item);
    };
    return {
      newItem: () => this.newItem(),
      record,
      commit: (body, item) => {
        record(body, item);
        return this.flush();
      },
      stream: (item, text) => this.services.onStream({ run_id: this.id, item, text }),
    };
  }

  /** Waits for a person, off the clock. The request, and then its answer, are on disk before anything follows. */
  async ask({ node, question, signal, laterScopes, ...shown }: Asking): Promise<Settlement & { request_id: string }> {
    this.signal.throwIfAborted();
    const opened_at = Date.now();
    const request: ApprovalRequest = {
      ...question,
      ...shown,
      request_id: randomBytes(8).toString("hex"),
      run_id: this.id,
      run_title: this.start.title,
      node_id: node.node_id,
      node_goal: node.goal,
      opened_at,
      expires_at: opened_at + Math.round(this.start.policy.request_expiry_minutes * 60_000),
    };
    const { request_id } = request;
    const item = this.newItem();
    this.record(node.node_id, { kind: "request_opened", request }, item);
    const settlement = await this.clock.excluding(async () => {
      await this.#recorder.flush();
      const until = signal ? AbortSignal.any([this.signal, signal]) : this.signal;
      return this.services.desk.wait(request, { signal: until, laterScopes });
    });
    this.record(node.node_id, { kind: "request_closed", request_id, resolution: settlement.resolution }, item);
    await this.flush();
    return { ...settlement, request_id };
  }

  /** Spends the approval for `scope`, if the settlement holds a live one for this run. */
  redeem({ approvals }: Settlement, scope: string): boolean {
    return this.services.desk.authority.check(approvals.get(scope) ?? "", scope, { runId: this.id, consume: true });
  }

  /** Returns the grant's id. The call that was on the card is its first use. */
  grant(tool: string, { node_id, uses, minutes }: Answer & { decision: "grant" }, person: Person): string {
    const expires_at = Date.now() + Math.round(minutes * 60_000);
    const grant = this.services.grants.add({ run_id: this.id, tool, node_id, uses_left: uses - 1, expires_at });
    this.record(node_id, { kind: "grant_issued", grant, ...person });
    return grant.grant_id;
  }

  /** One-way. Every child is signalled and every call aborted before this returns. */
  kill(reason: string): void {
    if (this.#receipt || this.#phase !== "working") return;
    const children = this.children.kill();
    const voided_requests = this.pendingRequests().map((request) => ({
      request_id: request.request_id,
      summary: requestTitle(request),
    }));
    const in_flight = [...this.#inFlight.values()];
    const voided_grants = this.#revokeAll();
    this.#receipt = children.then((seen) => ({ reason, children: seen, voided_requests, voided_grants, in_flight }));
    this.#abort.abort(stopped(reason));
  }

  /** Ends the work at once, in a way that a continuation can pick up. */
  halt(why: Halt): void {
    this.#abort.abort(why);
  }

  pendingRequests(): ApprovalRequest[] {
    return this.services.desk.requests().filter((request) => request.run_id === this.id);
  }

  /** Records the end. A kill, or a record that cannot be written, outranks whatever the work itself came to. */
  async finish(ending: Ending): Promise<Finished> {
    this.#phase = "finishing";
    const outranked: Partial<Ending> = this.#receipt
      ? { ...refusalOf(stopped((await this.#receipt).reason)), status: "killed", output: "" }
      : {};
    const { code, message, suggested_action, output, usage } = ending;
    const status = code === "G6_E_INTERRUPTED" ? "interrupted" : ending.status;
    const finished = {
      status,
      code,
      message,
      suggested_action,
      output,
      usage,
      ...outranked,
      receipt: await this.#receipt,
    };
    this.record(null, { kind: "run_finished", ...finished });
    this.#phase = "finished";
    this.halt(new Halt("G6_E_RUN_ENDED", "The run has ended."));
    this.#revokeAll();
    this.clock.stop();
    try {
      await Promise.all([this.children.kill(), this.#recorder.flush()]);
      return { ...finished, run_id: this.id };
    } catch (error) {
      const unrecorded = finished.receipt ? {} : ({ ...refusalOf(error), status: "blocked", output: "" } as const);
      return { ...finished, ...unrecorded, run_id: this.id };
    } finally {
      this.services.onEnded(this, finished.receipt);
      this.#ended.resolve();
    }
  }

  #revokeAll(): KillReceipt["voided_grants"] {
    this.services.desk.authority.revokeRun(this.id);
    return this.services.grants.revoke((grant) => grant.run_id === this.id);
  }

  #trackFlight(body: EventBody, item: number): void {
    if (body.kind === "model_called")
      this.#inFlight.set(item, { kind: "model", summary: `turn ${body.step} of ${body.model}` });
    else if (body.kind === "tool_started") {
      const summary = `${body.call.tool} ${JSON.stringify(body.call.arguments)}`.slice(0, 200);
      this.#inFlight.set(item, { kind: "tool", summary });
    } else this.#inFlight.delete(item);
  }
}
