export type Syntax = "default" | "extended" | "full";

/** One offence against the screen. Lines and columns count from 1, in UTF-16 units, as editors do. */
export interface Violation {
  rule: string;
  line: number;
  column: number;
  end_line: number;
  end_column: number;
  message: string;
  /** A permitted way to do the same thing. */
  alternative: string;
}

/** What confined a child. `backend` is null when nothing did; `why` explains either case. */
export interface Isolation {
  backend: string | null;
  why: string;
}

export interface StepLimits {
  timeout_s: number;
  /** Null where the system offers no cap. */
  mem_mb: number | null;
  /** `gated`: each new host is a call of `network`. */
  network: "refused" | "gated";
}

export interface StepResult {
  status: "ok" | "refused" | "error" | "timeout";
  /** False when none of the code was executed, as when the screen refused it. */
  ran: boolean;
  stdout: string;
  stdout_cut: boolean;
  /** Written for the model and the person alike. Null only when the status is `ok`. */
  error: string | null;
  violations: Violation[];
  /** What `final_answer` was given: a string as it is, a date or the like as its text, and the rest as exact JSON. */
  answer: string | null;
  ms: number;
  os_sandbox: boolean;
  isolation: Isolation;
  limits: StepLimits;
}

export interface ChildExit {
  pid: number;
  /** The signal or exit status that the operating system reported. */
  ended_by: string;
}

/** How long a killed process is given to be seen to exit. */
export const EXIT_WAIT_MS = 2000;

/** A process that descends from a child of ours, and outlived it. */
export interface Stray {
  pid: number;
  name: string;
  /** By `performance.now()`. Null if it was not seen to go. */
  gone_at: number | null;
}

/** A process that the kill switch must be able to end and see exit. */
export interface TrackedChild {
  pid: number;
  /** Synchronous, so that it also works while the host is exiting. */
  kill(): void;
  exited: Promise<ChildExit>;
  /** What it left running, once that has been killed too. Absent where we do not look. */
  strays?: Promise<Stray[]>;
}

export interface SandboxOptions {
  syntax?: Syntax;
  /** Text that the first step finds under these names. */
  variables?: Record<string, string>;
  /** The names of the functions whose calls go to a step's `onCall`. */
  tools?: readonly string[];
  /** Seeds `random`; a 32-bit number is drawn when absent. */
  seed?: number;
  /** Lets default-syntax code run where the operating system confines nothing. */
  allowUnconfined?: boolean;
  /** Aborting kills the child at once, and `run` rejects with the signal's reason. */
  signal?: AbortSignal;
  /** Called for every child, including one that replaces a killed child. */
  onChild?: (child: TrackedChild) => void;
}

/** A call of a tool's function. `arguments` is unchecked JSON: a list of the positional ones, then the named ones. */
export interface CodeCall {
  name: string;
  arguments: string;
}

/** What the function returns, or raises. */
export type CodeReply =
  | { text: string }
  | { json: string }
  | {
      raises: "ToolError" | "ToolRefused" | "ToolFailed" | "ToolOutcomeUnknown" | "TypeError";
      message: string;
      code: string;
    };

/** Calls back after this many seconds. Returns the way to cancel. */
export type LimitTime = (seconds: number, onReached: () => void) => () => void;

export interface StepOptions {
  timeoutS: number;
  /** The step's clock, if it is not the wall's. */
  limitTime?: LimitTime;
  /** A step never ends before its call does. `end` kills the step, and completes "the step…". */
  onCall?: (call: CodeCall) => Promise<CodeReply | { end: string }>;
  onOutput?: (text: string) => void;
}
