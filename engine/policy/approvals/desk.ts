import { deferred } from "../../core/deferred.ts";
import { Halt } from "../../core/halt.ts";
import { isWithin } from "../../goal/subtree.ts";
import { ApprovalAuthority } from "./authority.ts";
import type { Answer, ApprovalRequest, Person, Resolution, ToolCall } from "./requests.ts";

export interface Settlement {
  resolution: Resolution;
  /** Approval ids by scope. They are bearer secrets, and stay in this process's memory. */
  approvals: Map<string, string>;
}

export type EditFault = (edited: ToolCall["arguments"]) => string | null;

export interface WaitOptions {
  /** Aborting with G6_E_STOPPED voids the request, and with G6_E_PARKED parks it; with any other reason it withdraws it. */
  signal: AbortSignal;
  /** For a breakpoint: its scope at each later leaf that approving the subtree covers. */
  laterScopes?: () => string[];
  /** For a call: why edited arguments do not fit its tool. Such an edit is turned away, and the request stays open. */
  editFault?: EditFault;
}

/** Puts a request to a person somewhere other than this process's window. Null means that there is nobody to ask. */
export type AskPerson = (
  request: ApprovalRequest,
  closed: AbortSignal,
  editFault: EditFault,
) => Promise<({ answer: Answer } & Person) | null>;

interface Pending extends WaitOptions {
  request: ApprovalRequest;
  settle(resolution: Resolution, approvals?: Map<string, string>): void;
}

export function misfit({ request, editFault }: Pick<Pending, "request" | "editFault">, answer: Answer): string | null {
  if (answer.decision === "approve" && answer.subtree && request.kind !== "breakpoint") {
    return "Only a breakpoint can be approved for a subtree.";
  }
  if (answer.decision === "edit" && !(request.kind === "tool_call" && request.editable)) {
    return "This request cannot be edited.";
  }
  if (answer.decision === "approve" && answer.remember && !(request.kind === "consent" && request.can_remember)) {
    return "Only the rules of a saved plan can be accepted for later runs.";
  }
  if (answer.decision === "approve" && answer.raise_to !== undefined) {
    if (request.kind !== "ceiling") return "Only a ceiling can be raised.";
    if (answer.raise_to <= request.limit) return "The new ceiling must be higher than the present one.";
  }
  if (answer.decision === "undo" && request.kind !== "review") return "Only a review can be answered by undoing.";
  if (answer.decision === "edit") return editFault?.(answer.arguments) ?? null;
  if (answer.decision !== "grant") return null;
  if (request.kind !== "tool_call" || !request.grantable) return "This call must be decided on its own.";
  return isWithin(request.node_id, answer.node_id) ? null : "A grant must cover the node that is asking.";
}

/** Where requests wait. `decide` is the only caller of `ApprovalAuthority.issue`. */
export class ApprovalDesk {
  readonly #authority = new ApprovalAuthority();
  readonly #pending = new Map<string, Pending>();
  readonly #onChange: () => void;
  readonly #askPerson: AskPerson | undefined;

  constructor(onChange: () => void = () => {}, askPerson?: AskPerson) {
    this.#onChange = onChange;
    this.#askPerson = askPerson;
  }

  /** The authority without `issue`, for the code that presents approvals. */
  get authority(): Omit<ApprovalAuthority, "issue"> {
    return this.#authority;
  }

  /** Oldest first. */
  requests(): ApprovalRequest[] {
    return [...this.#pending.values()].map(({ request }) => request);
  }

  wait(request: ApprovalRequest, options: WaitOptions): Promise<Settlement> {
    const { promise, resolve } = deferred<Settlement>();
    const closed = new AbortController();
    const expiry = setTimeout(() => settle({ outcome: "expired" }), request.expires_at - Date.now());
    const settle: Pending["settle"] = (resolution, approvals = new Map()) => {
      if (!this.#pending.delete(request.request_id)) return;
      clearTimeout(expiry);
      closed.abort();
      resolve({ resolution, approvals });
      this.#onChange();
    };
    const abandon = (): void => {
      const code = options.signal.reason?.code;
      settle({ outcome: code === "G6_E_STOPPED" ? "voided" : code === "G6_E_PARKED" ? "parked" : "withdrawn" });
    };

    this.#pending.set(request.request_id, { ...options, request, settle });
    options.signal.addEventListener("abort", abandon, { signal: closed.signal });
    if (options.signal.aborted) {
      abandon();
      return promise;
    }
    this.#onChange();
    this.#askPerson?.(request, closed.signal, options.editFault ?? (() => null))
      .then((reply) => {
        if (reply) this.decide(request.request_id, reply.answer, { by: reply.by, via: reply.via });
      })
      // Whatever went wrong, no answer came, and that is a no.
      .catch(() => {})
      .finally(() => settle({ outcome: "unattended" }));
    return promise;
  }

  decide(requestId: string, answer: Answer, person: Person): void {
    const pending = this.#pending.get(requestId);
    // Timers stand still while the machine sleeps, so the time is read again here.
    const expired = pending !== undefined && Date.now() >= pending.request.expires_at;
    if (expired) pending.settle({ outcome: "expired" });
    if (!pending || expired) {
      throw new Halt("G6_E_REQUEST_CLOSED", "This request is no longer waiting, so your answer changed nothing.");
    }
    const { request } = pending;
    const fault = misfit(pending, answer);
    if (fault) throw new Halt("G6_E_INPUT_VALIDATION", fault);

    const approvals = new Map<string, string>();
    if (answer.decision === "approve" || answer.decision === "grant") {
      const later = answer.decision === "approve" && answer.subtree ? (pending.laterScopes?.() ?? []) : [];
      for (const scope of [request.scope, ...later]) {
        approvals.set(
          scope,
          this.#authority.issue({ reviewer_id: person.by, scope, run_id: request.run_id }).approval_id,
        );
      }
    }
    pending.settle({ outcome: "answered", answer, ...person }, approvals);
  }
}
