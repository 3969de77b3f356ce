import { isWithin } from "../goal/subtree.ts";
import { digestOf } from "../policy/digest.ts";
import { Halt } from "../policy/halt.ts";
import type { NextAction, Person, Resolution } from "../policy/requests.ts";
import type { Asking, LiveRun } from "./live-run.ts";
import type { SteeringCommand } from "./steering-command.ts";

export const ADDED_BREAKPOINT = "added during the run";

/** A request's end in words that follow "it was…", for anything but an approval. */
export function declined(resolution: Resolution): string {
  if (resolution.outcome !== "answered") {
    if (resolution.outcome === "unattended") return "not approved, as there was no person to ask";
    return resolution.outcome === "expired" ? "not answered in time" : "withdrawn before anyone answered";
  }
  const reason = resolution.answer.decision === "reject" ? resolution.answer.reason.trim() : "";
  return reason === "" ? "rejected by the person" : `rejected by the person: ${reason}`;
}

/** What a person does to a live run as in a debugger. All of it can only hold work back or inform it. */
export class Steering {
  readonly #run: LiveRun;
  readonly #breakpoints = new Set<string>();
  #stepping = false;
  #justPaused = false;
  #notes: string[] = [];

  constructor(run: LiveRun) {
    this.#run = run;
  }

  get stepping(): boolean {
    return this.#stepping;
  }

  apply(command: SteeringCommand, person: Person): void {
    const run = this.#run;
    switch (command.type) {
      case "pause":
      case "resume": {
        const stepping = command.type === "pause";
        if (stepping === this.#stepping) return;
        this.#stepping = stepping;
        this.#justPaused = stepping;
        run.record(null, { kind: "mode_changed", mode: stepping ? "step" : "run", ...person });
        for (const { kind, request_id } of run.pendingRequests()) {
          if (kind === "step") run.services.desk.decide(request_id, { decision: "approve" }, person);
        }
        return;
      }
      case "add_breakpoint":
        if (!run.start.plan.nodes.some((node) => node.node_id === command.node_id)) {
          throw new Halt("G6_E_GOAL_NODE_UNKNOWN", `The plan has no node ${command.node_id}.`);
        }
        if (this.#breakpoints.has(command.node_id)) return;
        this.#breakpoints.add(command.node_id);
        run.record(command.node_id, { kind: "breakpoint_added", name: ADDED_BREAKPOINT, ...person });
        return;
      case "note":
        this.#notes.push(command.text);
        run.record(null, { kind: "note_sent", text: command.text, ...person });
    }
  }

  /** The nodes above or at `nodeId` that were given a breakpoint during the run. */
  breakpointsOver(nodeId: string): string[] {
    return [...this.#breakpoints].filter((top) => isWithin(nodeId, top));
  }

  takeNotes(): string[] {
    return this.#notes.splice(0);
  }

  /** In step mode, shows the action first. Returns null to go on, or why it was turned down. */
  async step(node: Asking["node"], action: NextAction): Promise<string | null> {
    const routineTurn = action.type === "model" && action.step > 1 && !this.#justPaused;
    if (!this.#stepping || routineTurn) return null;
    this.#justPaused = false;
    const scope = `step:${node.node_id}:${digestOf(action)}`;
    const settlement = await this.#run.ask({
      node,
      question: { kind: "step", action },
      scope,
      if_approved:
        action.type === "model" ? "The model is asked for its next step." : "It runs, and the run pauses again.",
      if_rejected:
        action.type === "model" ? "The run ends, blocked." : "It does not run, and the model reads your note.",
    });
    return this.#run.redeem(settlement, scope) ? null : declined(settlement.resolution);
  }
}
