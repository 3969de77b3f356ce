import { randomBytes } from "node:crypto";
import { type PauseRequest, releasePause } from "../../goal/index.ts";
import type { RunHandle, TaskName } from "../run-handle.ts";
import type { ApprovalDesk, Settlement, WaitOptions } from "./desk.ts";
import type { Grants } from "./grants.ts";
import { type Answer, type ApprovalRequest, type Grant, type Person, parked, type Question } from "./requests.ts";

export interface Asking extends Partial<WaitOptions> {
  node: TaskName;
  question: Question;
  scope: string;
  if_approved: string;
  if_rejected: string;
  /** For an item whose question the next one would only ask again. */
  keepsPlace?: boolean;
}

interface Terms {
  desk: ApprovalDesk;
  grants: Grants;
  title: string;
  expiryMinutes: number;
  /** Whether a request that nobody answers parks the work. Otherwise that is a no. */
  parks: boolean;
}

/** One run's requests, approvals and grants. None of them is good in another run. */
export class RunApprovals {
  readonly #run: RunHandle;
  readonly #terms: Terms;

  constructor(run: RunHandle, terms: Terms) {
    this.#run = run;
    this.#terms = terms;
  }

  /** Waits for a person, off the clock. The request, and then its answer, are on disk before anything follows. */
  async ask(asking: Asking): Promise<Settlement & { request_id: string }> {
    const { node, question, signal, laterScopes, editFault, keepsPlace = false } = asking;
    const run = this.#run;
    await run.showFigures();
    run.signal.throwIfAborted();
    const { request, item } = this.#open(asking);
    const { request_id } = request;
    const wait = async (): Promise<Settlement> => {
      await run.written();
      const until = signal ? AbortSignal.any([run.signal, signal]) : run.signal;
      return this.#terms.desk.wait(request, { laterScopes, editFault, signal: until }).then((settled) => {
        const parks = this.#terms.parks && ["unattended", "expired"].includes(settled.resolution.outcome);
        const resolution = parks ? ({ outcome: "parked" } as const) : settled.resolution;
        run.record(node.node_id, { kind: "request_closed", request_id, resolution }, item);
        if (parks) run.halt(parked("It needs a person, and nobody was there to ask."));
        return settled;
      });
    };
    // If each paused item made room for the next, a pause would start them all.
    const settlement = await run.whileAsking(wait, keepsPlace || question.kind === "step");
    await run.flush();
    return { ...settlement, request_id };
  }

  /** Parks the work at a question that it cannot wait at. */
  park(asking: Asking): void {
    const { request, item } = this.#open(asking);
    const { node_id, request_id } = request;
    this.#run.record(node_id, { kind: "request_closed", request_id, resolution: { outcome: "parked" } }, item);
    this.#run.halt(parked("It reached a ceiling, which only a person can raise."));
  }

  #open({ node, question, scope, if_approved, if_rejected }: Asking): { request: ApprovalRequest; item: number } {
    const run = this.#run;
    const [request_id, opened_at, item] = [randomBytes(8).toString("hex"), Date.now(), run.newItem()];
    const request: ApprovalRequest = {
      ...question,
      scope,
      if_approved,
      if_rejected,
      request_id,
      run_id: run.id,
      run_title: this.#terms.title,
      node_id: node.node_id,
      node_goal: node.goal,
      ...(run.item && { item: run.item }),
      opened_at,
      expires_at: opened_at + Math.round(this.#terms.expiryMinutes * 60_000),
    };
    run.record(node.node_id, { kind: "request_opened", request }, item);
    return { request, item };
  }

  forItem(item: RunHandle): RunApprovals {
    return new RunApprovals(item, this.#terms);
  }

  pending(): ApprovalRequest[] {
    return this.#terms.desk.requests().filter((request) => request.run_id === this.#run.id);
  }

  /** Approves the steps that wait, for a person who has resumed the run. */
  approveSteps(person: Person): void {
    for (const { kind, request_id } of this.pending())
      if (kind === "step") this.#terms.desk.decide(request_id, { decision: "approve" }, person);
  }

  /** Spends the approval for `scope`, if the settlement holds a live one for this run. */
  redeem({ approvals }: Settlement, scope: string): boolean {
    return this.#terms.desk.authority.check(approvals.get(scope) ?? "", scope, { runId: this.#run.id, consume: true });
  }

  /** Spends an approval on a breakpoint's pause, if it is the one for that pause. */
  release(pause: PauseRequest, approvalId: string | undefined): boolean {
    return releasePause(pause, approvalId ?? "", this.#terms.desk.authority) !== null;
  }

  /** Returns the grant's id. The call that was on the card is its first use. */
  grant(tool: string, { node_id, uses, minutes }: Answer & { decision: "grant" }, person: Person): string {
    const expires_at = Date.now() + Math.round(minutes * 60_000);
    const grant = this.#terms.grants.add({ run_id: this.#run.id, tool, node_id, uses_left: uses - 1, expires_at });
    this.#run.record(node_id, { kind: "grant_issued", grant, ...person });
    return grant.grant_id;
  }

  hasGrant(nodeId: string, tool: string): boolean {
    return this.#terms.grants.covering(this.#run.id, nodeId, tool) !== undefined;
  }

  /** Spends one use of a grant that covers this call, and returns its id. */
  spendGrant(nodeId: string, tool: string): string | null {
    return this.#terms.grants.use(this.#run.id, nodeId, tool);
  }

  revokeGrantsOf(tool: string): void {
    this.#terms.grants.revoke((grant) => grant.run_id === this.#run.id && grant.tool === tool);
  }

  /** Ends every approval and grant of the run. Returns the grants that were live. */
  revokeAll(): Grant[] {
    this.#terms.desk.authority.revokeRun(this.#run.id);
    return this.#terms.grants.revoke((grant) => grant.run_id === this.#run.id);
  }
}
