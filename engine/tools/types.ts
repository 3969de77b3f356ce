import type { Picture } from "../policy/events.ts";
import type { Effect } from "../policy/gate/effects.ts";
import type { Isolation, StepResult } from "../sandbox/types.ts";

export type ToolArguments = Record<string, unknown>;

export interface ToolContext {
  /** The workspace's real, absolute path. */
  workspace: string | null;
  signal: AbortSignal;
  /** True when a person, their grant or their rule let this call run. Without that, `write_file` may only create a file. */
  approved: boolean;
  /** The real path for `path`. Throws if, at this moment, it leaves the workspace or enters the data folder. */
  resolve(path: string): string;
  /** Runs a line of bash under the task's confinement. Absent outside a call that the gate has let through. */
  runCommand?(command: string, timeoutS?: number): Promise<ToolOutput>;
  /** The same, for a step of full Python. */
  runPython?(code: string): Promise<ToolOutput>;
  /** Set when code takes the result, and not a model: how many characters it may have. */
  room?: number;
}

export interface ToolOutput {
  text: string;
  bytes_written?: number;
  exit_status?: number;
  /** What confined the command. */
  isolation?: Isolation;
  /** How a step of full Python ended. */
  step?: StepResult;
  /** Its structured content, for code. Null if that cannot be given exactly. */
  json?(): string | null;
  pictures?: Picture[];
}

/** A failure that comes with pictures, such as a browser's view of the page that it failed on. */
export class ToolError extends Error {
  pictures?: Picture[];
  step?: StepResult;
}

/** Thrown by a tool that cannot tell whether its effect happened, as after a time-out or a lost connection. */
export class OutcomeUnknown extends ToolError {}

export interface Tool {
  /** As a plan declares it: `write_file`, or `server.tool`. */
  name: string;
  description: string;
  /** JSON Schema of the arguments. */
  parameters: Record<string, unknown>;
  /** Fixed in code or set in settings. Null is unclassified, and every such call is held. */
  effect: Effect | null;
  online: boolean;
  /** `unnamed`: it has no argument for a path. `elsewhere`: its paths are not on this machine. */
  pathless?: "unnamed" | "elsewhere";
  /** It reaches all that lies below its paths. */
  deep?: true;
  /** The operating system keeps it to the workspace. */
  confined?: true;
  /** It is a step of full Python. */
  step?: true;
  /** What an MCP server says of its own tool. Shown to the person, never trusted. */
  claims?: Record<string, unknown>;
  /** Why these arguments do not fit `parameters`, or null when they do. */
  validate(args: ToolArguments): string | null;
  /** For a check that can be slow. A model's call takes this in place of `validate`, and a kill does not wait for it. */
  validateAsync?(args: ToolArguments): Promise<string | null>;
  /** The paths that a call with these valid arguments touches, as they will be passed to `resolve`. */
  paths(args: ToolArguments): string[];
  /** For a write: the bytes it would add to the disk, known before it runs. */
  bytesToWrite?(args: ToolArguments): number;
  /** For a write: a unified diff against what is there now. */
  preview?(args: ToolArguments, context: ToolContext): Promise<string>;
  /** Throws on failure; the model reads the error's message. */
  run(args: ToolArguments, context: ToolContext): Promise<ToolOutput>;
}
