import { digestOf } from "../../core/digest.ts";
import type { RunHandle, TaskName } from "../run-handle.ts";
import type { Breakpoints } from "./breakpoints.ts";
import { declined, type NextAction, type Person } from "./requests.ts";
import type { RunApprovals } from "./run-approvals.ts";
import type { SteeringCommand } from "./steering-command.ts";

/** What a person does to a live run as in a debugger. All of it can only hold work back or inform it. */
export class Steering {
  readonly #run: RunHandle;
  readonly #approvals: RunApprovals;
  readonly #breakpoints: Breakpoints;
  #paused = false;
  #justPaused = false;
  #notes: string[] = [];

  constructor(run: RunHandle, approvals: RunApprovals, breakpoints: Breakpoints) {
    this.#run = run;
    this.#approvals = approvals;
    this.#breakpoints = breakpoints;
  }

  get paused(): boolean {
    return this.#paused;
  }

  apply(command: SteeringCommand, person: Person): void {
    switch (command.type) {
      case "pause":
      case "resume": {
        const paused = command.type === "pause";
        if (paused === this.#paused) return;
        this.#paused = paused;
        this.#justPaused = paused;
        this.#run.record(null, { kind: "mode_changed", mode: paused ? "step" : "run", ...person });
        this.#approvals.approveSteps(person);
        return;
      }
      case "add_breakpoint":
        this.#breakpoints.add(command.node_id, person);
        return;
      case "note":
        this.#notes.push(command.text);
        this.#run.record(null, { kind: "note_sent", text: command.text, ...person });
    }
  }

  takeNotes(): string[] {
    return this.#notes.splice(0);
  }

  /** While the run is paused, shows the action first. Returns null to go on, or why it was turned down. */
  async step(node: TaskName, action: NextAction, if_rejected: string, signal?: AbortSignal): Promise<string | null> {
    const routineTurn = action.type === "model" && action.step > 1 && !this.#justPaused;
    if (!this.#paused || routineTurn) return null;
    this.#justPaused = false;
    const scope = `step:${node.node_id}:${digestOf(action)}`;
    const settlement = await this.#approvals.ask({
      node,
      question: { kind: "step", action },
      scope,
      signal,
      if_approved:
        action.type === "model" ? "The model is asked for its next step." : "It runs, and the run pauses again.",
      if_rejected,
    });
    return this.#approvals.redeem(settlement, scope) ? null : declined(settlement.resolution);
  }
}
