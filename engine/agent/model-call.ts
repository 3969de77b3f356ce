import { Halt, refusalOf } from "../core/halt.ts";
import { untilAborted } from "../core/until-aborted.ts";
import type { Message, ModelFailure, ModelReply, ModelRequest } from "../models/types.ts";
import { estimateTokens, measuredSpend, type Spend, spendOf } from "../policy/budget/spend.ts";
import type { PairingIds } from "./call-ids.ts";
import type { LoopContext } from "./gate.ts";
import { withSoundCalls } from "./replies/native-calls.ts";

/** A model call that the gate has admitted, with `input` and `room` tokens reserved for it. */
export interface AdmittedCall {
  item: number;
  step: number;
  input: number;
  room: number;
  prompt: Pick<ModelRequest, "system" | "messages" | "tools">;
  /** The part of the prompt that is not on record yet. */
  recorded: { system: string | null; messages: Message[]; notes?: string[]; purpose?: "summary" };
  ids: PairingIds;
}

export function haltFor({ cause, maybe_charged, message, suggested_action }: ModelFailure): Halt {
  const replied = cause === "no_answer" || (cause === "too_long" && maybe_charged);
  const code = replied ? "G6_E_MODEL_NO_ANSWER" : "G6_E_AGENT_SMOLAGENTS_AGENT_FAILED";
  return new Halt(code, message, suggested_action);
}

/** Records a call, makes it and charges it. The model's failure is a value; a stop or a ledger's failure is thrown. */
export async function callModel(
  { gate, model, sink, signal }: LoopContext,
  { item, step, input, room, prompt, recorded, ids }: AdmittedCall,
): Promise<(ModelReply & { spend: Spend }) | ModelFailure> {
  const { name, price } = model.info;
  const reserved = spendOf(input, room, "estimated", price);
  let began: number | null = null;
  let streamed = "";
  let result: ModelReply | ModelFailure;
  let thrown: Halt | null = null;
  try {
    await sink.commit({ kind: "model_called", step, model: name, ...recorded, reserved }, item);
    signal.throwIfAborted();
    if (!recorded.purpose) gate.turnSent();
    began = performance.now();
    const call = model.complete({
      ...prompt,
      maxOutputTokens: room,
      signal,
      onText: (text) => {
        streamed += text;
        sink.stream(item, text);
      },
      beforeRetry: () => gate.admitRetry(step),
      onRetry: (message) => sink.record({ kind: "notice", level: "info", message }),
    });
    result = withSoundCalls(await untilAborted(call, signal));
  } catch (error) {
    thrown = Halt.of(refusalOf(error, "G6_E_AGENT_SMOLAGENTS_AGENT_FAILED"));
    const { message, suggested_action } = thrown;
    result = { ok: false, message, suggested_action, text: streamed, maybe_charged: began !== null };
  }

  const ms = began === null ? 0 : performance.now() - began;
  const { estimated_output = 0 } = result;
  const estimate = (written: string): Spend =>
    spendOf(input, Math.min(room, Math.max(estimated_output, estimateTokens(written))), "estimated", price);
  if (!result.ok) {
    const { message, suggested_action, text } = result;
    const usage = result.maybe_charged ? result.usage : { input: 0, output: 0 };
    const spend = usage ? measuredSpend(usage, price) : estimate(text);
    sink.record(
      { kind: "model_failed", ...(thrown && { code: thrown.code }), message, suggested_action, text, spend, ms },
      item,
    );
    if (thrown) throw thrown;
    return result;
  }
  const { text, carried, cut_off, usage } = result;
  const tool_calls = result.tool_calls.map((call) => ids.distinct(call));
  const spend = usage
    ? measuredSpend(usage, price)
    : estimate(tool_calls.length > 0 ? text + JSON.stringify(tool_calls) : text);
  sink.record({ kind: "model_replied", text, tool_calls, ...(carried && { carried }), cut_off, spend, ms }, item);
  return { ...result, tool_calls, spend };
}
