import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { type GeminiBody, geminiEvents, geminiFault } from "./provider-gemini.ts";
import { type Host, hostRefusal, listingFor } from "./provider-hosts.ts";
import { ProviderMemory } from "./provider-memory.ts";
import { type ResponsesBody, responsesEvents, responsesFault } from "./provider-responses.ts";
import { anthropicFault, chatFault, type WireBody } from "./provider-rules.ts";
import { anthropicEvents, openAiEvents, USAGE } from "./provider-streams.ts";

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
  /** How many keep-alives come before the reply. */
  keepAlives?: number;
  /** What the server does after the text, in place of finishing. */
  afterwards?: "hang" | "disconnect" | "end";
}

type AnyBody = WireBody & ResponsesBody & GeminiBody;

/** A function writes its reply once it has seen the request. */
export type ScriptedWireReply = string | WireReply | ((body: AnyBody) => WireReply | Promise<WireReply>);

export interface WireRequest {
  url: string;
  headers: IncomingHttpHeaders;
  body: AnyBody;
  /** Resolves when the connection closes. */
  closed: Promise<unknown>;
}

export interface ModelServer {
  url: string;
  requests: WireRequest[];
  /** The address of each request for the list of models. */
  listings: string[];
  replies: ScriptedWireReply[];
  close(): Promise<void>;
}

interface Wire {
  fault(body: AnyBody): string | null;
  events(reply: WireReply, id: number, body: AnyBody): [body: (object | string)[], end: object[]];
  remembers?: "chat" | "anthropic";
  keepAlive?: string;
  last?: string;
}

function wireAt(url: string): Wire {
  const [path = ""] = url.split("?");
  if (path.endsWith("/responses")) return { fault: responsesFault, events: responsesEvents };
  if (path.endsWith(":streamGenerateContent")) return { fault: geminiFault, events: geminiEvents };
  if (path.endsWith("/messages"))
    return {
      fault: anthropicFault,
      events: anthropicEvents,
      remembers: "anthropic",
      keepAlive: 'event: ping\ndata: {"type":"ping"}\n\n',
    };
  return { fault: chatFault, events: openAiEvents, remembers: "chat", last: "data: [DONE]\n\n" };
}

export const python = (code: string): string => `\`\`\`python\n${code}\n\`\`\``;

function respond(response: ServerResponse, { url, body }: WireRequest, reply: WireReply, id: number): void {
  const sendJson = (status: number, value: object): unknown =>
    response
      .writeHead(status, { "content-type": "application/json", "retry-after-ms": "1" })
      .end(JSON.stringify(value));
  if (reply.status && reply.body) response.writeHead(reply.status, { "retry-after-ms": "1" }).end(reply.body);
  else if (reply.status)
    sendJson(reply.status, { type: "error", error: { type: "error", message: reply.text ?? "no" } });
  else if (!body.stream && !body.contents) {
    const usage = { prompt_tokens: USAGE.input, completion_tokens: USAGE.output };
    sendJson(200, {
      id: "reply",
      choices: [{ index: 0, message: { role: "assistant", content: reply.text }, finish_reason: "stop" }],
      usage,
    });
  } else {
    const wire = wireAt(url);
    const [events, end] = wire.events(reply, id, body);
    const framed = (list: (object | string)[]): string =>
      list.map((event) => `data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`).join("");
    const waiting = (wire.keepAlive ?? ": keep-alive\n\n").repeat(reply.keepAlives ?? 0);
    response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
    response.write(waiting + framed(events), () => reply.afterwards === "disconnect" && response.destroy());
    if (reply.afterwards === "end") response.end();
    else if (reply.lastEvent) response.end(framed([reply.lastEvent]));
    else if (!reply.afterwards) response.end(framed(end) + (wire.last ?? ""));
  }
}

/** A scripted model on loopback that speaks every wire, and refuses what that wire refuses. A `host` adds its own rules. */
export async function startModelServer(replies: ScriptedWireReply[] = [], host?: Host): Promise<ModelServer> {
  const requests: WireRequest[] = [];
  const listings: string[] = [];
  const memory = new ProviderMemory();
  const server = createServer(async (incoming, response) => {
    const { url = "", headers } = incoming;
    if (incoming.method === "GET") {
      listings.push(url);
      const refusal = host && hostRefusal(host, url, headers);
      response
        .writeHead(refusal?.status ?? 200, { "content-type": "application/json" })
        .end(refusal?.body ?? JSON.stringify(listingFor(url, host)));
      return;
    }
    const request = {
      url,
      headers,
      body: (await json(incoming)) as WireRequest["body"],
      closed: once(response, "close"),
    };
    const { body } = request;
    const wire = wireAt(url);
    const fault = wire.fault(body) ?? (wire.remembers ? memory.fault(body, wire.remembers) : null);
    const refusal = (host && hostRefusal(host, url, headers, body)) ?? (fault && { status: 400, text: fault });
    const next = refusal || (replies.shift() ?? { status: 400, text: "the script has run out" });
    const reply = typeof next === "function" ? await next(body) : next;
    if (typeof reply !== "string" && wire.remembers) memory.remember(reply, body);
    respond(response, request, typeof reply === "string" ? { text: reply } : reply, requests.push(request));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}${host?.root ?? "/v1"}`,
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
