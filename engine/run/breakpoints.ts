import { type PauseRequest, pauseScope, releasePause } from "../goal/index.ts";
import { isWithin } from "../goal/subtree.ts";
import { Halt } from "../policy/halt.ts";
import type { Person } from "../policy/requests.ts";
import type { Asking, LiveRun } from "./live-run.ts";
import { ADDED_BREAKPOINT, declined } from "./steering.ts";

/** Holds each leaf at its breakpoints until a person's approval for that leaf, in this run, is presented. */
export class Breakpoints {
  readonly #run: LiveRun;
  readonly #leafIds: readonly string[];
  readonly #released = new Set<string>();
  /** Approvals that were given ahead, for a subtree. */
  readonly #ahead = new Map<string, { approval_id: string; request_id: string } & Person>();

  constructor(run: LiveRun, leafIds: readonly string[]) {
    this.#run = run;
    this.#leafIds = leafIds;
  }

  /** Whether any of the plan's pauses, or a breakpoint added since, still holds this node. */
  holds(nodeId: string, declared: readonly PauseRequest[]): boolean {
    return this.#holding(nodeId, declared).length > 0;
  }

  async pass(node: Asking["node"], declared: readonly PauseRequest[]): Promise<void> {
    for (const pause of this.#holding(node.node_id, declared)) {
      if (!this.#releaseAhead(pause)) await this.#ask(node, pause);
    }
  }

  #holding(nodeId: string, declared: readonly PauseRequest[]): PauseRequest[] {
    const added = this.#run.steering.breakpointsOver(nodeId).map((declared_by) => ({
      node_id: nodeId,
      breakpoint: ADDED_BREAKPOINT,
      declared_by,
      description: "",
      scope: pauseScope(this.#run.start.plan.spec_digest, nodeId, declared_by, ADDED_BREAKPOINT),
      run_id: this.#run.id,
    }));
    return [...declared, ...added].filter(({ scope }) => !this.#released.has(scope));
  }

  #release(pause: PauseRequest, approvalId: string | undefined): boolean {
    const released = releasePause(pause, approvalId ?? "", this.#run.services.desk.authority) !== null;
    if (released) this.#released.add(pause.scope);
    return released;
  }

  #releaseAhead(pause: PauseRequest): boolean {
    const given = this.#ahead.get(pause.scope);
    if (!given || !this.#release(pause, given.approval_id)) return false;
    const { request_id, by, via } = given;
    const { breakpoint, scope } = pause;
    this.#run.record(pause.node_id, { kind: "approval_used", breakpoint, scope, request_id, by, via });
    return true;
  }

  async #ask(node: Asking["node"], pause: PauseRequest): Promise<void> {
    const { breakpoint, declared_by, description, scope } = pause;
    const later = this.#leafIds
      .slice(this.#leafIds.indexOf(node.node_id) + 1)
      .filter((id) => isWithin(id, declared_by));
    const { resolution, approvals, request_id } = await this.#run.ask({
      node,
      question: { kind: "breakpoint", breakpoint, declared_by, description, leaves_left: later.length + 1 },
      scope,
      if_approved: "The agent goes to work on this task.",
      if_rejected: "The run ends, blocked, with your reason. Earlier answers are kept.",
      laterScopes: () => later.map((id) => pauseScope(this.#run.start.plan.spec_digest, id, declared_by, breakpoint)),
    });
    if (resolution.outcome === "answered" && this.#release(pause, approvals.get(scope))) {
      const { by, via } = resolution;
      for (const [each, approval_id] of approvals) this.#ahead.set(each, { approval_id, request_id, by, via });
      return;
    }
    throw new Halt(
      resolution.outcome === "answered" ? "G6_E_APPROVAL_REJECTED" : "G6_E_GOAL_APPROVAL_REQUIRED",
      `The breakpoint ${breakpoint} was ${declined(resolution)}`.replace(/(?<![.!?])$/, "."),
      resolution.outcome === "unattended"
        ? "Continue the run in the app, or at a terminal, where it can be approved."
        : "Continue the run to be asked again. You can edit the plan first.",
    );
  }
}
