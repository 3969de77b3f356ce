// Anthropic's Messages API.
import { countOf, type Json, objectOf, objectsOf, parseObject, stringOf, wordsOf } from "../json.ts";
import type { WireCall } from "../oversight.ts";
import { MessagesSplice } from "./messages-splice.ts";
import { namedFrame, type Seen, type Wire } from "./wire.ts";

/** Anthropic defines these, and the program runs them. */
const RUN_BY_PROGRAM = /^(custom$|(bash|text_editor|computer|browser|memory)_)/;
const LEAST_THINKING = 1024;

const blocksOf = ({ content }: Json): Json[] =>
  typeof content === "string" ? [{ type: "text", text: content }] : objectsOf(content);
const ofType = (blocks: Json[], wanted: string): Json[] => blocks.filter(({ type }) => type === wanted);
const budgetOf = (request: Json): number | undefined => countOf(objectOf(request.thinking).budget_tokens);

/** A stream leaves the input as text. */
const callOf = ({ id, name, input = {} }: Json): WireCall => ({
  id: stringOf(id),
  name: stringOf(name),
  arguments: typeof input === "string" ? input : JSON.stringify(input),
});

function see(item: Json): Seen[] {
  const blocks = blocksOf(item);
  if (item.role === "assistant")
    return [
      { role: "assistant", text: wordsOf(ofType(blocks, "text")), calls: ofType(blocks, "tool_use").map(callOf) },
    ];
  const results = ofType(blocks, "tool_result").map(
    ({ content, tool_use_id, is_error }): Seen => ({
      role: "tool",
      text: wordsOf(content),
      id: stringOf(tool_use_id),
      failed: is_error === true,
    }),
  );
  const others = blocks.filter(({ type }) => type !== "tool_result");
  return others.length > 0 ? [...results, { role: "user", text: wordsOf(others) }] : results;
}

/** All the results of a turn must be in the one message that follows it. */
function joined(items: Json[]): Json[] {
  const messages: Json[] = [];
  for (const item of items) {
    const last = messages.at(-1);
    if (last?.role === "user" && item.role === "user" && blocksOf(last).at(-1)?.type === "tool_result")
      messages.splice(-1, 1, { ...item, content: [...blocksOf(last), ...blocksOf(item)] });
    else messages.push(item);
  }
  return messages;
}

export const MESSAGES: Wire = {
  api: "messages",
  unsupported: (request) => (Array.isArray(request.messages) ? null : "The request has no list of messages."),
  providerTools: ({ tools, mcp_servers }) => [
    ...objectsOf(tools).filter(({ type }) => type && type !== "mcp_toolset" && !RUN_BY_PROGRAM.test(stringOf(type))),
    ...objectsOf(mcp_servers).map((server) => ({ ...server, name: "mcp", server: server.name })),
  ],
  items: (request) => objectsOf(request.messages),
  withItems: (request, items) => ({ ...request, messages: joined(items) }),
  see,
  system: (request) => wordsOf(request.system),
  room: (request, fallback) => ({
    wanted: countOf(request.max_tokens) ?? fallback,
    least: budgetOf(request) && LEAST_THINKING + 1,
  }),
  outgoing(request, cap) {
    if (cap === null) return request;
    const thinksTooLong = (budgetOf(request) ?? 0) >= cap && cap < (countOf(request.max_tokens) ?? 0);
    const thinking = thinksTooLong && { thinking: { ...objectOf(request.thinking), budget_tokens: cap - 1 } };
    return { ...request, max_tokens: cap, ...thinking };
  },
  userItem: (content) => ({ role: "user", content }),
  stored: {
    before: ({ thread }) => ({ reply: stringOf(objectOf(thread).previous_message_id) }),
    after: (request, id) => ({ ...request, thread: { ...objectOf(request.thread), previous_message_id: id } }),
  },

  // An empty text is refused as input.
  said: (reply) => [{ role: "assistant", content: blocksOf(reply).filter(({ text }) => text !== "") }],
  callsOf: (reply) => ofType(blocksOf(reply), "tool_use").map(callOf),
  withCalls(reply, calls) {
    const left = [...calls];
    const content = blocksOf(reply).flatMap((block): Json[] => {
      if (block.type !== "tool_use") return [block];
      const json = left.shift();
      return json ? [{ ...block, input: parseObject(json) }] : [];
    });
    const ends = reply.stop_reason === "tool_use" && ofType(content, "tool_use").length === 0;
    return { ...reply, content, ...(ends && { stop_reason: "end_turn" }) };
  },
  refusals(refused) {
    const content = refused.map(({ call, told }) => ({
      type: "tool_result",
      tool_use_id: call.id,
      content: told,
      is_error: true,
    }));
    return content.length > 0 ? [{ role: "user", content }] : [];
  },
  isCutOff: (reply) => reply.stop_reason === "max_tokens",
  tokens(given) {
    // A reply that compacts or consults another model lists each of its calls, and its own figures leave those out.
    const iterations = objectsOf(objectOf(given).iterations);
    const total = (field: string): number =>
      (iterations.length > 0 ? iterations : [objectOf(given)]).reduce(
        (sum, each) => sum + (countOf(each[field]) ?? 0),
        0,
      );
    const [cache_read, cache_write] = [total("cache_read_input_tokens"), total("cache_creation_input_tokens")];
    const input = total("input_tokens") + cache_read + cache_write;
    return input > 0 ? { input, output: total("output_tokens"), cache_read, cache_write } : null;
  },

  splice: () => new MessagesSplice(),
  frame: namedFrame,
  lastFrame: "",
  isError: (event) => event.type === "error",
  error: (code, message) => ({ type: "error", error: { type: "holdpoint_error", code, message } }),
};
