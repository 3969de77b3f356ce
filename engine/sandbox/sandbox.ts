import { randomInt } from "node:crypto";
import { Halt } from "../core/halt.ts";
import { Child, type Done, type Lost } from "./child.ts";
import { type RecordedCall, RecordedCalls, replayOf } from "./recorded-calls.ts";
import { allowedImports, LIMITS, ruleById } from "./rules.ts";
import type { Isolation, SandboxOptions, StepOptions, StepResult, Syntax, Violation } from "./types.ts";

const UNDONE = "Nothing that it assigned was kept; variables from earlier steps remain.";

/** Whether what a step assigned is still there. */
export const leftVariables = ({ ran, error }: StepResult): boolean => ran && !error?.endsWith(UNDONE);

export function violationsOf({ offences }: Done): Violation[] {
  return offences.map((offence) => ({ ...offence, alternative: ruleById(offence.rule).alternative }));
}

function refusalText(violations: Violation[], ran: boolean, syntax: Syntax): string {
  return [
    ran ? "The code was stopped." : "[G6_E_AGENT_SMOLAGENTS_CODE_REFUSED] None of the code ran.",
    ...violations.map(({ line, message, alternative }) => `- line ${line}: ${message}. ${alternative}`),
    ...(violations.some(({ rule }) => rule === "import")
      ? [`Allowed imports: ${allowedImports(syntax).join(", ")}.`]
      : []),
  ].join("\n");
}

/** Why code may not run under this isolation, or null when it may. */
export function isolationRefusal(
  { backend, why }: Isolation,
  { syntax, allowUnconfined }: SandboxOptions,
): Halt | null {
  const allowed = allowUnconfined && syntax !== "extended" && process.env.G6_REQUIRE_ISOLATION !== "1";
  if (backend !== null || allowed) return null;
  const advice =
    syntax === "extended"
      ? "The extended syntax needs confinement. Use the default syntax, or a system that confines code."
      : "To run code all the same, with your account's rights, allow unconfined code in Settings.";
  return new Halt("G6_E_ISOLATION_UNAVAILABLE", `The operating system does not confine code here: ${why}.`, advice);
}

/** One agent's Python: a long-lived child, rebuilt by a quiet replay when a step has cost it its life. */
export class Sandbox {
  readonly seed: number;
  readonly #options: SandboxOptions;
  readonly #history: { code: string; status: Done["status"]; ms: number; calls: RecordedCall[] }[] = [];
  readonly #record = new RecordedCalls();
  #child: Child;
  #busy = false;
  #closed = false;

  static async open(options: SandboxOptions = {}): Promise<Sandbox> {
    if (options.syntax === "full") throw new Halt("G6_E_INPUT_VALIDATION", "Full Python runs only in a workspace.");
    const seed = options.seed ?? randomInt(2 ** 32);
    return new Sandbox(options, seed, await Sandbox.#spawn(options, seed));
  }

  static async #spawn(options: SandboxOptions, seed: number): Promise<Child> {
    const { syntax, variables, tools, signal, onChild } = options;
    const child = await Child.start({ syntax, variables, tools, signal, onChild, seed });
    const refusal = isolationRefusal(child.isolation, options);
    if (!refusal) return child;
    await child.close();
    throw refusal;
  }

  private constructor(options: SandboxOptions, seed: number, child: Child) {
    this.#options = options;
    this.seed = seed;
    this.#child = child;
  }

  async run(code: string, options: StepOptions): Promise<StepResult> {
    if (this.#busy || this.#closed) throw new Error("A sandbox runs one step at a time, and none once it is closed.");
    this.#busy = true;
    try {
      const warning = this.#child.alive ? "" : await this.#rebuild(options.timeoutS);
      const result = await this.#step(code, options);
      return { ...result, stdout: warning + result.stdout };
    } finally {
      this.#busy = false;
    }
  }

  /** Screens and compiles a step while its caller waits for something else. None of it runs before `run`. */
  readAhead(code: string): void {
    if (!this.#busy && code.length <= LIMITS.code_chars) this.#child.readAhead(code);
  }

  close(): Promise<void> {
    this.#closed = true;
    return this.#child.close();
  }

  async #step(code: string, { timeoutS, limitTime, onOutput, onCall }: StepOptions): Promise<StepResult> {
    const { signal, syntax = "default" } = this.#options;
    const { isolation, memoryCapped } = this.#child;
    const result: StepResult = {
      status: "error",
      ran: false,
      stdout: "",
      stdout_cut: false,
      error: `The code is longer than the limit of ${LIMITS.code_chars} characters.`,
      violations: [],
      answer: null,
      ms: 0,
      os_sandbox: isolation.backend !== null,
      isolation,
      limits: { timeout_s: timeoutS, mem_mb: memoryCapped ? LIMITS.mem_mb : null, network: "refused" },
    };
    signal?.throwIfAborted();
    if (code.length > LIMITS.code_chars) return result;

    const began = performance.now();
    const calls: RecordedCall[] = [];
    const reply: Done | Lost = await this.#child.request(code, "run", timeoutS * 1000, {
      limitTime,
      onCall: onCall && this.#record.keeping(calls, onCall),
      onOutput(text) {
        result.stdout += text;
        onOutput?.(text);
      },
    });
    signal?.throwIfAborted();
    result.ms = performance.now() - began;
    if (reply.type === "lost") {
      const why = reply.timedOut ? `took longer than ${timeoutS}s and was killed` : reply.why;
      const cut = result.stdout.length >= LIMITS.stdout_chars;
      return {
        ...result,
        status: reply.timedOut ? "timeout" : "error",
        ran: true,
        stdout: cut ? `${result.stdout}\n[the rest of the output was cut]\n` : result.stdout,
        stdout_cut: cut,
        error: `The step ${why}. ${UNDONE}`,
      };
    }

    const { status, ran, exiting, cut, tail, answer = null } = reply;
    // An answer ends the child too, but the work goes on if a person sends it back.
    if (ran && (!exiting || status === "ok")) this.#history.push({ code, status, ms: result.ms, calls });
    const violations = violationsOf(reply);
    const raised = `${reply.error ?? "The step failed."}${exiting ? ` ${UNDONE}` : ""}`;
    return {
      ...result,
      status,
      ran,
      stdout: result.stdout + (cut > 0 ? `\n[${cut} characters of output were cut]\n` : "") + tail,
      stdout_cut: cut > 0,
      error: status === "ok" ? null : status === "refused" ? refusalText(violations, ran, syntax) : raised,
      violations,
      answer: status === "ok" ? answer : null,
    };
  }

  /** Returns a warning for the model when the earlier steps did not end as they had before. */
  async #rebuild(timeoutS: number): Promise<string> {
    this.#child = await Sandbox.#spawn(this.#options, this.seed);
    for (const [index, { code, status, ms, calls }] of this.#history.entries()) {
      const { onCall, isComplete } = replayOf(calls);
      const reply = await this.#child.request(code, "replay", ms * 2 + timeoutS * 1000, { onCall });
      if (reply.type === "done" && reply.status === status && !reply.exiting && isComplete()) continue;
      await this.#child.close();
      const called = this.#history.splice(index).some((step) => step.calls.length > 0);
      await this.#rebuild(timeoutS);
      const stand = called ? " The tool calls that those steps made stand: do not make them again." : "";
      return `[An earlier step could not be repeated, so its variables and later ones are gone.${stand}]\n`;
    }
    return "";
  }
}
