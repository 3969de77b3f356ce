import { messageOf, refusalOf } from "../core/halt.ts";
import { untilAborted } from "../core/until-aborted.ts";
import type { ToolCall } from "../policy/approvals/requests.ts";
import type { ToolStatus } from "../policy/events.ts";
import { OutcomeUnknown, type Tool } from "../tools/types.ts";
import type { LoopContext } from "./gate.ts";
import { shortened } from "./prompts.ts";

export interface CallResult {
  status: ToolStatus;
  code: string;
  told: string;
  bytes_written?: number;
}

export interface RequestedCall {
  call_id: string;
  tool: string;
  arguments: unknown;
}

function isObject(value: unknown): value is ToolCall["arguments"] {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Takes one call from the model to exactly one recorded result. It throws only after recording that result. */
export async function performCall(
  { gate, sink, signal }: LoopContext,
  step: number,
  requested: RequestedCall,
  tool: Tool | undefined,
): Promise<CallResult> {
  const item = sink.newItem();
  const call = { ...requested, arguments: isObject(requested.arguments) ? requested.arguments : {} };
  let began: number | null = null;
  let preface = "";
  const finish = (result: CallResult): CallResult => {
    const { status, code, bytes_written = 0 } = result;
    const told = preface + shortened(result.told, "tool");
    const ms = began === null ? 0 : performance.now() - began;
    sink.record({ kind: "tool_finished", status, code, told, bytes_written, ms }, item);
    return { status, code, told };
  };
  const tell = (status: ToolStatus, code: string, reason: string): CallResult =>
    finish({ status, code, told: `[${code}] ${status}: ${reason}` });

  sink.record({ kind: "tool_called", step, call }, item);
  try {
    const fault = isObject(requested.arguments)
      ? tool?.validate(call.arguments)
      : "The arguments must be a JSON object.";
    if (fault) return tell("refused", "G6_E_INPUT_VALIDATION", fault);
    const admission = await gate.admitTool(call, item);
    if (!admission.run) return finish(admission);

    const { digest, outward, grant_id } = admission;
    if (admission.call !== call) {
      preface = `A person changed the arguments to ${JSON.stringify(admission.call.arguments)} before the call ran.\n`;
    }
    await sink.commit({ kind: "tool_started", call: admission.call, digest, outward, grant_id }, item);
    signal.throwIfAborted();
    began = performance.now();
    const { text, bytes_written } = await untilAborted(
      admission.tool.run(admission.call.arguments, admission.context),
      signal,
    );
    return finish({ status: "ok", code: "G6_E_AGENT_TOOL_ALLOWED", told: text || "(no output)", bytes_written });
  } catch (error) {
    if (began === null) {
      tell("cancelled", refusalOf(error).code, messageOf(error));
      throw error;
    }
    if (!signal.aborted && !(error instanceof OutcomeUnknown)) {
      return tell("failed", refusalOf(error, "G6_E_AGENT_TOOL_FAILED").code, messageOf(error));
    }
    const result = tell(
      "unknown",
      "G6_E_OUTCOME_UNKNOWN",
      `The call may or may not have happened. ${messageOf(error)}`,
    );
    signal.throwIfAborted();
    return result;
  }
}
