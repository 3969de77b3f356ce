import { formatProblem, type Parsed, type Problem } from "./document/problem.ts";

/** Why work did not start or go on, in the words a person reads. */
export interface Refusal {
  code: string;
  message: string;
  suggested_action: string;
}

/** Thrown, or given as an abort reason, to end a leaf and with it the run. */
export class Halt extends Error implements Refusal {
  readonly code: string;
  readonly suggested_action: string;

  constructor(code: string, message: string, suggestedAction = "") {
    super(message);
    this.code = code;
    this.suggested_action = suggestedAction;
  }

  static of({ code, message, suggested_action }: Refusal): Halt {
    return new Halt(code, message, suggested_action);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Any thrown value as a refusal. Errors that carry one of our codes keep it. */
export function refusalOf(error: unknown, fallbackCode = "G6_E_AGENT_FAILED"): Refusal {
  const { code, suggested_action } = Object(error) as Partial<Record<keyof Refusal, unknown>>;
  return {
    code: typeof code === "string" && code.startsWith("G6_E_") ? code : fallbackCode,
    message: messageOf(error),
    suggested_action: typeof suggested_action === "string" ? suggested_action : "",
  };
}

/** A file that a person wrote is at fault. */
export class BadInput extends Halt {
  readonly problems: Problem[];

  constructor(problems: Problem[], suggestedAction = "") {
    super("G6_E_INPUT_VALIDATION", problems.map(formatProblem).join("\n"), suggestedAction);
    this.problems = problems;
  }
}

/** A refusal as it leaves the process, with each fault of a file where a file is at fault. */
export type Failure = Refusal & { problems?: Problem[] };

export function failureOf(error: unknown): Failure {
  return { ...refusalOf(error), ...(error instanceof BadInput && { problems: error.problems }) };
}

export function orThrow<T>(parsed: Parsed<T>): T {
  if (!parsed.ok) throw new BadInput(parsed.problems);
  return parsed.value;
}
