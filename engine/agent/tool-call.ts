import { messageOf, refusalOf } from "../core/halt.ts";
import { untilAborted } from "../core/until-aborted.ts";
import type { ToolCall } from "../policy/approvals/requests.ts";
import type { ToolStatus } from "../policy/events.ts";
import type { CallResult, Keeper } from "../policy/gate/call-request.ts";
import type { CodeReply } from "../sandbox/types.ts";
import { OutcomeUnknown, type Tool, ToolError, type ToolOutput } from "../tools/types.ts";
import type { Gate } from "./gate.ts";
import { shortened } from "./prompts.ts";

export interface RequestedCall {
  call_id: string;
  tool: string;
  arguments: unknown;
}

export interface CallContext {
  gate: Pick<Gate, "keepChanges" | "openCall" | "toolContext" | "replay">;
  signal: AbortSignal;
  /** For a call from code that may have to be replayed: what its function returns. */
  replyWith?(output: ToolOutput): CodeReply;
}

/** Of one result that code was given. A step that got a longer one cannot be replayed in a later run. */
const MOST_RECORDED_CHARS = 1_000_000;

type Performed = CallResult & { output?: ToolOutput; error?: unknown; edited?: ToolCall };

/** The record need not hold a reply that is just what the model is told. */
function toRecord(reply: CodeReply | undefined, told: string): Pick<CallResult, "reply"> {
  if (!reply || ("text" in reply && reply.text === told)) return {};
  return { reply: Object.values(reply).every(({ length }) => length <= MOST_RECORDED_CHARS) ? reply : null };
}

function isObject(value: unknown): value is ToolCall["arguments"] {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

const argumentsOf = ({ arguments: args }: RequestedCall): ToolCall["arguments"] => (isObject(args) ? args : {});

/** A kill ends the wait with no fault, and the gate then records the call as cancelled. */
async function faultOf(tool: Tool, args: ToolCall["arguments"], signal: AbortSignal): Promise<string | null> {
  if (!tool.validateAsync) return tool.validate(args);
  return untilAborted(tool.validateAsync(args), signal).catch((error) => (signal.aborted ? null : messageOf(error)));
}

/** Takes one call from the model to exactly one recorded result. It throws only after recording that result. */
export async function performCall(
  context: CallContext,
  step: number,
  requested: RequestedCall,
  tool: Tool | undefined,
): Promise<Performed> {
  const { result, edited } = context.gate.replay.take(requested.tool, argumentsOf(requested));
  if (result) return { ...result, edited, output: { text: result.told, pictures: result.pictures, step: result.step } };
  return context.gate.keepChanges(requested.tool, (keeper) => perform(context, step, requested, tool, keeper, edited));
}

async function perform(
  { gate, signal, replyWith }: CallContext,
  step: number,
  requested: RequestedCall,
  tool: Tool | undefined,
  keeper: Keeper | undefined,
  edited: ToolCall | undefined,
): Promise<Performed> {
  const call = { ...requested, arguments: argumentsOf(requested) };
  const admission = gate.openCall(call, step, keeper);
  if (edited) admission.call = { ...call, arguments: edited.arguments };
  const tell = (status: ToolStatus, code: string, reason: string, shown?: ToolError): CallResult =>
    admission.finish({
      status,
      code,
      told: shortened(`[${code}] ${status}: ${reason}`, "tool"),
      pictures: shown?.pictures,
      step: shown?.step,
    });

  const fault = isObject(requested.arguments)
    ? tool && (await faultOf(tool, admission.call.arguments, signal))
    : "The arguments must be a JSON object.";
  if (fault) return tell("refused", "G6_E_INPUT_VALIDATION", fault);
  const admitted = await admission.proceed();
  if (admitted.verdict === "refused") return admitted;
  if (!tool) throw new Error("The gate let an undeclared tool through.");
  if (signal.aborted) {
    tell("cancelled", refusalOf(signal.reason).code, messageOf(signal.reason));
    throw signal.reason;
  }

  let returned = false;
  try {
    const running = tool.run(admission.call.arguments, gate.toolContext({ ...admitted, item: admission.item, step }));
    const output = await untilAborted(running, signal);
    returned = true;
    const { text, ...figures } = output;
    const told = shortened(text || "(no output)", "tool");
    const given = toRecord(replyWith?.(output), admission.call === call ? told : "");
    return {
      ...admission.finish({ ...figures, ...given, status: "ok", code: "G6_E_AGENT_TOOL_ALLOWED", told }),
      output,
    };
  } catch (error) {
    const shown = error instanceof ToolError ? error : undefined;
    if (!returned && !signal.aborted && !(error instanceof OutcomeUnknown))
      return { ...tell("failed", refusalOf(error, "G6_E_AGENT_TOOL_FAILED").code, messageOf(error), shown), error };
    const result = tell(
      "unknown",
      "G6_E_OUTCOME_UNKNOWN",
      `The call may or may not have happened. ${messageOf(error)}`,
      shown,
    );
    signal.throwIfAborted();
    return result;
  }
}
