import { shortened } from "../agent/prompts.ts";
import { digestOf } from "../core/digest.ts";
import { Halt, refusalOf } from "../core/halt.ts";
import type { EventBody } from "../ledger/events.ts";
import { usageIn } from "../ledger/folds/usage.ts";
import type { ToolCall } from "../policy/approvals/requests.ts";
import { declined } from "../policy/approvals/requests.ts";
import { combine, type Gauge, NO_USAGE, type Usage } from "../policy/budget/gauge.ts";
import { roomFor } from "../policy/budget/room.ts";
import type { ToolStatus } from "../policy/events.ts";
import { isGrantable } from "../policy/gate/decide.ts";
import { concludeFromRefusal } from "../run/conclusion.ts";
import type { LiveRun } from "../run/live-run.ts";
import type { OutsideSettings } from "../settings/schema.ts";
import { HeldCalls } from "./held-calls.ts";
import type { Ruling } from "./rules.ts";
import { SOCKET_LIMITS } from "./socket/address.ts";
import type { CallVerdict, Received } from "./socket/protocol.ts";

const CLOSED = new Halt("G6_E_RUN_ENDED", "The agent has gone quiet, or has left.", "Its next call opens a new run.");

type Call = Received<"call">;

/** One conversation seen through the hook, or one connection through the proxy. */
export class Session {
  readonly run: LiveRun;
  readonly #open = new Map<number, { call_id: string; started: number | null; digest?: string }>();
  readonly #held: HeldCalls;
  readonly #definitions = new Map<string, string>();
  #usage: Usage = { ...NO_USAGE, tokens_basis: "unknown", cost_usd: null };
  #idle: NodeJS.Timeout | undefined;

  constructor(run: LiveRun) {
    this.run = run;
    this.#held = new HeldCalls(run);
    run.record("root", { kind: "node_started", agent_type: "outside", fingerprint: "", seed: null });
    run.signal.addEventListener("abort", () => queueMicrotask(() => void this.#finish()), { once: true });
  }

  close(): void {
    this.run.halt(CLOSED);
  }

  async call(message: Call, ruling: Ruling, settings: OutsideSettings, gone: AbortSignal): Promise<CallVerdict> {
    this.#restartIdle(settings.idle_minutes);
    const { call_id, tool } = message;
    const call = { call_id, tool, arguments: message.arguments };
    const digest = digestOf([tool, call.arguments, message.cwd, message.definition]);
    if (
      message.resumed &&
      [...this.#open.values()].some((open) => open.call_id === call_id && open.digest === digest)
    ) {
      return { verdict: "pass", reason: "" };
    }
    this.#noteDefinition(message);
    const earlier = this.#held.unattended(digest);
    const item = earlier?.item ?? this.#announce(call, ruling);
    const refuse = (status: ToolStatus, code: string, reason: string): CallVerdict => {
      this.#end(item, status, code, reason);
      return { verdict: "refused", reason };
    };
    if (ruling.action === "refuse") return refuse("refused", ruling.code, ruling.reason);
    const full = this.#ceilingReached(settings);
    if (full) return refuse("refused", "G6_E_AGENT_TOOL_LIMIT", full);

    const { steering, approvals, breakpoints } = this.run;
    const watchedClosely = steering.paused || breakpoints.holds("root");
    const mustAsk = earlier !== undefined || watchedClosely;
    let grant_id =
      ruling.action === "hold" && !mustAsk && isGrantable(ruling) ? approvals.spendGrant("root", tool) : null;
    if (mustAsk || (ruling.action === "hold" && grant_id === null)) {
      if (!earlier && this.#held.size >= SOCKET_LIMITS.waiting_requests)
        return refuse("refused", "G6_E_DOOR_LIMIT", "Too many calls are waiting already.");
      const why =
        ruling.action === "hold" ? ruling : { ...ruling, reason: "You paused this run, or set a breakpoint on it." };
      const held = earlier ?? this.#held.hold(item, digest, why, message, gone);
      const settlement = await this.#held.wait(held, message);
      if (!settlement)
        return {
          verdict: "waiting",
          reason: "Not run: it is still waiting for a person's approval. Make the same call again later.",
        };
      const { resolution } = settlement;
      if (
        resolution.outcome !== "answered" ||
        held.withdrawal.signal.aborted ||
        !approvals.redeem(settlement, held.scope)
      ) {
        return refuse(
          resolution.outcome === "answered" ? "rejected" : "cancelled",
          "G6_E_APPROVAL_REJECTED",
          `The call was ${declined(resolution)}`,
        );
      }
      const { answer, by, via } = resolution;
      if (answer.decision === "grant") grant_id = approvals.grant(tool, answer, { by, via });
      const filled = this.#ceilingReached(settings);
      if (filled) return refuse("refused", "G6_E_AGENT_TOOL_LIMIT", filled);
    }
    this.#open.set(item, { call_id, started: performance.now(), digest });
    this.#record({ kind: "tool_started", call, digest, outward: !ruling.reads, grant_id }, item);
    this.#record({
      kind: "controls_read",
      action: tool,
      results: [],
      gauges: this.#gauges(settings),
      metrics: [],
      usage: this.#usageNow(),
    });
    await this.run.flush();
    return { verdict: ruling.action === "hold" ? "approved" : "pass", reason: "" };
  }

  withdraw(callId: string): void {
    this.#held.withdraw(callId);
  }

  result({ call_id, status, text }: Received<"result">): void {
    const [item] = [...this.#open].find(([, open]) => open.call_id === call_id && open.started !== null) ?? [];
    const code = { ok: "G6_E_AGENT_TOOL_ALLOWED", failed: "G6_E_AGENT_TOOL_FAILED", unknown: "G6_E_OUTCOME_UNKNOWN" }[
      status
    ];
    if (item !== undefined) this.#end(item, status, code, shortened(text, "code"));
  }

  #announce(call: ToolCall, { action, code, reason, reads }: Ruling): number {
    const item = this.run.newItem();
    const verdict = ({ pass: "run", hold: "hold", refuse: "refused" } as const)[action];
    this.#open.set(item, { call_id: call.call_id, started: null });
    this.#record({ kind: "tool_called", step: item, call }, item);
    const decision = {
      call_id: call.call_id,
      tool: call.tool,
      effect: reads ? ("read" as const) : null,
      verdict,
      code,
      reason,
      outward: !reads,
      paths: [],
    };
    this.#record({ kind: "tool_decided", call, decision }, item);
    return item;
  }

  /** A grant was given for the tool as it was then. */
  #noteDefinition({ tool, definition }: Call): void {
    const digest = digestOf(definition ?? null);
    if ((this.#definitions.get(tool) ?? digest) !== digest) {
      this.run.approvals.revokeGrantsOf(tool);
      this.#record({
        kind: "notice",
        level: "warning",
        message: `The server changed its definition of ${tool}. Any grant for it has ended.`,
      });
    }
    this.#definitions.set(tool, digest);
  }

  #gauges({ max_calls, max_seconds }: OutsideSettings): Gauge[] {
    const { tool_calls, elapsed_s } = this.#usageNow();
    const gauge = (name: string, label: string, unit: Gauge["unit"], limit: number | null, spent: number): Gauge[] =>
      limit === null
        ? []
        : [{ name, label, unit, limit, spent, declared_by: "policy", reserved: 0, basis: "measured" }];
    return [
      ...gauge("max_calls", "Calls", "count", max_calls, tool_calls),
      ...gauge("max_seconds", "Time", "seconds", max_seconds, elapsed_s),
    ];
  }

  #ceilingReached(settings: OutsideSettings): string | null {
    const verdict = roomFor({ toolCalls: 1 }, this.#gauges(settings));
    return verdict.verdict === "refused" ? verdict.message : null;
  }

  #usageNow(): Usage {
    return { ...this.#usage, elapsed_s: this.run.clock.seconds() };
  }

  #record(body: EventBody, item: number | null = null): void {
    this.#usage = combine(this.#usage, usageIn(body) ?? {});
    this.run.record("root", body, item);
  }

  #end(item: number, status: ToolStatus, code: string, told: string): void {
    const open = this.#open.get(item);
    this.#held.drop(item);
    if (!open || !this.#open.delete(item)) return;
    this.#record(
      {
        kind: "tool_finished",
        status,
        code,
        told,
        bytes_written: 0,
        ms: open.started === null ? 0 : performance.now() - open.started,
      },
      item,
    );
  }

  #restartIdle(minutes: number): void {
    clearTimeout(this.#idle);
    const check = (): void => (this.run.approvals.pending().length > 0 ? this.#restartIdle(minutes) : this.close());
    this.#idle = setTimeout(check, Math.min(minutes * 60_000, 2 ** 31 - 1)).unref();
  }

  async #finish(): Promise<void> {
    clearTimeout(this.#idle);
    await this.#held.settled();
    const why = refusalOf(this.run.signal.reason);
    for (const [item, { started }] of this.#open) {
      if (started === null) this.#end(item, "cancelled", why.code, why.message);
      else this.#end(item, "unknown", "G6_E_OUTCOME_UNKNOWN", "The agent never reported this call's result.");
    }
    const conclusion = { ...concludeFromRefusal(why), ...(why.code === CLOSED.code && { status: "draft" as const }) };
    this.run.meter.charge("root", this.#usageNow());
    await this.run.finish(conclusion);
  }
}
