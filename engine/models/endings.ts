import { z } from "zod";
import type { Explanation } from "./failures.ts";

const FINISHED = /^(stop|end|end_turn|stop_sequence|eos|eos_token|complete|completed)$/i;
const CALLED = /^(tool_calls?|tool_use|function_call)$|malformed_function_call|unexpected_tool_call/i;
const OUT_OF_ROOM = /^(length|max_tokens|max_output_tokens)$/i;
const OUT_OF_CONTEXT = /^(model_context_window_exceeded|model_length)$/i;
const FILTERED = /filter|safety|sensitive|recitation|prohibited|blocklist|spii|guardrail/i;
const REWORD = "Reword the task or its inputs, or choose another model.";

/** What a provider said of how a reply ended. `refusal` is null unless the model declined, and may be empty. */
export interface Stop {
  reason: string;
  refusal: string | null;
}

const text = z.string().catch("");
const ChatChunk = z.object({
  choices: z.array(z.object({ finish_reason: text, delta: z.object({ refusal: text }).nullish() })),
});
const MessageDelta = z.object({
  delta: z.object({ stop_reason: z.string(), stop_details: z.object({ explanation: text }).nullish() }),
});

const ResponseEnd = z.object({ response: z.object({ incomplete_details: z.object({ reason: text }).nullish() }) });
const GeminiChunk = z.object({
  candidates: z.array(z.object({ finishReason: text })).catch([]),
  promptFeedback: z.object({ blockReason: text }).nullish(),
});

function noteResponses(stop: Stop, type: string, event: unknown): void {
  if (type === "response.refusal.delta") stop.refusal = (stop.refusal ?? "") + text.parse(Object(event).delta);
  if (type === "response.refusal.done") stop.refusal = text.parse(Object(event).refusal);
  const status = /^response\.(completed|incomplete|failed)$/.exec(type)?.[1];
  if (status) stop.reason = ResponseEnd.safeParse(event).data?.response.incomplete_details?.reason || status;
}

function noteGemini(stop: Stop, event: unknown): void {
  const { candidates, promptFeedback } = GeminiChunk.safeParse(event).data ?? {};
  const blocked = promptFeedback?.blockReason;
  if (blocked && !blocked.endsWith("UNSPECIFIED")) stop.reason = `prompt filter: ${blocked}`;
  else stop.reason = candidates?.[0]?.finishReason || stop.reason;
}

/** Notes how a reply ends, from a raw event of any wire. The SDK passes a refusal off as text. */
export function noteStop(stop: Stop, event: unknown): void {
  const { choices, type, candidates, promptFeedback } = Object(event);
  if (typeof type === "string") noteResponses(stop, type, event);
  if (candidates || promptFeedback) noteGemini(stop, event);
  const choice = choices ? ChatChunk.safeParse(event).data?.choices[0] : undefined;
  if (choice?.finish_reason) stop.reason = choice.finish_reason;
  if (choice?.delta?.refusal) stop.refusal = (stop.refusal ?? "") + choice.delta.refusal;
  const delta = type === "message_delta" ? MessageDelta.safeParse(event).data?.delta : undefined;
  if (delta) stop.reason = delta.stop_reason;
  if (delta?.stop_reason === "refusal") stop.refusal = delta.stop_details?.explanation ?? "";
}

/** Providers make up their own reasons, and one that is not known here is not taken for a finished reply. */
export function endingOf({ reason, refusal }: Stop): "finished" | "called" | "cut_off" | Explanation {
  if (refusal !== null || reason === "refusal") {
    const why = refusal?.trim().slice(0, 500).toWellFormed();
    return { message: `The model refused${why ? `: ${why}` : " to go on (refusal)."}`, suggested_action: REWORD };
  }
  if (FINISHED.test(reason)) return "finished";
  if (CALLED.test(reason)) return "called";
  if (OUT_OF_ROOM.test(reason)) return "cut_off";
  const named = reason.slice(0, 100).toWellFormed();
  if (OUT_OF_CONTEXT.test(reason)) {
    return {
      message: `The model's context filled up before its reply ended (${named}).`,
      suggested_action: "Shorten the inputs, or choose a model with a longer context.",
      cause: "too_long",
    };
  }
  if (FILTERED.test(reason))
    return { message: `The provider's content filter stopped the reply (${named}).`, suggested_action: REWORD };
  return {
    message: `The provider ended the reply before the model had finished (${named}).`,
    suggested_action: "Check the server, then continue the run.",
  };
}
