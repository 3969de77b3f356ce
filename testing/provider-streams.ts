// The events of a reply on Chat Completions and on Anthropic's Messages.
import type { WireReply } from "./model-server.ts";
import { detailsOf, signatureOf } from "./provider-memory.ts";

export const USAGE = { input: 100, output: 20 };

function thinkingDeltas({ thinking, thinkingAs = "reasoning_content" }: WireReply): object[] {
  if (thinking === undefined) return [];
  const pieces = [thinking.slice(0, 5), thinking.slice(5)];
  if (thinkingAs !== "reasoning_details") return pieces.map((piece) => ({ [thinkingAs]: piece }));
  const [signed, sealed] = detailsOf(thinking);
  return [
    ...pieces.map((text) => ({ reasoning: text, reasoning_details: [{ ...signed, text, signature: "" }] })),
    { reasoning_details: [{ ...signed, text: undefined }, sealed] },
  ];
}

export function openAiEvents(
  { text = "", calls = [], finish, refusal, rawUsage, usage = USAGE, ...thought }: WireReply,
  id: number,
): [body: object[], end: object[]] {
  const chunk = (delta: object, finish_reason: string | null = null): object => ({
    id: "reply",
    choices: [{ index: 0, delta, finish_reason }],
  });
  const tool_calls = calls.map((call, index) => {
    const args = typeof call.arguments === "string" ? call.arguments : JSON.stringify(call.arguments);
    return {
      index,
      id: call.id ?? `call_${id}_${index}`,
      type: "function",
      function: { name: call.name, arguments: args },
      extra_content: call.signature && { google: { thought_signature: call.signature } },
    };
  });
  const body = [
    ...thinkingDeltas(thought).map((delta) => chunk(delta)),
    ...(text.match(/[\s\S]{1,40}/gu) ?? []).map((content) => chunk({ content })),
    ...(refusal ? [chunk({ refusal })] : []),
    ...(calls.length > 0 ? [chunk({ tool_calls })] : []),
  ];
  const counted = usage
    ? [{ choices: [], usage: rawUsage ?? { prompt_tokens: usage.input, completion_tokens: usage.output } }]
    : [];
  return [body, [chunk({}, finish ?? (calls.length > 0 ? "tool_calls" : "stop")), ...counted]];
}

export function anthropicEvents(
  { text = "", calls = [], finish, refusal, thinking, redacted, rawUsage, usage }: WireReply,
  id: number,
): [body: object[], end: object[]] {
  let blocks = 0;
  const block = (content_block: object, ...deltas: object[]): object[] => {
    const index = blocks++;
    return [
      { type: "content_block_start", index, content_block },
      ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
      { type: "content_block_stop", index },
    ];
  };
  const { input, output } = usage ?? USAGE;
  const cutShort = finish === "max_tokens" && text === "";
  const signed = cutShort ? [] : [{ type: "signature_delta", signature: signatureOf(thinking ?? "") }];
  const body = [
    { type: "message_start", message: { id: "reply", role: "assistant", usage: { input_tokens: input, ...rawUsage } } },
    ...(thinking === undefined
      ? []
      : block({ type: "thinking", thinking: "" }, { type: "thinking_delta", thinking }, ...signed)),
    ...block({ type: "text", text: "" }, { type: "text_delta", text }),
    ...(redacted ? block({ type: "redacted_thinking", data: redacted }) : []),
    ...calls.flatMap(({ id: given, name, arguments: args }, index) =>
      block(
        { type: "tool_use", id: given ?? `toolu_${id}_${index}`, name, input: {} },
        { type: "input_json_delta", partial_json: typeof args === "string" ? args : JSON.stringify(args) },
      ),
    ),
  ];
  const stop_reason = finish ?? (calls.length > 0 ? "tool_use" : "end_turn");
  const ending = refusal
    ? { stop_reason: "refusal", stop_details: { type: "refusal", explanation: refusal } }
    : { stop_reason };
  return [body, [{ type: "message_delta", delta: ending, usage: { output_tokens: output } }, { type: "message_stop" }]];
}
