import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { detailsOf, ProviderMemory, signatureOf } from "./provider-memory.ts";
import { anthropicFault, chatFault, type WireBody } from "./provider-rules.ts";

export interface WireReply {
  text?: string;
  /** `signature` is Gemini's thought signature. */
  calls?: { id?: string; name: string; arguments: unknown; signature?: string }[];
  finish?: string;
  /** The model declines, with these words. */
  refusal?: string;
  /** Null sends no usage. */
  usage?: { input: number; output: number } | null;
  /** Usage in the wire's own fields. On Anthropic's, it is added to that of the first event. */
  rawUsage?: object;
  /** Reasoning, which comes before the text. */
  thinking?: string;
  /** Its field on the OpenAI-compatible wire: DeepSeek's by default, or Groq's, or OpenRouter's. */
  thinkingAs?: "reasoning_content" | "reasoning" | "reasoning_details";
  /** A block of Anthropic's redacted thinking, after the text. */
  redacted?: string;
  /** An HTTP error, with `text` as its message. */
  status?: number;
  /** The error's whole body, in place of the usual one. */
  body?: string;
  /** An event that ends the stream, in place of finishing. */
  lastEvent?: object;
  /** What the server does after the text, in place of finishing. */
  afterwards?: "hang" | "disconnect" | "end";
}

export interface WireRequest {
  url: string;
  headers: IncomingHttpHeaders;
  body: WireBody;
  /** Resolves when the connection closes. */
  closed: Promise<unknown>;
}

export interface ModelServer {
  url: string;
  requests: WireRequest[];
  /** The address of each request for the list of models. */
  listings: string[];
  replies: (string | WireReply)[];
  close(): Promise<void>;
}

const USAGE = { input: 100, output: 20 };

const isAnthropic = (url: string): boolean => /^[^?]*\/messages(\?|$)/.test(url);

export const python = (code: string): string => `\`\`\`python\n${code}\n\`\`\``;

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

function openAiEvents(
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

function anthropicEvents(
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

function respond(response: ServerResponse, { url, body }: WireRequest, reply: WireReply, id: number): void {
  const sendJson = (status: number, value: object): unknown =>
    response
      .writeHead(status, { "content-type": "application/json", "retry-after-ms": "1" })
      .end(JSON.stringify(value));
  if (reply.status && reply.body) response.writeHead(reply.status, { "retry-after-ms": "1" }).end(reply.body);
  else if (reply.status)
    sendJson(reply.status, { type: "error", error: { type: "error", message: reply.text ?? "no" } });
  else if (!body.stream) {
    const usage = { prompt_tokens: USAGE.input, completion_tokens: USAGE.output };
    sendJson(200, {
      id: "reply",
      choices: [{ index: 0, message: { role: "assistant", content: reply.text }, finish_reason: "stop" }],
      usage,
    });
  } else {
    const anthropic = isAnthropic(url);
    const [events, end] = (anthropic ? anthropicEvents : openAiEvents)(reply, id);
    const framed = (list: object[]): string => list.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");
    response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
    response.write(framed(events), () => reply.afterwards === "disconnect" && response.destroy());
    if (reply.afterwards === "end") response.end();
    else if (reply.lastEvent) response.end(framed([reply.lastEvent]));
    else if (!reply.afterwards) response.end(framed(end) + (anthropic ? "" : "data: [DONE]\n\n"));
  }
}

/** A scripted model on loopback that speaks OpenAI's and Anthropic's wire formats, and refuses what they refuse. */
export async function startModelServer(replies: (string | WireReply)[] = []): Promise<ModelServer> {
  const requests: WireRequest[] = [];
  const listings: string[] = [];
  const memory = new ProviderMemory();
  const server = createServer(async (incoming, response) => {
    const { url = "", headers } = incoming;
    if (incoming.method === "GET") {
      listings.push(url);
      const page = url.includes("after_id")
        ? { data: [{ id: "other-model" }] }
        : { data: [{ id: "test-model" }], has_more: true, last_id: "test-model" };
      response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(page));
      return;
    }
    const request = {
      url,
      headers,
      body: (await json(incoming)) as WireRequest["body"],
      closed: once(response, "close"),
    };
    const fault = (isAnthropic(url) ? anthropicFault : chatFault)(request.body) ?? memory.fault(request.body);
    const reply = (fault ? null : replies.shift()) ?? { status: 400, text: fault ?? "the script has run out" };
    if (typeof reply !== "string") memory.remember(reply);
    respond(response, request, typeof reply === "string" ? { text: reply } : reply, requests.push(request));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    requests,
    listings,
    replies,
    async close() {
      server.close().closeAllConnections();
    },
  };
}

export function settingsFor({ url }: Pick<ModelServer, "url">, more: object = {}): string {
  return JSON.stringify({ models: [{ id: "Local", base_url: url, model: "test-model", local: true }], ...more });
}
