// OpenAI's Chat Completions, as other servers speak it too.
import { tokensOf } from "../../../models/usage.ts";
import { countOf, type Json, objectOf, objectsOf, stringOf, wordsOf } from "../json.ts";
import type { WireCall } from "../oversight.ts";
import { ChatSplice } from "./chat-splice.ts";
import type { Seen, Wire } from "./wire.ts";

const LIMIT_FIELDS = ["max_completion_tokens", "max_tokens"];

const firstChoice = (reply: Json): Json => objectsOf(reply.choices)[0] ?? {};
const choicesWanted = (request: Json): number => countOf(request.n) || 1;
const limitOf = (request: Json): number | undefined => countOf(request.max_completion_tokens ?? request.max_tokens);

function callOf(call: Json): WireCall {
  const { name, input, arguments: args } = objectOf(call.function ?? call.custom);
  // Some servers send the arguments as an object.
  const json = call.function ? (typeof args === "string" ? args : JSON.stringify(args)) : JSON.stringify({ input });
  return { id: stringOf(call.id), name: stringOf(name), arguments: json || "{}" };
}

function withArguments(call: Json, json: string): Json {
  const isSound = !call.function || objectOf(call.function).arguments;
  if (json === callOf(call).arguments && isSound) return call;
  if (call.function) return { ...call, function: { ...objectOf(call.function), arguments: json } };
  return { ...call, custom: { ...objectOf(call.custom), input: stringOf(JSON.parse(json).input) } };
}

function see({ role, content, tool_calls, tool_call_id, refusal }: Json): Seen[] {
  const text = wordsOf(content ?? refusal);
  if (role === "assistant") return [{ role, text, calls: objectsOf(tool_calls).map(callOf) }];
  if (role === "tool") return [{ role, text, id: stringOf(tool_call_id), failed: false }];
  return [{ role: role === "system" || role === "developer" ? "system" : "user", text }];
}

export const CHAT: Wire = {
  api: "chat",
  unsupported(request) {
    if (!Array.isArray(request.messages)) return "The request has no list of messages.";
    if (request.functions) return "The old functions parameter cannot be overseen. Use tools.";
    const several = choicesWanted(request) > 1 && objectsOf(request.tools).length > 0;
    return several ? "Tool calls in several choices cannot be overseen. Leave n at 1." : null;
  },
  providerTools: ({ tools, web_search_options, plugins, model }) => [
    ...objectsOf(tools).filter(({ type = "function" }) => type !== "function" && type !== "custom"),
    ...(web_search_options ? [{ ...objectOf(web_search_options), type: "web_search" }] : []),
    // OpenRouter's two ways to ask for a search.
    ...objectsOf(plugins).map((plugin) => ({ ...plugin, type: plugin.id })),
    ...(stringOf(model).endsWith(":online") ? [{ type: "web_search" }] : []),
  ],
  items: (request) => objectsOf(request.messages),
  withItems: (request, messages) => ({ ...request, messages }),
  see,
  system: () => "",
  room: (request, fallback) => ({ wanted: (limitOf(request) ?? fallback) * choicesWanted(request) }),
  outgoing(request, cap, { limit_field }) {
    const used = LIMIT_FIELDS.filter((field) => countOf(request[field]) !== undefined);
    const each = Math.max(1, Math.floor((cap ?? 0) / choicesWanted(request)));
    const limits = cap === null ? [] : (used.length > 0 ? used : [limit_field]).map((field) => [field, each]);
    const usage = request.stream === true && {
      stream_options: { ...objectOf(request.stream_options), include_usage: true },
    };
    return { ...request, ...Object.fromEntries(limits), ...usage };
  },
  userItem: (content) => ({ role: "user", content }),

  said(reply) {
    const fields = Object.entries(objectOf(firstChoice(reply).message)).filter(([, value]) => value !== null);
    return [{ content: null, ...Object.fromEntries(fields), role: "assistant" }];
  },
  callsOf: (reply) => objectsOf(objectOf(firstChoice(reply).message).tool_calls).map(callOf),
  withCalls: (reply, calls) => ({
    ...reply,
    choices: objectsOf(reply.choices).map((choice, index) => {
      // Only the first choice's tool_calls were decided, so no other call may stay.
      const { tool_calls, function_call: _undecided, ...message } = objectOf(choice.message);
      const kept = objectsOf(tool_calls).flatMap((call, at) => {
        const json = index === 0 ? calls[at] : null;
        return json ? withArguments(call, json) : [];
      });
      if (kept.length > 0) return { ...choice, message: { ...message, tool_calls: kept } };
      return { ...choice, message, ...(choice.finish_reason === "tool_calls" && { finish_reason: "stop" }) };
    }),
  }),
  refusals: (refused) => refused.map(({ call, told }) => ({ role: "tool", tool_call_id: call.id, content: told })),
  isCutOff: (reply) => firstChoice(reply).finish_reason === "length",
  tokens: (raw) => tokensOf("openai-compatible", { raw }, false),

  splice: (request) => new ChatSplice(objectOf(request.stream_options).include_usage === true),
  frame: (event) => `data: ${JSON.stringify(event)}\n\n`,
  lastFrame: "data: [DONE]\n\n",
  isError: (event) => Boolean(event.error),
  error: (code, message) => ({ error: { message, type: "holdpoint_error", param: null, code } }),
};
