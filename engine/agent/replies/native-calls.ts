import { valueFault } from "../../core/json/faults.ts";
import type { ModelFailure, ModelReply } from "../../models/types.ts";

/** Any model's reply, without those arguments of its calls that could not even be recorded. */
export function withSoundCalls(reply: ModelReply | ModelFailure): ModelReply | ModelFailure {
  if (!reply.ok) return reply;
  const tool_calls = reply.tool_calls.map((call) => {
    const fault = valueFault(call.arguments);
    return fault === null ? call : { ...call, arguments: "", fault };
  });
  return { ...reply, tool_calls };
}
