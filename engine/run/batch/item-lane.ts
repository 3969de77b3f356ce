import { setMaxListeners } from "node:events";
import type { Halt } from "../../core/halt.ts";
import type { EventBody, RunEvent } from "../../ledger/events.ts";
import type { Breakpoints } from "../../policy/approvals/breakpoints.ts";
import type { ToolCall } from "../../policy/approvals/requests.ts";
import type { RunApprovals } from "../../policy/approvals/run-approvals.ts";
import type { Steering } from "../../policy/approvals/steering.ts";
import { ItemMeter } from "../../policy/budget/item-meter.ts";
import { WorkingClock } from "../../policy/budget/working-clock.ts";
import type { SideBySide } from "../changes/side-by-side.ts";
import type { Lane } from "../lane.ts";
import type { LiveRun } from "../live-run.ts";
import type { Task } from "../task.ts";
import type { Places } from "./places.ts";

const TROUBLE = {
  failed: "failed",
  refused: "was refused",
  rejected: "was rejected",
  cancelled: "was not made",
  unknown: "is of unknown outcome",
};

/** What the items of one batch share. */
export interface Shared {
  run: LiveRun;
  /** The batch as a whole. */
  task: Task;
  places: Places;
  snapshots: SideBySide;
  itemsLeft(): number;
}

/** One item's part of a run: its own clock, notes and ending, under the run's record, pause, ceilings and kill. */
export class ItemLane implements Lane {
  readonly id: Lane["id"];
  readonly start: Lane["start"];
  readonly policy: Lane["policy"];
  readonly allowed: Lane["allowed"];
  readonly began: Lane["began"];
  readonly settings: Lane["settings"];
  readonly ledger: Lane["ledger"];
  readonly dataFolder: Lane["dataFolder"];
  readonly continues: Lane["continues"];
  readonly rules: Lane["rules"];
  readonly children: Lane["children"];
  readonly raises: Lane["raises"];
  readonly item: NonNullable<Lane["item"]>;
  readonly clock = new WorkingClock();
  readonly meter: ItemMeter;
  readonly approvals: RunApprovals;
  readonly breakpoints: Breakpoints;
  readonly steering: Steering;
  task: Task | null = null;
  /** The calls that it completed in earlier runs, with their results. */
  completed: { call: ToolCall; told: string }[] = [];
  /** The first outward call that did not go well, in words. It fails the item, whatever the model says. */
  trouble: string | null = null;
  /** Whether it was parked at a request of its own. Others are only cut short when their run is parked. */
  parked = false;
  readonly #shared: Shared;
  readonly #run: LiveRun;
  readonly #abort = new AbortController();
  readonly signal: AbortSignal = this.#abort.signal;
  readonly #calls = new Map<number, { tool: string; outward: boolean }>();
  readonly #follow = (): void => this.#abort.abort(this.#run.signal.reason);
  #asking = 0;

  constructor(shared: Shared, item: NonNullable<Lane["item"]>) {
    const { run, task } = shared;
    this.#shared = shared;
    this.#run = run;
    this.item = item;
    this.id = run.id;
    this.start = run.start;
    this.policy = run.policy;
    this.allowed = run.allowed;
    this.began = run.began;
    this.settings = run.settings;
    this.ledger = run.ledger;
    this.dataFolder = run.dataFolder;
    this.continues = run.continues;
    this.rules = run.rules;
    this.children = run.children;
    this.raises = run.raises;
    this.meter = new ItemMeter(run.meter, { node_id: task.leaf.node_id, controls: task.controls });
    this.approvals = run.approvals.forItem(this);
    this.breakpoints = run.breakpoints.forItem(this, this.approvals, shared.itemsLeft);
    this.steering = run.steering.forItem(this, this.approvals, this.breakpoints);
    setMaxListeners(0, this.signal);
    if (run.signal.aborted) this.#follow();
    run.signal.addEventListener("abort", this.#follow);
  }

  get snapshots(): SideBySide {
    return this.#shared.snapshots;
  }

  newItem(): number {
    return this.#run.newItem();
  }

  record(nodeId: string | null, body: EventBody, item: number | null = null): void {
    if (item !== null) this.#watchCalls(body, item);
    this.parked ||= body.kind === "request_closed" && body.resolution.outcome === "parked";
    const own: EventBody =
      body.kind === "node_started"
        ? { ...body, kind: "item_task_started" }
        : body.kind === "node_finished"
          ? { ...body, kind: "item_task_finished" }
          : body;
    this.#run.record(nodeId, own, item, this.item.batch_item);
  }

  /** For a task that goes on from these events: what went wrong before it was parked still fails the item. */
  recall(events: readonly RunEvent[]): void {
    for (const event of events) {
      // Parking itself cancels the call that waits, and cuts short the step that made it.
      const call = this.#calls.get(event.item ?? 0);
      const byParking =
        event.kind === "tool_finished" &&
        (event.status === "cancelled" || (event.status === "unknown" && call?.tool === "python"));
      if (!byParking) this.#watchCalls(event, event.item ?? 0);
    }
    this.#calls.clear();
  }

  written(): Promise<void> {
    return this.#run.written();
  }

  async flush(): Promise<void> {
    await this.#run.flush();
    this.signal.throwIfAborted();
  }

  async readStop(): Promise<void> {
    await this.#run.readStop();
    this.signal.throwIfAborted();
  }

  async showFigures(): Promise<void> {
    await this.task?.controls.readIfStale();
  }

  stream(item: number, text: string): void {
    this.#run.stream(item, text);
  }

  /** Ends this item alone. */
  halt(why: Halt): void {
    this.#abort.abort(why);
  }

  whileAsking<T>(wait: () => Promise<T>, keepsPlace: boolean): Promise<T> {
    const { places } = this.#shared;
    return this.clock.excluding(async () => {
      if (keepsPlace) return wait();
      if (this.#asking++ === 0) places.give();
      try {
        return await wait();
      } finally {
        if (--this.#asking === 0) await places.take("returning");
      }
    });
  }

  /** Each earlier call stands in for one new one. */
  doneBefore(tool: string, isSame: (earlier: ToolCall["arguments"]) => boolean): string | undefined {
    const index = this.completed.findIndex(({ call }) => call.tool === tool && isSame(call.arguments));
    return index < 0 ? undefined : this.completed.splice(index, 1)[0]?.told;
  }

  close(): void {
    this.#run.signal.removeEventListener("abort", this.#follow);
    this.steering.close();
    this.clock.stop();
  }

  #watchCalls(event: EventBody, item: number): void {
    if (event.kind === "tool_called" && !event.check) {
      // A call with faulty arguments never reaches a decision.
      const { effect = "none" } = this.task?.leaf.agent.tools.find(({ name }) => name === event.call.tool) ?? {};
      this.#calls.set(item, { tool: event.call.tool, outward: effect !== "none" && effect !== "read" });
    }
    const call = this.#calls.get(item);
    if (call && event.kind === "tool_decided") call.outward = event.decision.outward;
    if (!call || event.kind !== "tool_finished") return;
    this.#calls.delete(item);
    if (!call.outward || event.status === "ok") return;
    const said = event.told
      .replace(/^\[G6_E_\w+\] \w+: /, "")
      .slice(0, 500)
      .toWellFormed();
    this.trouble ??= `The call of ${call.tool} ${TROUBLE[event.status]}: ${said}`;
  }
}
