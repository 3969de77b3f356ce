import type { Model, ModelPicture } from "../models/types.ts";
import type { ToolCall } from "../policy/approvals/requests.ts";
import type { Admission } from "../policy/gate/admit.ts";
import type { Keeper, Passed } from "../policy/gate/call-request.ts";
import type { LimitTime } from "../sandbox/types.ts";
import type { ToolContext } from "../tools/types.ts";
import type { EventSink } from "./events.ts";
import type { Replay } from "./replay.ts";
import type { AgentSpec } from "./spec.ts";

/** A call that the gate has let through. */
export type RunningCall = Passed & { item: number; step: number } & Pick<ToolContext, "room">;

/** Every action passes here first. A method that throws ends the leaf; one that waits may wait for a person. */
export interface Gate {
  /** What the task did in earlier runs, which is not done or admitted again. */
  replay: Replay;
  /** Holds while the run is paused, and returns the notes that a person left for this turn. */
  beginTurn(step: number): Promise<readonly string[]>;
  /** Reserves the call, and returns how long the reply may be. Null: a pause or a note came first, so begin the turn again. */
  admitModelCall(item: number, inputTokens: number, maxOutputTokens: number): Promise<number | null>;
  /** The turn is going out. Only now do its notes count as read, since a stop can come while it is recorded. */
  turnSent(): void;
  /** Holds a failed call's next attempt while the run is paused. */
  admitRetry(step: number): Promise<void>;
  admitCode(code: string): Promise<{ verdict: "run" } | { verdict: "refused"; told: string }>;
  /** Times a step that calls tools, by working time. */
  limitTime: LimitTime;
  /** Records what a call of this tool changes in the workspace, while `perform` takes it to its end. */
  keepChanges<T>(tool: string, perform: (keeper?: Keeper) => Promise<T>): Promise<T>;
  /** Puts a call on record. Its arguments must be valid for its tool before it proceeds. */
  openCall(call: ToolCall, step: number, keeper?: Keeper): Admission;
  /** Hands an answer in. Null ends the task; a text is why a person has sent the work back. */
  handIn(answer: string): Promise<string | null>;
  toolContext(call: RunningCall): ToolContext;
}

/** All that a loop is given. It returns the answer, or throws why there is none. */
export interface LoopContext {
  agent: AgentSpec;
  task: string;
  /** The day on which the run began, as the model is told it. */
  date: string;
  /** Text by name: variables for a code agent, part of the prompt for a tool-calling one. */
  inputs: Record<string, string>;
  /** The inputs that are pictures, in order. */
  pictures?: ModelPicture[];
  model: Model;
  gate: Gate;
  sink: EventSink;
  signal: AbortSignal;
}
