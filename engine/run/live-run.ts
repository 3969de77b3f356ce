import { randomBytes } from "node:crypto";
import { setMaxListeners } from "node:events";
import { deferred } from "../core/deferred.ts";
import { Halt, type Refusal, refusalOf } from "../core/halt.ts";
import type { EventBody, EventOf, FinalStatus, NewEvent, StreamChunk } from "../ledger/events.ts";
import { CHANGE_KINDS } from "../ledger/folds/changes.ts";
import { inFlightOf, requestTitle } from "../ledger/folds/wording.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { Recorder } from "../ledger/recorder.ts";
import type { Leaf } from "../plan/leaves.ts";
import { Breakpoints } from "../policy/approvals/breakpoints.ts";
import type { ApprovalDesk } from "../policy/approvals/desk.ts";
import type { Grants } from "../policy/approvals/grants.ts";
import type { Consent, KillReceipt } from "../policy/approvals/requests.ts";
import { parked } from "../policy/approvals/requests.ts";
import { RunApprovals } from "../policy/approvals/run-approvals.ts";
import { Steering } from "../policy/approvals/steering.ts";
import { Meter } from "../policy/budget/meter.ts";
import { Raises } from "../policy/budget/raises.ts";
import type { TrustedPolicy } from "../policy/budget/trusted-policy.ts";
import { WorkingClock } from "../policy/budget/working-clock.ts";
import type { RunHandle } from "../policy/run-handle.ts";
import { Children } from "../policy/stop/children.ts";
import { stopped } from "../policy/stop/kill-switch.ts";
import type { Stop } from "../policy/stop/stop.ts";
import type { CurrentSettings } from "../settings/current.ts";
import type { Settings } from "../settings/schema.ts";
import { RunRules } from "./run-rules.ts";
import type { Task } from "./task.ts";

export type RunStart = Omit<Extract<EventBody, { kind: "run_started" }>, "kind">;

export interface Ending extends Refusal {
  status: FinalStatus;
  output: string;
}

/** What a run is given by the process that hosts it. */
export interface RunHost {
  ledger: Ledger;
  desk: ApprovalDesk;
  grants: Grants;
  settings: CurrentSettings;
  /** Reading it kills this run, if it has been engaged. */
  stop: Pick<Stop, "refusal" | "refusalNow">;
  onEvent(event: NewEvent): void;
  onStream(chunk: StreamChunk): void;
  onLedgerFailure(halt: Halt): void;
  onEnded(run: LiveRun): void;
}

/** What a run works with that is not in its first event. */
export interface RunSetup {
  leaves: readonly Leaf[];
  settings: Settings;
  /** The ids of the runs that this one continues. */
  continues?: readonly string[];
  /** Whether a request that nobody answers parks the run. */
  parks?: boolean;
  /** Whether a ceiling that is reached asks for a higher one. */
  asksAtCeilings?: boolean;
}

export type Finished = Omit<EventOf<"run_finished">, "kind" | "seq" | "at" | "node_id" | "item">;

/** What every run has, whoever executes it: a record, a way to ask a person, a working clock and a one-way kill. */
export class LiveRun implements RunHandle {
  readonly id = randomBytes(16).toString("hex");
  readonly start: RunStart;
  readonly began = new Date();
  readonly clock = new WorkingClock();
  readonly children = new Children();
  readonly meter = new Meter();
  readonly approvals: RunApprovals;
  readonly breakpoints: Breakpoints;
  readonly steering: Steering;
  readonly rules: RunRules;
  readonly raises: Raises;
  readonly ledger: Ledger;
  readonly dataFolder: string;
  readonly continues: readonly string[];
  /** What a person allowed for this run at its start. */
  allowed: Pick<Consent, "read" | "variables" | "limits"> = { read: [], variables: [], limits: [] };
  /** How many items its batches have listed, which numbers the next. */
  itemsListed = 0;
  /** The task at work. */
  task: Task | null = null;
  readonly #host: RunHost;
  readonly settings: Settings;
  readonly #abort = new AbortController();
  readonly signal: AbortSignal = this.#abort.signal;
  readonly #ended = deferred();
  /** Resolves when `finish` has done all that it can. */
  readonly ended = this.#ended.promise;
  readonly #recorder: Recorder;
  readonly #inFlight = new Map<number, KillReceipt["in_flight"][number]>();
  /** What was seen to end, and why it was ended. */
  #seen: Promise<Omit<KillReceipt, "reason" | "by_switch">> | null = null;
  #killed: Pick<KillReceipt, "reason" | "by_switch"> | null = null;
  #phase: "working" | "finishing" | "finished" = "working";
  #items = 0;
  #interrupted = false;
  /** The requests that are open or parked. */
  readonly #unanswered = new Set<string>();

  constructor(start: RunStart, setup: RunSetup, host: RunHost) {
    const { leaves, settings, continues = [], parks = false, asksAtCeilings = false } = setup;
    this.raises = new Raises(asksAtCeilings);
    this.start = start;
    this.#host = host;
    this.settings = settings;
    this.ledger = host.ledger;
    this.dataFolder = host.settings.home;
    this.continues = continues;
    this.rules = new RunRules(this, host.settings);
    const { desk, grants } = host;
    const expiryMinutes = start.policy.request_expiry_minutes;
    this.approvals = new RunApprovals(this, { desk, grants, title: start.title, expiryMinutes, parks });
    this.breakpoints = new Breakpoints(this, this.approvals, { ...start.plan, leaves });
    this.steering = new Steering(this, this.approvals, this.breakpoints);
    setMaxListeners(0, this.signal);
    this.#recorder = new Recorder(host.ledger, (halt) => {
      this.halt(halt);
      host.onLedgerFailure(halt);
    });
    this.record(null, { kind: "run_started", ...start });
  }

  /** The trusted policy, with the limits that a person raised for this run. */
  get policy(): TrustedPolicy {
    return { ...this.start.policy, ...Object.fromEntries(this.allowed.limits.map(({ name, to }) => [name, to])) };
  }

  newItem(): number {
    this.#items += 1;
    return this.#items;
  }

  record(nodeId: string | null, body: EventBody, item: number | null = null, batch_item?: number): void {
    if (this.#phase === "finished") return;
    if (item !== null && !CHANGE_KINDS.includes(body.kind)) this.#trackFlight(body, item);
    if (body.kind === "request_opened") this.#unanswered.add(body.request.request_id);
    if (body.kind === "request_closed" && body.resolution.outcome !== "parked")
      this.#unanswered.delete(body.request_id);
    const event = {
      ...body,
      run_id: this.id,
      at: Date.now(),
      node_id: nodeId,
      item,
      ...(batch_item !== undefined && { batch_item }),
    };
    this.#recorder.add(event);
    this.#host.onEvent(event);
  }

  written(): Promise<void> {
    return this.#recorder.flush();
  }

  async flush(): Promise<void> {
    await this.#recorder.flush();
    this.#host.stop.refusalNow();
    this.signal.throwIfAborted();
  }

  /** For an action that follows no commit. A suspended process can miss a stop whose file has come and gone. */
  async readStop(): Promise<void> {
    await this.#host.stop.refusal();
    this.signal.throwIfAborted();
  }

  async showFigures(): Promise<void> {
    await this.task?.controls.readIfStale();
  }

  /** Shows text that is still arriving. It is not recorded. */
  stream(item: number, text: string): void {
    this.#host.onStream({ run_id: this.id, item, text });
  }

  whileAsking<T>(wait: () => Promise<T>): Promise<T> {
    return this.clock.excluding(wait);
  }

  /** One-way. Every child is signalled and every call aborted before this returns. */
  kill(reason: string, by_switch = false): void {
    if (this.#killed || this.#phase !== "working") return;
    this.#killed = { reason, by_switch };
    this.#endAll();
    this.#abort.abort(stopped(reason));
  }

  /** Ends the work at once, in a way that a continuation can pick up. A program that is ended so gets a receipt. */
  halt(why: Halt): void {
    if (this.task?.leaf.agent.program && !this.signal.aborted && why.code !== "G6_E_PARKED") this.#endAll();
    this.#abort.abort(why);
  }

  /** For a host that is going away. A plan's run that waits for a person is parked. */
  interrupt(why: Halt): void {
    this.#interrupted ||= !this.signal.aborted;
    this.halt(this.start.source === "plan" && this.#unanswered.size > 0 ? parked(why.message) : why);
  }

  /** Records the end. A kill, or a record that cannot be written, outranks whatever the work itself came to. */
  async finish(ending: Ending): Promise<Finished> {
    // A stop that came during the last stretch of work must not be lost. If the ledger fails, so does the write below.
    await this.#host.stop.refusal().catch(() => this.#host.stop.refusalNow());
    this.steering.close();
    this.#phase = "finishing";
    const outranked: Partial<Ending> = this.#killed
      ? { ...refusalOf(stopped(this.#killed.reason)), status: "killed", output: "" }
      : {};
    const seen = await this.#seen;
    const { code, message, suggested_action, output } = ending;
    const status =
      code === "G6_E_INTERRUPTED" || (code === "G6_E_PARKED" && this.#interrupted) ? "interrupted" : ending.status;
    const finished = {
      status,
      code,
      message,
      suggested_action,
      output,
      usage: this.meter.under("root"),
      ...outranked,
      receipt: seen && { reason: message, by_switch: false, ...this.#killed, ...seen },
    };
    this.record(null, { kind: "run_finished", ...finished });
    this.#phase = "finished";
    this.halt(new Halt("G6_E_RUN_ENDED", "The run has ended."));
    this.approvals.revokeAll();
    this.clock.stop();
    try {
      await Promise.all([this.children.kill(), this.#recorder.flush()]);
      return { ...finished, run_id: this.id };
    } catch (error) {
      const unrecorded = this.#killed ? {} : ({ ...refusalOf(error), status: "blocked", output: "" } as const);
      return { ...finished, ...unrecorded, run_id: this.id };
    } finally {
      this.#host.onEnded(this);
      this.#ended.resolve();
    }
  }

  #endAll(): void {
    if (this.#seen) return;
    const children = this.children.kill();
    const voided_requests = this.approvals.pending().map((request) => ({
      request_id: request.request_id,
      summary: requestTitle(request),
    }));
    const in_flight = [...this.#inFlight.values()];
    const voided_grants = this.approvals.revokeAll();
    this.#seen = children.then((seen) => ({ children: seen, voided_requests, voided_grants, in_flight }));
  }

  #trackFlight(body: EventBody, item: number): void {
    const started = inFlightOf(body);
    if (started) this.#inFlight.set(item, started);
    else this.#inFlight.delete(item);
  }
}
