import { digestOf } from "../../core/digest.ts";
import { Halt } from "../../core/halt.ts";
import type { RunHandle, TaskName } from "../run-handle.ts";
import type { Breakpoints } from "./breakpoints.ts";
import { declined, type NextAction, type Person } from "./requests.ts";
import type { RunApprovals } from "./run-approvals.ts";
import type { SteeringCommand } from "./steering-command.ts";

/** One stretch from Pause to Resume, at which it aborts. */
export type Pause = AbortSignal;

/** What a person does to a live run as in a debugger. None of it releases what the plan or the gate holds. */
export class Steering {
  readonly #run: RunHandle;
  readonly #approvals: RunApprovals;
  readonly #breakpoints: Breakpoints;
  /** Set while the run is paused. It aborts when the run is resumed. */
  #pausing: AbortController | null = null;
  /** For an item of a batch, its run's steering. It shares that one's pause and notes. */
  #parent: Steering | null = null;
  readonly #items = new Set<Steering>();
  /** The batch's notes that some item has read. */
  readonly #read = new Set<string>();
  /** Each for the task at work, or for the next one if none is. */
  #notes: string[] = [];
  #task: string | null = null;
  #closed = false;

  constructor(run: RunHandle, approvals: RunApprovals, breakpoints: Breakpoints) {
    this.#run = run;
    this.#approvals = approvals;
    this.#breakpoints = breakpoints;
  }

  get #pause(): AbortController | null {
    return (this.#parent ?? this).#pausing;
  }

  /** Close it when the item ends. */
  forItem(item: RunHandle, approvals: RunApprovals, breakpoints: Breakpoints): Steering {
    const own = new Steering(item, approvals, breakpoints);
    own.#parent = this;
    this.#items.add(own);
    return own;
  }

  get paused(): boolean {
    return this.#pause !== null;
  }

  /** Null while the run is not paused. */
  get pause(): Pause | null {
    return this.#pause?.signal ?? null;
  }

  /** Whether an action needs a Step. A person's yes to it counts as one only in the pause that it was given in. */
  holds(allowedIn: Pause | null): boolean {
    return this.paused && this.pause !== allowedIn;
  }

  get notes(): readonly string[] {
    return this.#notes;
  }

  apply(command: SteeringCommand, person: Person): void {
    if (this.#closed) throw new Halt("G6_E_RUN_ENDED", "The run has ended, so that changed nothing.");
    switch (command.type) {
      case "pause":
        if (this.#pause) return;
        this.#pausing = new AbortController();
        this.#run.record(null, { kind: "mode_changed", mode: "step", ...person });
        return;
      case "resume": {
        const pause = this.#pause;
        if (!pause) return;
        this.#pausing = null;
        this.#run.record(null, { kind: "mode_changed", mode: "run", ...person });
        this.#approvals.approveSteps(person);
        // For a step whose card is still on its way to the desk.
        pause.abort();
        return;
      }
      case "add_breakpoint":
        this.#breakpoints.add(command.node_id, person);
        return;
      case "remove_breakpoint":
        this.#breakpoints.remove(command.node_id, person);
        return;
      case "note": {
        const { text, node_id = this.#task } = command;
        this.#run.record(node_id, { kind: "note_sent", text, ...person });
        if (node_id === this.#task) for (const each of [this, ...this.#items]) each.#notes.push(text);
        else this.#run.record(node_id, { kind: "note_missed", text });
      }
    }
  }

  /** Gives the task at work a note that was meant for it in an earlier run. */
  carryNote(text: string, person: Person): void {
    this.#notes.push(text);
    this.#run.record(this.#task, { kind: "note_sent", text, carried: true, ...person });
  }

  /** For an agent that is about to read them, or the oldest `count` of them. */
  takeNotes(count = Infinity): string[] {
    const taken = this.#notes.splice(0, count);
    if (this.#parent) for (const text of taken) this.#parent.#read.add(text);
    return taken;
  }

  beginTask(nodeId: string): void {
    this.#task = nodeId;
    // A note to a batch is for every agent that works in it from then on.
    if (this.#parent) this.#notes = [...this.#parent.#notes];
  }

  /** No other agent gets this one's unread notes. The person is told instead. */
  endTask(): void {
    const unread = this.#notes.splice(0).filter((text) => !this.#parent && !this.#read.has(text));
    for (const text of unread) this.#run.record(this.#task, { kind: "note_missed", text });
    this.#read.clear();
    this.#task = null;
  }

  close(): void {
    this.endTask();
    this.#closed = true;
    if (this.#parent) this.#parent.#items.delete(this);
  }

  /** While the run is paused, shows the action first. Returns null to go on, or why it was turned down. */
  async step(node: TaskName, action: NextAction, if_rejected: string, signal?: AbortSignal): Promise<string | null> {
    while (this.#pause) {
      const resumed = this.#pause.signal;
      const scope = `step:${node.node_id}:${digestOf(action)}`;
      const settlement = await this.#approvals.ask({
        node,
        question: { kind: "step", action },
        scope,
        signal: signal ? AbortSignal.any([resumed, signal]) : resumed,
        if_approved: `${action.type === "model" ? "The model is asked once" : "It runs"}, and the run pauses again.`,
        if_rejected,
      });
      // An approval by Resume is spent if the run was paused again before the action could start.
      if (this.#approvals.redeem(settlement, scope) && !(resumed.aborted && this.#pause)) return null;
      const { resolution } = settlement;
      const rejected = resolution.outcome === "answered" && resolution.answer.decision === "reject";
      if (rejected || !resumed.aborted || signal?.aborted) return declined(resolution);
    }
    return null;
  }
}
