import { refusalOf } from "../../core/halt.ts";
import type { ToolCall } from "../approvals/requests.ts";
import type { ToolStatus } from "../events.ts";
import type { CallRequest, CallResult, GateContext, Refused } from "./call-request.ts";
import { groundOf } from "./consent.ts";
import { decisionOf } from "./decide.ts";
import type { Judged, Unjudged } from "./judge.ts";

/** One call in the ledger: recorded when it is made, with each decision that differs from the last, and exactly one result. */
export class CallRecord {
  readonly item: number;
  /** As a person last edited it. */
  call: ToolCall;
  protected readonly context: GateContext;
  protected readonly request: CallRequest;
  #recorded = "";
  #startedAt: number | null = null;
  #finished = false;

  constructor(context: GateContext, request: CallRequest) {
    this.context = context;
    this.request = request;
    this.call = request.call;
    this.item = context.run.newItem();
    const { step = this.item, call, check } = request;
    context.record({ kind: "tool_called", step, call, ...(check && { check }) }, this.item);
  }

  get state(): "waiting" | "running" | "finished" {
    return this.#finished ? "finished" : this.#startedAt === null ? "waiting" : "running";
  }

  /** Records the result, unless there is one. Returns it as the agent is to read it. */
  finish({
    status,
    code,
    told: said,
    bytes_written = 0,
    pictures,
    exit_status,
    isolation,
    step,
    reply,
  }: CallResult): CallResult {
    const edited =
      this.call === this.request.call
        ? ""
        : `A person changed the arguments to ${JSON.stringify(this.call.arguments)}.\n`;
    const told = edited + said;
    const ms = this.#startedAt === null ? 0 : performance.now() - this.#startedAt;
    const shown = {
      ...(pictures?.length && { pictures }),
      ...(exit_status !== undefined && { exit_status, isolation }),
    };
    if (!this.#finished)
      this.context.record(
        {
          kind: "tool_finished",
          status,
          code,
          told,
          bytes_written,
          ms,
          ...shown,
          ...(step && { step }),
          ...(reply !== undefined && { reply }),
        },
        this.item,
      );
    this.#finished = true;
    return { status, code, told, ...shown };
  }

  protected markStarted(): void {
    this.#startedAt = performance.now();
  }

  protected abandon(why: unknown): void {
    if (this.#startedAt === null) this.giveUp(why);
    else
      this.finish({
        status: "unknown",
        code: "G6_E_OUTCOME_UNKNOWN",
        told: "The agent never reported this call's result.",
      });
  }

  protected recordDecision({ judgement, facts, digest }: Judged | Unjudged): void {
    const { call } = this;
    const { rule_ids } = judgement;
    const summary = [digest, groundOf(judgement), facts?.undoable].join();
    if (summary === this.#recorded || this.#finished) return;
    this.#recorded = summary;
    const decision = decisionOf(call, facts, judgement);
    this.context.record({ kind: "tool_decided", call, decision, facts, rule_ids }, this.item);
  }

  protected refuse(status: ToolStatus, code: string, reason: string): Refused {
    const word = status === "cancelled" ? status : "refused";
    return { ...this.finish({ status, code, told: `[${code}] ${word}: ${reason}` }), verdict: "refused", reason };
  }

  protected giveUp(error: unknown): void {
    const { code, message } = refusalOf(error);
    this.refuse(code === "G6_E_APPROVAL_REJECTED" ? "rejected" : "cancelled", code, message);
  }
}
