// OpenAI's Responses API.
import { countOf, type Json, objectOf, objectsOf, parseObject, stringOf, wordsOf } from "../json.ts";
import type { WireCall } from "../oversight.ts";
import { mayBeCall, ResponsesSplice } from "./responses-splice.ts";
import { namedFrame, type Seen, type Wire } from "./wire.ts";

const RUN_BY_PROGRAM = [
  "function",
  "custom",
  "namespace",
  "local_shell",
  "apply_patch",
  "computer",
  "computer_use_preview",
];
/** Where the calls of OpenAI's own tools keep what they are to do. */
const ARGUMENT_FIELDS = ["arguments", "action", "operation"];

function isRunByProgram({ type, environment, execution }: Json): boolean {
  if (type === "shell") return !stringOf(objectOf(environment).type).startsWith("container");
  return RUN_BY_PROGRAM.includes(stringOf(type)) || execution === "client";
}

const isResult = ({ type }: Json): boolean => stringOf(type).endsWith("_output");
/** A `program` is code that the provider runs, and whose result may come in a later reply. */
const isCall = (item: Json): boolean => mayBeCall(item) && !isResult(item) && item.type !== "program";
const fieldOf = (item: Json): string | undefined => ARGUMENT_FIELDS.find((field) => item[field] != null);

/** A call that has its result in the same reply was the provider's own. */
function callsFor(output: Json[]): Json[] {
  const answered = new Set<unknown>(output.filter(isResult).flatMap(({ call_id }) => call_id || []));
  return output.filter((item) => item.type === "function_call" || (isCall(item) && !answered.has(item.call_id)));
}

function callOf(item: Json): WireCall {
  const { type, id: _id, call_id, name, status: _status, ...rest } = item;
  const field = fieldOf(item);
  const given = field ? item[field] : type === "custom_tool_call" ? { input: item.input } : rest;
  const kind = stringOf(type);
  const json = typeof given === "string" ? given : JSON.stringify(given);
  return { id: stringOf(call_id), name: stringOf(name) || kind.replace(/_call$/, ""), arguments: json || "{}", kind };
}

function withArguments(item: Json, json: string): Json {
  const field = fieldOf(item);
  if (!field) return { ...item, ...parseObject(json), type: item.type, call_id: item.call_id, name: item.name };
  return { ...item, [field]: typeof item[field] === "string" ? json : parseObject(json) };
}

function see(item: Json): Seen[] {
  const { role, type, content, output, call_id, id, status } = item;
  if (isResult(item))
    return [{ role: "tool", text: wordsOf(output), id: stringOf(call_id ?? id), failed: status === "failed" }];
  if (role === "system" || role === "developer") return [{ role: "system", text: wordsOf(content) }];
  if (role === "user" || type === "mcp_approval_response") return [{ role: "user", text: wordsOf(content) }];
  return [
    {
      role: "assistant",
      text: role ? wordsOf(content) : "",
      calls: isCall(item) ? [callOf(item)] : [],
    },
  ];
}

function refusal({ id: call_id, kind }: WireCall, told: string): Json {
  const result = { type: `${kind}_output`, call_id, output: told };
  if (kind === "apply_patch_call") return { ...result, status: "failed" };
  if (kind !== "shell_call") return result;
  return { ...result, output: [{ stdout: "", stderr: told, outcome: { type: "exit", exit_code: 126 } }] };
}

export const RESPONSES: Wire = {
  api: "responses",
  unsupported: (request) =>
    request.background ? "A reply that is made in the background cannot be overseen. Leave background out." : null,
  providerTools: ({ tools, input, prompt }) => [
    ...[tools, ...objectsOf(input).map((item) => item.tools)]
      .flatMap(objectsOf)
      .filter((tool) => !isRunByProgram(tool)),
    // A stored prompt can bring tools of its own.
    ...(prompt ? [{ type: "stored_prompt", id: objectOf(prompt).id }] : []),
  ],
  items: ({ input }) => (typeof input === "string" ? [{ role: "user", content: input }] : objectsOf(input)),
  withItems: (request, input) => ({ ...request, input }),
  see,
  system: (request) => stringOf(request.instructions),
  room: (request, fallback) => ({ wanted: countOf(request.max_output_tokens) ?? fallback }),
  outgoing: (request, cap) => (cap === null ? request : { ...request, max_output_tokens: cap }),
  userItem: (content) => ({ role: "user", content }),
  stored: {
    before: ({ previous_response_id, conversation }) => ({
      reply: stringOf(previous_response_id),
      conversation: stringOf(objectOf(conversation).id ?? conversation),
    }),
    after: (request, id) => ({ ...request, previous_response_id: id }),
  },

  said(reply, request) {
    const output = objectsOf(reply.output);
    const isLost = ({ type, encrypted_content }: Json): boolean => type === "reasoning" && !encrypted_content;
    if (request.store !== false || !output.some(isLost)) return output;
    // Reasoning that is neither stored nor sealed cannot be sent back, and the other items' ids would ask for it.
    return output.filter((item) => !isLost(item)).map(({ id: _id, ...item }) => item);
  },
  callsOf: (reply) => callsFor(objectsOf(reply.output)).map(callOf),
  withCalls(reply, calls) {
    const output = objectsOf(reply.output);
    const decided = callsFor(output);
    const kept = output.flatMap((item) => {
      if (!decided.includes(item)) return item;
      const json = calls[decided.indexOf(item)];
      return json ? withArguments(item, json) : [];
    });
    return { ...reply, output: kept };
  },
  refusals: (refused) => refused.map(({ call, told }) => refusal(call, told)),
  isCutOff: (reply) => reply.status === "incomplete",
  tokens(given) {
    const { input_tokens, output_tokens, input_tokens_details } = objectOf(given);
    const { cached_tokens, cache_write_tokens } = objectOf(input_tokens_details);
    const [input, output = 0] = [countOf(input_tokens), countOf(output_tokens)];
    return input
      ? { input, output, cache_read: countOf(cached_tokens), cache_write: countOf(cache_write_tokens) }
      : null;
  },

  splice: () => new ResponsesSplice(),
  frame: namedFrame,
  lastFrame: "",
  isError: (event) => event.type === "error",
  // As an event its fields stand at the top, and SDKs raise on one only if it has `error` too.
  error: (code, message) => ({
    type: "error",
    code,
    message,
    sequence_number: 0,
    error: { message, type: "holdpoint_error", param: null, code },
  }),
};
