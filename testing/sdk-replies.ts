// Replies with every field and event that the official SDKs read, whole or streamed.

export interface SdkReply {
  text?: string;
  thinking?: string;
  /** A string is sent as it is. */
  calls?: { id?: string; name: string; arguments: unknown }[];
  cutOff?: boolean;
  usage?: { input: number; output: number } | null;
}

export interface Rendered {
  whole: Record<string, unknown>;
  events: Record<string, unknown>[];
}

const jsonOf = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value));
const halves = (text: string): string[] => [text.slice(0, text.length >> 1), text.slice(text.length >> 1)];
const USAGE = { input: 100, output: 20 };
/** A field that no SDK knows. */
const NOVEL = { novel: { kept: true } };

export function chatReply(
  { text, calls = [], cutOff, usage = USAGE }: SdkReply,
  n: number,
  wantsUsage: boolean,
): Rendered {
  const head = { id: `chatcmpl-${n}`, created: 1, model: "test-model", ...NOVEL };
  const finish_reason = cutOff ? "length" : calls.length > 0 ? "tool_calls" : "stop";
  const tool_calls = calls.map(({ id, name, arguments: args }, at) => ({
    id: id ?? `call_${n}_${at}`,
    type: "function",
    function: { name, arguments: jsonOf(args) },
  }));
  const counted = usage && {
    prompt_tokens: usage.input,
    completion_tokens: usage.output,
    total_tokens: usage.input + usage.output,
  };
  const message = { role: "assistant", content: text ?? null, refusal: null, ...(calls.length > 0 && { tool_calls }) };
  const deltas = [
    { role: "assistant", content: "" },
    ...(text ? halves(text) : []).map((content) => ({ content })),
    ...tool_calls.flatMap((call, index) => [
      { tool_calls: [{ index, ...call, function: { name: call.function.name, arguments: "" } }] },
      ...halves(call.function.arguments).map((part) => ({ tool_calls: [{ index, function: { arguments: part } }] })),
    ]),
  ];
  const chunks = [
    ...deltas.map((delta) => ({ choices: [{ index: 0, delta, finish_reason: null }] })),
    { choices: [{ index: 0, delta: {}, finish_reason }] },
    ...(wantsUsage && counted ? [{ choices: [], usage: counted }] : []),
  ];
  return {
    whole: { ...head, object: "chat.completion", choices: [{ index: 0, message, finish_reason }], usage: counted },
    events: chunks.map((chunk) => ({ ...head, object: "chat.completion.chunk", ...chunk })),
  };
}

export function messagesReply({ text, thinking, calls = [], cutOff, usage = USAGE }: SdkReply, n: number): Rendered {
  const blocks: [start: object, deltas: object[], whole: object][] = [];
  if (thinking) {
    const signature = `signed:${thinking}`;
    const deltas = [
      { type: "thinking_delta", thinking },
      { type: "signature_delta", signature },
    ];
    blocks.push([{ type: "thinking", thinking: "", signature: "" }, deltas, { thinking, signature }]);
  }
  if (text)
    blocks.push([
      { type: "text", text: "" },
      halves(text).map((part) => ({ type: "text_delta", text: part })),
      { text },
    ]);
  for (const [at, { id, name, arguments: input }] of calls.entries()) {
    const deltas = halves(jsonOf(input)).map((partial_json) => ({ type: "input_json_delta", partial_json }));
    blocks.push([{ type: "tool_use", id: id ?? `toolu_${n}_${at}`, name, input: {} }, deltas, { input }]);
  }
  const head = {
    id: `msg_${n}`,
    type: "message",
    role: "assistant",
    model: "test-model",
    stop_sequence: null,
    ...NOVEL,
  };
  const stop_reason = cutOff ? "max_tokens" : calls.length > 0 ? "tool_use" : "end_turn";
  const counted = { input_tokens: usage?.input ?? 0, output_tokens: usage?.output ?? 0 };
  return {
    whole: {
      ...head,
      content: blocks.map(([start, , whole]) => ({ ...start, ...whole })),
      stop_reason,
      usage: counted,
    },
    events: [
      {
        type: "message_start",
        message: { ...head, content: [], stop_reason: null, usage: { ...counted, output_tokens: 1 } },
      },
      { type: "ping" },
      ...blocks.flatMap(([content_block, deltas], index) => [
        { type: "content_block_start", index, content_block },
        ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
        { type: "content_block_stop", index },
      ]),
      {
        type: "message_delta",
        delta: { stop_reason, stop_sequence: null },
        usage: { output_tokens: counted.output_tokens },
      },
      { type: "message_stop" },
    ],
  };
}

export function responsesReply({ text, thinking, calls = [], cutOff, usage = USAGE }: SdkReply, n: number): Rendered {
  const items: [whole: { id: string; [field: string]: unknown }, start: object, events: object[]][] = [];
  if (thinking) items.push([{ type: "reasoning", id: `rs_${n}`, summary: [], encrypted_content: thinking }, {}, []]);
  if (text) {
    const part = { type: "output_text", text, annotations: [], logprobs: [] };
    const events = [
      { type: "response.content_part.added", part: { ...part, text: "" } },
      ...halves(text).map((delta) => ({ type: "response.output_text.delta", delta, logprobs: [] })),
      { type: "response.output_text.done", text, logprobs: [] },
      { type: "response.content_part.done", part },
    ].map((event) => ({ ...event, content_index: 0 }));
    items.push([
      { type: "message", id: `msg_${n}`, role: "assistant", status: "completed", content: [part] },
      { content: [] },
      events,
    ]);
  }
  for (const [at, { id, name, arguments: given }] of calls.entries()) {
    const args = jsonOf(given);
    const events = [
      ...halves(args).map((delta) => ({ type: "response.function_call_arguments.delta", delta })),
      { type: "response.function_call_arguments.done", arguments: args, name },
    ];
    const call = {
      type: "function_call",
      id: `fc_${n}_${at}`,
      call_id: id ?? `call_${n}_${at}`,
      name,
      arguments: args,
    };
    items.push([{ ...call, status: "completed" }, { arguments: "", status: "in_progress" }, events]);
  }
  const head = { id: `resp_${n}`, object: "response", created_at: 1, model: "test-model", error: null, ...NOVEL };
  const fixed = { ...head, parallel_tool_calls: true, tool_choice: "auto", tools: [] };
  const status = cutOff ? "incomplete" : "completed";
  const details = {
    input_tokens_details: { cached_tokens: 0, cache_write_tokens: 0 },
    output_tokens_details: { reasoning_tokens: 0 },
  };
  const counted = usage && {
    input_tokens: usage.input,
    output_tokens: usage.output,
    total_tokens: usage.input + usage.output,
    ...details,
  };
  const whole = { ...fixed, status, output: items.map(([item]) => item), usage: counted };
  const events = [
    { type: "response.created", response: { ...fixed, status: "in_progress", output: [] } },
    ...items.flatMap(([item, start, inner], output_index) => [
      { type: "response.output_item.added", output_index, item: { ...item, ...start } },
      ...inner.map((event) => ({ ...event, output_index, item_id: item.id })),
      { type: "response.output_item.done", output_index, item },
    ]),
    { type: `response.${status}`, response: whole },
  ];
  return { whole, events: events.map((event, sequence_number) => ({ ...event, sequence_number })) };
}
