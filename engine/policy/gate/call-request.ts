import type { CodeReply, Isolation, StepResult } from "../../sandbox/types.ts";
import type { Provenance } from "../approvals/addresses.ts";
import type { Breakpoints } from "../approvals/breakpoints.ts";
import type { ToolCall } from "../approvals/requests.ts";
import type { RunApprovals } from "../approvals/run-approvals.ts";
import type { Steering } from "../approvals/steering.ts";
import type { LeafControls } from "../budget/controls.ts";
import type { CallEvent, Picture, ToolStatus } from "../events.ts";
import type { RunHandle, TaskName } from "../run-handle.ts";
import type { Effect } from "./effects.ts";
import type { CallFacts, CallSite, ToolProfile } from "./facts.ts";
import type { CallStore } from "./history.ts";
import type { RuleSet } from "./rules.ts";

/** The task in which calls are made. */
export interface GateContext {
  run: RunHandle & { approvals: RunApprovals; steering: Steering; breakpoints: Breakpoints };
  task: TaskName;
  controls: LeafControls;
  store: CallStore;
  /** The runs that this one continues. */
  continues: readonly string[];
  /** The rules as they stand now, as the same object while they are unchanged. Throws if they cannot be read. */
  rules(): RuleSet;
  /** For an item that is done again: the result that this call had when the item made it before, if it did. */
  doneBefore?(tool: string, isSame: (earlier: ToolCall["arguments"]) => boolean): string | undefined;
  provenanceOf(call: ToolCall, effect: Effect | null): Promise<Provenance | undefined>;
  record(event: CallEvent, item: number): void;
}

/** Keeps what one call may change, so that it can be undone. */
export interface Keeper {
  /** Makes what is there now durable. The last look before the call starts is the one that counts. */
  look(facts: CallFacts): Promise<Pick<CallFacts, "undoable" | "not_undoable">>;
  /** Lets other runs know that this one writes here. False if it was to be `alone`, and another got in first. */
  claim(alone: boolean): Promise<boolean>;
  /** Records what was there, in the commit that records the call's start. */
  start(call: ToolCall, item: number): void;
}

/** One call, as its way in hands it over. */
export interface CallRequest {
  call: ToolCall;
  /** Null when the agent does not declare the tool. */
  tool: ToolProfile | null;
  site: CallSite;
  keeper?: Keeper;
  /** The model turn that asked for it. */
  step?: number;
  /** Set for the command of a check, which the agent's limits do not bind and no model reads. */
  check?: true;
  /** An action for the controls, besides those of the tool's effect. */
  action?: string;
  conversation?: string;
  /** Aborts when the caller gives the call up. */
  signal?: AbortSignal;
  /** Set when no more calls may wait: the refusal for one that would have to. */
  crowded?: { code: string; reason: string };
  /** What a card says of a no at a pause, or at a breakpoint, where that is not the usual. */
  ifRejected?: { step?: string; breakpoint?: string };
  /** Set when nobody can be asked here, and the agent has a prompt of its own for a held call. */
  handOver?: boolean;
}

export interface CallResult {
  status: ToolStatus;
  code: string;
  /** What the agent reads. */
  told: string;
  bytes_written?: number;
  exit_status?: number;
  /** What confined the command. */
  isolation?: Isolation;
  pictures?: Picture[];
  step?: StepResult;
  reply?: CodeReply | null;
}

/** `at_pause`: a person turned it down as the next step of a paused run. */
export type Refused = CallResult & { verdict: "refused"; reason: string; at_pause?: true };
export interface Passed {
  verdict: "run";
  by: "default" | "rule" | "grant" | "person";
  /** It is a shell line that only reads, whoever let it pass. */
  only_reads?: boolean;
  /** The secrets, and the files that others run unasked, that it names. Only a person lets such a call pass. */
  lifted: string[];
  /** Why it is held, for a call that was handed over. It may run only if the agent's own prompt gets a yes. */
  if_confirmed?: string;
}
export type Admitted = Passed | Refused;
