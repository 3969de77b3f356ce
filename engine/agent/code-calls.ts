import { z } from "zod";
import { textFault, valueFault } from "../core/json/faults.ts";
import { plural } from "../core/plural.ts";
import type { ToolStatus } from "../policy/events.ts";
import type { Admission } from "../policy/gate/admit.ts";
import type { CallResult } from "../policy/gate/call-request.ts";
import { LIMITS } from "../sandbox/rules.ts";
import type { CodeCall, CodeReply, StepResult } from "../sandbox/types.ts";
import type { ToolOutput } from "../tools/types.ts";
import type { Gate, LoopContext } from "./gate.ts";
import { bind, type Signature } from "./signatures.ts";
import { performCall } from "./tool-call.ts";

/** A refusal costs nothing under any ceiling, so a loop that catches it could fill the ledger. */
const MOST_REFUSED = 100;
const TOLD = { calls: 30, chars: 200 };

const Arguments = z.tuple([z.array(z.unknown()), z.record(z.string(), z.unknown())]);
type Raised = Extract<CodeReply, { raises: string }>;

const RAISES: Record<Exclude<ToolStatus, "ok">, Raised["raises"]> = {
  refused: "ToolRefused",
  rejected: "ToolRefused",
  cancelled: "ToolRefused",
  failed: "ToolFailed",
  unknown: "ToolOutcomeUnknown",
};

const raise = (raises: Raised["raises"], code: string, message: string): Raised => ({ raises, code, message });
const brief = (text: string): string => text.slice(0, TOLD.chars).toWellFormed();

function replyWith({ text, json }: ToolOutput): CodeReply {
  const whole = json ? json() : text;
  if (whole !== null && whole.length <= LIMITS.result_chars) return json ? { json: whole } : { text };
  const why = whole === null ? "cannot be given exactly" : `is longer than ${LIMITS.result_chars} characters`;
  return raise("ToolError", "G6_E_AGENT_TOOL_FAILED", `The call was made, and its result ${why}.`);
}

/** A call's positional and named arguments, or why they are refused. Null if they cannot be read at all. */
export function readArguments(call: CodeCall): z.infer<typeof Arguments> | string | null {
  try {
    const early = textFault(call.arguments);
    const given: unknown = early ? [[], {}] : JSON.parse(call.arguments);
    const parsed = Arguments.parse(given);
    const fault = early ?? valueFault(given);
    return fault ? `[G6_E_INPUT_VALIDATION] refused: ${fault}` : parsed;
  } catch {
    return null;
  }
}

/** What a tool's function returns or raises, for a call that ended so. */
export function replyTo({ status, code, told }: CallResult, output: ToolOutput = { text: told }): CodeReply {
  return status === "ok" ? replyWith(output) : raise(RAISES[status], code, told);
}

/** The calls that an agent's code makes. Each takes the gate, as a tool-calling agent's does. */
export class CodeCalls {
  readonly signatures: readonly Signature[];
  #count = 0;
  #step: { context: LoopContext; number: number; made: string[]; edits: string[]; refused: number } | null = null;

  constructor(signatures: readonly Signature[]) {
    this.signatures = signatures;
  }

  get names(): string[] {
    return this.signatures.map(({ name }) => name);
  }

  nextId(): string {
    return String(++this.#count);
  }

  beginStep(context: LoopContext, number: number): void {
    this.#step = { context, number, made: [], edits: [], refused: 0 };
  }

  /** Throws when the task may not go on. */
  async make(call: CodeCall): Promise<CodeReply | { end: string }> {
    const step = this.#step;
    const signature = this.signatures.find(({ name }) => name === call.name);
    if (!step || !signature) return { end: "called a function that is no tool" };
    if (step.refused >= MOST_REFUSED) return { end: `had ${MOST_REFUSED} calls refused, and was killed` };
    const given = readArguments(call);
    if (!given) return { end: "sent a call that could not be read" };
    if (typeof given === "string") return raise("ToolRefused", "G6_E_INPUT_VALIDATION", given);
    const args = bind(signature, ...given);
    if (typeof args === "string") return raise("TypeError", "G6_E_INPUT_VALIDATION", args);

    const { context } = step;
    const { replay } = context.gate;
    // A step that is run again and strays could make a completed call once more, with other arguments.
    if (replay.strays(signature.tool.name, args))
      return { end: "made another call than it had before its run was parked" };
    const opened: Admission[] = [];
    const gate: Gate = {
      ...context.gate,
      openCall(...given) {
        const admission = context.gate.openCall(...given);
        opened.push(admission);
        return admission;
      },
      toolContext: (running) => context.gate.toolContext({ ...running, room: LIMITS.result_chars }),
    };
    const requested = { call_id: this.nextId(), tool: signature.tool.name, arguments: args };
    const { status, code, told, output, reply, edited } = await performCall(
      { ...context, gate, replyWith: context.agent.syntax === "full" ? undefined : replyWith },
      step.number,
      requested,
      signature.tool,
    );
    const sent = (opened[0]?.call ?? edited)?.arguments ?? args;
    const shown = `${call.name}(${brief(JSON.stringify(sent))})`;
    if (sent !== args) step.edits.push(`[A person changed a call's arguments, to ${shown}.]`);
    if (status !== "ok" && RAISES[status] === "ToolRefused") step.refused += 1;
    else
      step.made.push(`- ${shown}: ${status === "ok" ? brief(JSON.stringify(brief(output?.text ?? ""))) : brief(told)}`);
    if (reply === null) return { end: "needs a result from before its run was parked, which was too long to keep" };
    return reply ?? replyTo({ status, code, told }, output);
  }

  /** What the model must know of the step's calls. After a failure it tends to send the whole step again. */
  words({ status }: StepResult): string[] {
    const { made = [], edits = [] } = this.#step ?? {};
    if (status === "ok" || made.length === 0) return edits.slice(0, TOLD.calls);
    const earlier = made.length > TOLD.calls ? [`- ${made.length - TOLD.calls} earlier ones, then:`] : [];
    const head = `This step had made ${plural(made.length, "tool call")}. What was done stays done, so do not repeat it:`;
    return [...edits.slice(0, TOLD.calls), head, ...earlier, ...made.slice(-TOLD.calls)];
  }
}
