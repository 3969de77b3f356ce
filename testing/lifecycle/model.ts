// What a person who made the moves knows, and may therefore expect. A `mark` is the ledger's head at some moment.
import type { ApprovalRequest } from "../../engine/policy/approvals/requests.ts";
import type { HostName, Way } from "./moves.ts";
import type { OutsideAgent } from "./outside-agents.ts";
import { TASKS } from "./script.ts";
import type { Recorded } from "./stage.ts";

export interface HostModel {
  state: "awake" | "suspended" | "down";
  openedStopped: boolean;
  /** Whether the kill switch was pressed since it opened. */
  sawKill: boolean;
}

export interface Note {
  text: string;
  task: string;
  mark: number;
  heard: boolean;
}

export interface RunModel {
  id: string;
  way: Way;
  host: HostName;
  agent: OutsideAgent | null;
  /** Whether its outside agent is waiting for Holdpoint, or acting. */
  asking: boolean;
  /** Whether it was left in mid-action, and has not been seen at rest since. */
  hurried: boolean;
  /** Whether a crash or a kill struck it while it was hurried. */
  cutShort: boolean;
  /** Whether its host has crashed or closed. */
  orphaned: boolean;
  card: ApprovalRequest | null;
  /** `steps` is how many actions it may still take. `loose`: one of them may have been under way already. */
  pause: { mark: number; steps: number; loose: boolean } | null;
  breakpoint: { mark: number } | null;
  /** `stop` is how many re-armings came before the switch that killed it, and null for the run's own kill. */
  kill: { mark: number; stop: number | null; loose: boolean } | null;
  /** Each for a held call's ticket or for a task at its breakpoint. */
  yeses: { to: string; mark: number }[];
  notes: Note[];
  earlier: RunModel | null;
  continued: boolean;
  events: Recorded[];
}

export interface Model {
  hosts: Record<HostName, HostModel>;
  runs: RunModel[];
  stopped: boolean;
  rearmings: number;
  /** The `stop` of the latest press of the kill switch. */
  lastStop: number | null;
  tickets: Map<string, { run: RunModel; held: boolean }>;
  /** The actions that the world has seen. */
  done: Set<string>;
}

export function newModel(): Model {
  const down = (): HostModel => ({ state: "down", openedStopped: false, sawKill: false });
  const hosts = { app: down(), cli: down() };
  return { hosts, runs: [], stopped: false, rearmings: 0, lastStop: null, tickets: new Map(), done: new Set() };
}

export function newRun(way: Way, host: HostName, earlier: RunModel | null): RunModel {
  return {
    id: "",
    way,
    host,
    agent: null,
    asking: false,
    hurried: false,
    cutShort: false,
    orphaned: false,
    card: null,
    pause: earlier?.pause ? { mark: 0, steps: 0, loose: false } : null,
    breakpoint: earlier?.breakpoint ? { mark: 0 } : null,
    kill: null,
    yeses: [],
    notes: [],
    earlier,
    continued: false,
    events: [],
  };
}

export function eventsOf<Kind extends Recorded["kind"]>(run: RunModel, kind: Kind): (Recorded & { kind: Kind })[] {
  return run.events.filter((event): event is Recorded & { kind: Kind } => event.kind === kind);
}

export const endOf = (run: RunModel): (Recorded & { kind: "run_finished" }) | undefined =>
  eventsOf(run, "run_finished").at(-1);

export const draftsOf = (run: RunModel): (Recorded & { kind: "node_finished" })[] =>
  eventsOf(run, "node_finished").filter(({ status }) => status === "draft");

export const isSession = ({ way }: RunModel): boolean => way === "hook" || way === "proxy";

/** The task at work, or the next one. */
export const taskOf = (run: RunModel): string => (isSession(run) ? "root" : (TASKS[draftsOf(run).length] ?? ""));

/** It and the runs that it continues. */
export const lineOf = (run: RunModel): RunModel[] => [run, ...(run.earlier ? lineOf(run.earlier) : [])];
