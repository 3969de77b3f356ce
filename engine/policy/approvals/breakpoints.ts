import { Halt } from "../../core/halt.ts";
import { type PauseRequest, pauseScope } from "../../goal/index.ts";
import { isWithin } from "../../goal/subtree.ts";
import type { RunHandle, TaskName } from "../run-handle.ts";
import { declined, type Person } from "./requests.ts";
import type { Asking, RunApprovals } from "./run-approvals.ts";

export const ADDED = "added during the run";

interface PlanShape {
  spec_digest: string;
  nodes: readonly { node_id: string }[];
  leaves: readonly { node_id: string }[];
}

const nameOf = ({ declared_by, breakpoint }: Pick<PauseRequest, "declared_by" | "breakpoint">): string =>
  `${declared_by} ${breakpoint}`;

type Manner = Partial<Pick<Asking, "signal" | "if_rejected">>;

/** Holds each leaf at its breakpoints until a person's approval for that leaf, in this run, is presented. */
export class Breakpoints {
  readonly #run: RunHandle;
  readonly #approvals: RunApprovals;
  readonly #plan: PlanShape;
  /** The names of the breakpoints that nodes were given during the run. */
  #added = new Map<string, string>();
  /** By node and name, those that were removed. One that is added again gets a new name, which no approval covers. */
  #removed = new Set<string>();
  /** By node and name, those that a person approved for a subtree. Each item of a batch under it passes on that. */
  #forSubtrees = new Map<string, { request_id: string } & Person>();
  /** The cards that are open, which such an approval makes needless. */
  #asking = new Set<{ name: string; added: boolean; overtaken: AbortController }>();
  #itemsLeft = (): number => 0;
  #hasItems = false;
  readonly #released = new Set<string>();
  /** Approvals that were given ahead, for the later leaves of a subtree. */
  readonly #ahead = new Map<string, { approval_id: string; request_id: string } & Person>();

  constructor(run: RunHandle, approvals: RunApprovals, plan: PlanShape) {
    this.#run = run;
    this.#approvals = approvals;
    this.#plan = plan;
  }

  /** The same breakpoints, as they hold one item of a batch. */
  forItem(item: RunHandle, approvals: RunApprovals, itemsLeft: () => number): Breakpoints {
    const own = new Breakpoints(item, approvals, this.#plan);
    own.#added = this.#added;
    own.#removed = this.#removed;
    own.#forSubtrees = this.#forSubtrees;
    own.#asking = this.#asking;
    own.#itemsLeft = itemsLeft;
    own.#hasItems = this.#hasItems = true;
    return own;
  }

  /** `name` is for one that is carried over from an earlier run. */
  add(nodeId: string, person: Person, name = ADDED): void {
    if (!this.#plan.nodes.some((node) => node.node_id === nodeId))
      throw new Halt("G6_E_GOAL_NODE_UNKNOWN", `The plan has no node ${nodeId}.`);
    if (this.#added.has(nodeId)) return;
    let breakpoint = name;
    for (let count = 2; this.#removed.has(nameOf({ declared_by: nodeId, breakpoint })); count++)
      breakpoint = `${ADDED} (${count})`;
    this.#added.set(nodeId, breakpoint);
    this.#run.record(nodeId, { kind: "breakpoint_added", name: breakpoint, ...person });
  }

  remove(nodeId: string, person: Person): void {
    const breakpoint = this.#added.get(nodeId);
    // As after a second click.
    if (breakpoint === undefined) return;
    const name = nameOf({ declared_by: nodeId, breakpoint });
    this.#added.delete(nodeId);
    this.#removed.add(name);
    this.#run.record(nodeId, { kind: "breakpoint_removed", name: breakpoint, ...person });
    for (const waiting of this.#asking) if (waiting.name === name && waiting.added) waiting.overtaken.abort();
  }

  /** For a task that goes on from inside, and so from behind these. */
  leaveBehind(scopes: readonly string[]): void {
    for (const scope of scopes) this.#released.add(scope);
  }

  /** Whether any of the plan's pauses, or a breakpoint added since, still holds this node. */
  holds(nodeId: string, declared: readonly PauseRequest[] = []): boolean {
    return this.#holding(nodeId, declared).length > 0;
  }

  /** Returns once every breakpoint that holds the node is approved, and throws if one is not. */
  async pass(node: TaskName, declared: readonly PauseRequest[], manner: Manner = {}): Promise<void> {
    for (const pause of this.#holding(node.node_id, declared)) {
      if (!this.#isRemoved(pause) && !this.#releaseAhead(pause)) await this.#ask(node, pause, manner);
    }
  }

  /** A plan may give a breakpoint of its own the same name, and that one is never removed. */
  #isRemoved(pause: PauseRequest): boolean {
    return "added" in pause && this.#removed.has(nameOf(pause));
  }

  #holding(nodeId: string, declared: readonly PauseRequest[]): PauseRequest[] {
    const added = [...this.#added]
      .filter(([top]) => isWithin(nodeId, top))
      .map(([declared_by, breakpoint]) => ({
        added: true,
        node_id: nodeId,
        breakpoint,
        declared_by,
        description: "",
        scope: pauseScope(this.#plan.spec_digest, nodeId, declared_by, breakpoint),
        run_id: this.#run.id,
      }));
    return [...declared, ...added].filter(({ scope }) => !this.#released.has(scope));
  }

  #release(pause: PauseRequest, approvalId: string | undefined): boolean {
    const released = this.#approvals.release(pause, approvalId);
    if (released) this.#released.add(pause.scope);
    return released;
  }

  #releaseAhead(pause: PauseRequest): boolean {
    const own = this.#ahead.get(pause.scope);
    const given =
      own && this.#release(pause, own.approval_id) ? own : this.#hasItems && this.#forSubtrees.get(nameOf(pause));
    if (!given) return false;
    this.#released.add(pause.scope);
    const { request_id, by, via } = given;
    const { breakpoint, scope } = pause;
    this.#run.record(pause.node_id, { kind: "approval_used", breakpoint, scope, request_id, by, via });
    return true;
  }

  async #ask(node: TaskName, pause: PauseRequest, { signal, if_rejected }: Manner): Promise<void> {
    const { breakpoint, declared_by, description, scope } = pause;
    const leafIds = this.#plan.leaves.map(({ node_id }) => node_id);
    const later = leafIds.slice(leafIds.indexOf(node.node_id) + 1).filter((id) => isWithin(id, declared_by));
    const card = { name: nameOf(pause), added: "added" in pause, overtaken: new AbortController() };
    this.#asking.add(card);
    const asked = this.#approvals.ask({
      node,
      question: {
        kind: "breakpoint",
        breakpoint,
        declared_by,
        description,
        leaves_left: later.length + 1 + this.#itemsLeft(),
      },
      scope,
      signal: AbortSignal.any([card.overtaken.signal, ...(signal ? [signal] : [])]),
      if_approved: "The agent goes to work on this task.",
      if_rejected:
        if_rejected ??
        (this.#run.item
          ? "This item fails, with your reason."
          : "The run ends, blocked, with your reason. Earlier answers are kept."),
      laterScopes: () => later.map((id) => pauseScope(this.#plan.spec_digest, id, declared_by, breakpoint)),
    });
    const { resolution, approvals, request_id } = await asked.finally(() => this.#asking.delete(card));
    if (resolution.outcome === "withdrawn" && this.#isRemoved(pause)) return;
    if (resolution.outcome === "withdrawn" && card.overtaken.signal.aborted && this.#releaseAhead(pause)) return;
    if (resolution.outcome === "answered" && this.#release(pause, approvals.get(scope))) {
      const { by, via, answer } = resolution;
      if (answer.decision === "approve" && answer.subtree) {
        this.#forSubtrees.set(nameOf(pause), { request_id, by, via });
        for (const waiting of this.#asking) if (waiting.name === nameOf(pause)) waiting.overtaken.abort();
      }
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
