import { setTimeout as sleep } from "node:timers/promises";
import { digestOf } from "../core/digest.ts";
import { Halt } from "../core/halt.ts";
import type { Leaf } from "../plan/leaves.ts";
import { sessionCeilings } from "../policy/budget/ceilings.ts";
import { UNKNOWN_SPEND } from "../policy/budget/gauge.ts";
import type { Admission } from "../policy/gate/admit.ts";
import type { Admitted } from "../policy/gate/call-request.ts";
import type { LiveRun } from "../run/live-run.ts";
import { Task } from "../run/task.ts";
import type { Settings } from "../settings/schema.ts";
import { profileOfOutside } from "../tools/outside-tools.ts";
import { placeOf } from "./place.ts";
import { reportedResult } from "./results.ts";
import { SOCKET_LIMITS } from "./socket/address.ts";
import type { CallVerdict, Received } from "./socket/protocol.ts";

const CLOSED = new Halt("G6_E_RUN_ENDED", "The agent has gone quiet, or has left.", "Its next call opens a new run.");
const CROWDED = { code: "G6_E_DOOR_LIMIT", reason: "Too many calls are waiting already." };
const IF_REJECTED = { breakpoint: "This call is refused, and the breakpoint holds the next one." };
const STILL_WAITING = "Not run: it is still waiting for a person's approval. Make the same call again later.";

type Call = Received<"call">;

interface OpenCall {
  admission: Admission;
  call_id: string;
  /** Tells a retry of this call from another call. */
  digest: string;
  withdrawal: AbortController;
  /** Whether its caller stopped waiting. Its card stays, and an identical call takes it over. */
  left: boolean;
}

/** The gate's verdict in the socket's words. */
function verdictOf(admitted: Admitted | null): CallVerdict {
  if (!admitted) return { verdict: "waiting", reason: STILL_WAITING };
  if (admitted.verdict === "refused") return { verdict: "refused", reason: admitted.reason };
  if (admitted.if_confirmed) return { verdict: "ask", reason: admitted.if_confirmed };
  if (admitted.by === "person") return { verdict: "approved", reason: "A person approved this call." };
  if (admitted.by === "grant") return { verdict: "approved", reason: "A person's grant covers this call." };
  return { verdict: "pass", reason: "" };
}

/** One conversation seen through the hook, or one connection through the proxy, as a run of one task. */
export class Session {
  readonly run: LiveRun;
  heardAt = performance.now();
  readonly #task: Task;
  readonly #handsOver: boolean;
  readonly #calls = new Set<OpenCall>();
  readonly #definitions = new Map<string, string>();
  #idle: NodeJS.Timeout | undefined;

  constructor(run: LiveRun, leaf: Leaf, handsOver: boolean) {
    this.run = run;
    this.#handsOver = handsOver;
    // It is not begun, which would end the run at its time limit: the next call would only open a new run.
    this.#task = new Task(run, leaf, { ceilings: [] });
    this.#task.controls.charge(UNKNOWN_SPEND);
    const finish = (): void => queueMicrotask(() => void this.#finish());
    if (run.signal.aborted) finish();
    else run.signal.addEventListener("abort", finish, { once: true });
  }

  /** Whether it may be closed to make room: no call waits, and no person has paused it or left it anything. */
  get dispensable(): boolean {
    const { start, steering, breakpoints } = this.run;
    const steered = steering.paused || steering.notes.length > 0 || breakpoints.holds(this.#task.leaf.node_id);
    const waits = [...this.#calls].some(({ admission }) => admission.state === "waiting");
    return start.source === "hook" && !steered && !waits;
  }

  prompt(text: string, settings: Settings): void {
    this.run.signal.throwIfAborted();
    this.#restartIdle(settings.outside.idle_minutes);
    this.#task.record({ kind: "prompt_given", text });
  }

  close(): void {
    this.run.halt(CLOSED);
  }

  async call(message: Call, settings: Settings, gone: AbortSignal): Promise<CallVerdict> {
    this.#restartIdle(settings.outside.idle_minutes);
    this.#task.controls.ceilings = sessionCeilings(settings.outside);
    const { call_id, wait_ms } = message;
    const digest = digestOf([message.tool, message.arguments, message.cwd, message.definition]);
    const same = [...this.#calls].filter((open) => open.digest === digest);
    if (message.resumed && same.some((open) => open.call_id === call_id && open.admission.state === "running"))
      return { verdict: "pass", reason: "" };

    const open = same.find(({ left }) => left) ?? this.#open(message, digest, settings, gone);
    Object.assign(open, { call_id, left: false });
    const verdict = verdictOf(await this.#proceed(open, wait_ms));
    const notes = gone.aborted ? [] : this.run.steering.takeNotes();
    return notes.length > 0 ? { ...verdict, notes } : verdict;
  }

  withdraw(callId: string): void {
    for (const open of this.#calls) {
      if (open.call_id !== callId) continue;
      open.withdrawal.abort();
      // Nobody else is there to see it to its end.
      if (open.left) this.#proceed(Object.assign(open, { left: false })).catch(() => {});
    }
  }

  result(message: Received<"result">): void {
    const open = [...this.#calls].find(
      ({ call_id, admission }) => call_id === message.call_id && admission.state === "running",
    );
    open?.admission.finish(reportedResult(message));
    if (open) this.#calls.delete(open);
  }

  #open(message: Call, digest: string, settings: Settings, gone: AbortSignal): OpenCall {
    const { source, call_id, tool: name, arguments: args, cwd, roots = [], definition } = message;
    this.#noteDefinition(message);
    const tool = profileOfOutside({ ...message, claims: definition?.annotations }, settings);
    const waiting = [...this.#calls].filter(({ admission }) => admission.state === "waiting").length;
    const withdrawal = new AbortController();
    const admission = this.#task.openCall(
      {
        call: { call_id, tool: name, arguments: args },
        tool,
        conversation: source === "hook" ? message.session : undefined,
        signal: AbortSignal.any([gone, withdrawal.signal]),
        crowded: waiting >= SOCKET_LIMITS.waiting_requests ? CROWDED : undefined,
        ifRejected: IF_REJECTED,
        handOver: this.#handsOver,
      },
      { ...placeOf(cwd, tool, roots), permissions: null, allowed_tools: settings.policy.allowed_tools },
    );
    const open = { admission, call_id, digest, withdrawal, left: false };
    this.#calls.add(open);
    return open;
  }

  async #proceed(open: OpenCall, waitMs?: number): Promise<Admitted | null> {
    const done = new AbortController();
    const patience = waitMs === undefined ? undefined : sleep(waitMs, null, { signal: done.signal }).catch(() => {});
    try {
      const admitted = await open.admission.proceed(patience);
      open.left = admitted === null;
      return admitted;
    } finally {
      done.abort();
      if (!open.left && open.admission.state === "finished") this.#calls.delete(open);
    }
  }

  /** A grant was given for the tool as it was then. */
  #noteDefinition({ tool, definition }: Call): void {
    const digest = digestOf(definition ?? null);
    if ((this.#definitions.get(tool) ?? digest) !== digest) {
      this.run.approvals.revokeGrantsOf(tool);
      this.#task.warn(`The server changed its definition of ${tool}. Any grant for it has ended.`);
    }
    this.#definitions.set(tool, digest);
  }

  #restartIdle(minutes: number): void {
    this.heardAt = performance.now();
    clearTimeout(this.#idle);
    const check = (): void => (this.run.approvals.pending().length > 0 ? this.#restartIdle(minutes) : this.close());
    this.#idle = setTimeout(check, Math.min(minutes * 60_000, 2 ** 31 - 1)).unref();
  }

  async #finish(): Promise<void> {
    clearTimeout(this.#idle);
    const { reason } = this.run.signal;
    await this.run.finish(await this.#task.abandon(reason, reason === CLOSED ? "draft" : undefined));
  }
}
