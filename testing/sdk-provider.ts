import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text as textOf } from "node:stream/consumers";
import { anthropicFault, chatFault } from "./provider-rules.ts";
import { chatReply, messagesReply, type Rendered, responsesReply, type SdkReply } from "./sdk-replies.ts";

export const REAL_KEY = "sk-the-real-key-0123456789";

export interface Scripted extends SdkReply {
  /** An HTTP error, with this body. */
  error?: { status: number; body: string };
  /** The reply stands still after its first words until this resolves. */
  pause?: Promise<unknown>;
  /** The stream stops before its last events. */
  breaks?: boolean;
  /** In place of all else. */
  events?: Record<string, unknown>[];
}

type Item = { type?: string; id?: string; call_id?: string };

export interface SeenRequest {
  url: string;
  headers: IncomingHttpHeaders;
  raw: string;
  body: Record<string, unknown>;
  /** All that the model reads, with what the provider has stored. */
  conversation: unknown[];
  closed: Promise<unknown>;
}

type Script = (Scripted | string)[] | ((seen: SeenRequest) => Scripted | string | Promise<Scripted>);

/** Each call must have its result, in what is sent and what is stored together. */
function pairingFault(items: Item[]): string | null {
  const open = new Set();
  for (const { type, call_id } of items) {
    if (type === "function_call") open.add(call_id);
    if (type === "function_call_output" && !open.delete(call_id)) return `No tool call found for ${call_id}.`;
  }
  const ids = items.flatMap(({ id }) => id ?? []);
  if (new Set(ids).size < ids.length) return "Duplicate item found.";
  return open.size > 0 ? "No tool output found for a function call." : null;
}

async function stream(response: ServerResponse, { events }: Rendered, reply: Scripted, isChat: boolean) {
  response.writeHead(200, { "content-type": "text/event-stream", "x-request-id": "req-1" });
  for (const event of (reply.events ?? events).slice(0, reply.breaks ? -2 : undefined)) {
    const data = JSON.stringify(event);
    response.write(`${isChat ? "" : `event: ${event.type}\n`}data: ${data}\n\n`);
    if (reply.pause && /text.delta|"content":"[^"]/.test(data)) await reply.pause;
  }
  response.end(isChat && !reply.breaks ? "data: [DONE]\n\n" : "");
}

/** A scripted provider for real SDKs. It wants the real key, stores responses, and refuses a broken conversation. */
export async function startSdkProvider(script: Script = []) {
  const requests: SeenRequest[] = [];
  const stored = new Map();
  const server = createServer(async (incoming, response) => {
    const { url = "", headers } = incoming;
    const raw = await textOf(incoming);
    const body = raw ? JSON.parse(raw) : {};
    const [path = ""] = url.split("?");
    const send = (status: number, value: unknown) =>
      response
        .writeHead(status, { "content-type": "application/json", "x-request-id": "req-1", "retry-after-ms": "1" })
        .end(typeof value === "string" ? value : JSON.stringify(value));
    const given = typeof body.input === "string" ? [{ role: "user", content: body.input }] : (body.input ?? []);
    const items = [
      ...(stored.get(body.previous_response_id ?? body.conversation) ?? []),
      ...given.map((item: Item) => (item.type === "item_reference" ? stored.get(item.id) : item)),
    ];
    const messages = body.messages && [...(stored.get(body.thread?.previous_message_id) ?? []), ...body.messages];
    const seen = { url, headers, raw, body, conversation: messages ?? items, closed: once(response, "close") };
    const n = requests.push(seen);
    if (headers.authorization !== `Bearer ${REAL_KEY}` && headers["x-api-key"] !== REAL_KEY)
      return send(401, { error: { message: "wrong key" } });
    if (path.includes("/models")) return send(200, { object: "list", data: [{ id: "test-model" }], has_more: false });
    if (/_tokens$/.test(path)) return send(200, { input_tokens: 7 });
    if (path.endsWith("/embeddings"))
      return send(200, { data: [{ embedding: [0.5] }], usage: { prompt_tokens: 1000 } });
    const isChat = path.endsWith("/completions");
    const isMessages = path.endsWith("/messages");
    const fault = isChat ? chatFault(body) : isMessages ? anthropicFault({ ...body, messages }) : pairingFault(items);
    const next = fault ? undefined : Array.isArray(script) ? script.shift() : await script(seen);
    if (next === undefined) return send(400, { error: { message: fault ?? "the script has run out" } });
    const reply = typeof next === "string" ? { text: next } : next;
    if (reply.error) return send(reply.error.status, reply.error.body);
    const render = isChat ? chatReply : isMessages ? messagesReply : responsesReply;
    const rendered = render(reply, n, body.stream_options?.include_usage);
    const { id, output = [] } = rendered.whole as { id: string; output?: Item[] };
    for (const key of [id, body.conversation]) if (key) stored.set(key, [...items, ...output]);
    if (body.thread) stored.set(id, [...messages, { role: "assistant", content: rendered.whole.content }]);
    for (const item of output) stored.set(item.id, item);
    if (body.stream) return stream(response, rendered, reply, isChat);
    await reply.pause;
    return send(200, rendered.whole);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  const price = { input_usd_per_million: 10, output_usd_per_million: 100 };
  const entry = { base_url: url, model: "test-model", api_key_env: "PROVIDER_KEY", price };
  return {
    url,
    requests,
    models: [
      { id: "Open", ...entry },
      { id: "Claude", provider: "anthropic", ...entry },
    ],
    close: () => void server.close().closeAllConnections(),
  };
}
