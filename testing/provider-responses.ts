// A stand-in for the Responses API, which OpenAI and Azure share.
import type { WireReply } from "./model-server.ts";
import { signatureOf } from "./provider-memory.ts";
import { TOOL_NAME } from "./provider-rules.ts";

export interface ResponsesBody {
  store?: boolean;
  include?: string[];
  max_output_tokens?: number;
  temperature?: number;
  reasoning?: { effort?: string; summary?: string };
  tools?: { name: string; strict?: boolean; parameters: { additionalProperties?: unknown } }[];
  input: { type?: string; role?: string; id?: string; call_id?: string; encrypted_content?: string }[];
}

/** It stores nothing, and its account is not verified. */
export function responsesFault({ input, tools = [], reasoning, temperature, ...body }: ResponsesBody): string | null {
  if ((body.max_output_tokens ?? 16) < 16) return "Invalid 'max_output_tokens': integer below minimum value.";
  if (reasoning?.summary) return "Your organization must be verified to generate reasoning summaries.";
  if (reasoning && reasoning.effort !== "none" && temperature !== undefined)
    return "Unsupported parameter: 'temperature' is not supported with this model.";
  if (tools.some(({ name }) => !TOOL_NAME.test(name))) return "a tool's name does not match the pattern";
  if (tools.some(({ strict, parameters }) => strict && parameters.additionalProperties !== false))
    return "Invalid schema for function: 'additionalProperties' must be false.";
  const open = new Set<string>();
  for (const [at, { type, id = "", call_id = "", encrypted_content }] of input.entries()) {
    if (type === "item_reference" || (type === "reasoning" && !encrypted_content))
      return `Item with id '${id}' not found. Items are not persisted when store is set to false.`;
    if (type === "reasoning" && encrypted_content !== signatureOf(id))
      return `The encrypted content for item ${id} could not be verified.`;
    const next = input[at + 1];
    if (type === "reasoning" && next?.role !== "assistant" && !/^(function_call|reasoning)$/.test(next?.type ?? ""))
      return `Item '${id}' of type 'reasoning' was provided without its required following item.`;
    if (type === "function_call") open.add(call_id);
    if (type === "function_call_output" && !open.delete(call_id)) return `No tool call found for ${call_id}.`;
  }
  return open.size > 0 ? "No tool output found for a function call." : null;
}

export function responsesEvents(
  { text = "", calls = [], thinking, refusal, finish, rawUsage, usage }: WireReply,
  id: number,
  { include = [] }: ResponsesBody,
): [body: object[], end: object[]] {
  let items = 0;
  const item = (start: { id: string; [field: string]: unknown }, deltas: object[], done: object): object[] => {
    const output_index = items++;
    return [
      { type: "response.output_item.added", output_index, item: start },
      ...deltas.map((delta) => ({ item_id: start.id, output_index, ...delta })),
      { type: "response.output_item.done", output_index, item: { ...start, ...done } },
    ];
  };
  const sealed = include.includes("reasoning.encrypted_content") && { encrypted_content: signatureOf(`rs_${id}`) };
  const phase = calls.length > 0 ? "commentary" : "final_answer";
  const said = [
    ...(text ? [{ type: "response.output_text.delta", delta: text }] : []),
    ...(refusal
      ? [
          { type: "response.refusal.delta", delta: refusal },
          { type: "response.refusal.done", refusal },
        ]
      : []),
  ];
  const body = [
    { type: "response.created", response: { id: `resp_${id}`, created_at: 1, model: "test-model" } },
    ...(thinking === undefined ? [] : item({ type: "reasoning", id: `rs_${id}`, summary: [] }, [], { ...sealed })),
    ...(said.length > 0 ? item({ type: "message", id: `msg_${id}`, role: "assistant", phase }, said, {}) : []),
    ...calls.flatMap(({ id: call_id, name, arguments: given }, index) => {
      const args = typeof given === "string" ? given : JSON.stringify(given);
      return item(
        {
          type: "function_call",
          id: `fc_${id}_${index}`,
          call_id: call_id ?? `call_${id}_${index}`,
          name,
          arguments: "",
        },
        [{ type: "response.function_call_arguments.delta", delta: args }],
        { arguments: args, status: finish ? "incomplete" : "completed" },
      );
    }),
  ];
  const response = {
    incomplete_details: finish ? { reason: finish } : null,
    usage: rawUsage ?? { input_tokens: usage?.input ?? 100, output_tokens: usage?.output ?? 20 },
  };
  return [body, [{ type: finish ? "response.incomplete" : "response.completed", response }]];
}
