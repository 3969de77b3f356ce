import { hash, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { Halt, refusalOf } from "../../core/halt.ts";
import { embed } from "./embeddings.ts";
import { Exchange } from "./exchange.ts";
import { forward, type Incoming, MAX_BODY_BYTES, ProviderFailure, wholeOf } from "./forward.ts";
import { History } from "./history.ts";
import { type Json, parseObject, stringOf } from "./json.ts";
import type { Api, Overseer } from "./oversight.ts";
import { JSON_TYPE, Reply, type Whole } from "./reply.ts";
import { Transcript } from "./transcript.ts";
import { CHAT } from "./wires/chat.ts";
import { MESSAGES } from "./wires/messages.ts";
import { RESPONSES } from "./wires/responses.ts";
import type { Wire } from "./wires/wire.ts";

const MOST_AT_ONCE = 256;

/** `free` routes cost nothing and call no tool. */
const ROUTES: [route: RegExp, wire: Wire | null, does: "turn" | "embed" | "free"][] = [
  [/^POST \/chat\/completions$/, CHAT, "turn"],
  [/^POST \/responses$/, RESPONSES, "turn"],
  [/^POST \/messages$/, MESSAGES, "turn"],
  [/^POST \/embeddings$/, CHAT, "embed"],
  [/^POST \/responses\/input_tokens$/, RESPONSES, "free"],
  [/^POST \/messages\/count_tokens$/, MESSAGES, "free"],
  [/^GET \/models(\/\w([\w.:@-]|%2F\w)*)*$/, null, "free"],
];

/** No SDK retries these, but for 429. */
const STATUS: Record<string, number> = {
  G6_E_GATEWAY_KEY: 401,
  G6_E_GATEWAY_ROUTE: 404,
  G6_E_INPUT_VALIDATION: 400,
  G6_E_AGENT_SMOLAGENTS_NO_MODEL: 400,
  G6_E_DOOR_LIMIT: 429,
};

function failureFor(wire: Wire, error: unknown): Whole & { body: string | Uint8Array } {
  if (error instanceof ProviderFailure && error.whole) return error.whole;
  const { code, message, suggested_action } = refusalOf(error, "G6_E_MODEL_UNREACHABLE");
  const status = code === "G6_E_MODEL_UNREACHABLE" ? 502 : (STATUS[code] ?? 403);
  return {
    status,
    headers: JSON_TYPE,
    body: JSON.stringify(wire.error(code, `Holdpoint: ${message} ${suggested_action}`.trim())),
  };
}

/** For a stream that has begun. The provider's error goes in as it is, if it has the form of an event. */
function errorFrame(wire: Wire, { body, status }: Whole): string {
  const text = Buffer.from(body).toString();
  const event = parseObject(text);
  if (event && wire.isError(event)) return wire.frame(event);
  return wire.frame({
    ...wire.error(String(status), text.slice(0, 2000)),
    ...(event?.error ? { error: event.error } : {}),
  });
}

async function bodyOf(request: IncomingMessage): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  // It reads on past the limit, since an SDK that is cut off while it sends never sees why.
  for await (const chunk of request) {
    bytes += chunk.length;
    if (bytes <= MAX_BODY_BYTES) chunks.push(chunk);
  }
  if (bytes > MAX_BODY_BYTES)
    throw new Halt("G6_E_INPUT_VALIDATION", `A request may have ${MAX_BODY_BYTES / 2 ** 20} MB.`);
  return Buffer.concat(chunks);
}

/** The model API that a wrapped program talks to. It translates, and `overseer` decides. */
export class GatewayServer {
  readonly #overseer: Overseer;
  readonly #key: Buffer;
  readonly #history = new History();
  readonly #transcript = new Transcript();
  /** Those that are not over, with a digest of their request. */
  readonly #replies = new Map<Reply, string>();
  #exchanges = 0;

  constructor(overseer: Overseer, key: string) {
    this.#overseer = overseer;
    this.#key = hash("sha256", key, "buffer");
  }

  /** Returns its port. */
  async listen(): Promise<number> {
    // SDKs keep idle connections for longer than Node does, and a request that meets a closing one fails.
    const server = createServer({ keepAliveTimeout: 0 }, (request, response) => void this.#serve(request, response));
    await once(server.listen(0, "127.0.0.1"), "listening");
    return (server.address() as AddressInfo).port;
  }

  async #serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method = "", headers } = request;
    const url = URL.parse(request.url ?? "", "http://gateway");
    // Some SDKs add /v1 to the address that they are given, and some do not.
    const path = url?.pathname.replace(/^(\/v1)*|\/$/g, "") ?? "";
    const [, routed, does] = ROUTES.find(([route]) => route.test(`${method} ${path}`)) ?? [];
    const wire = routed ?? (headers["anthropic-version"] ? MESSAGES : CHAT);
    try {
      this.#requireKey(request);
      if (!does) {
        const advice =
          "The gateway carries chat completions, responses, messages, embeddings, token counts and model lists.";
        void this.#overseer.warn(
          `The program asked for ${method} ${path.slice(0, 200)}, which the gateway does not carry.`,
        );
        throw new Halt(
          "G6_E_GATEWAY_ROUTE",
          `${method} ${path.slice(0, 200)} cannot be overseen, so it was not forwarded.`,
          advice,
        );
      }
      const incoming = { method, path, query: url?.search ?? "", headers };
      const bytes = await bodyOf(request);
      const digest = `${path} ${hash("sha256", bytes)}`;
      const [left] = [...this.#replies].find(([reply, known]) => known === digest && reply.isLeft) ?? [];
      if (left) return left.join(response);
      const body = method === "GET" ? {} : parseObject(bytes.toString());
      const fault = !body ? "The request is not a JSON object." : does === "turn" && wire.unsupported(body);
      if (!body || fault) throw new Halt("G6_E_INPUT_VALIDATION", String(fault));
      if (this.#replies.size >= MOST_AT_ONCE)
        throw new Halt("G6_E_DOOR_LIMIT", `${MOST_AT_ONCE} requests are open already.`);
      const reply = new Reply(response, does === "turn" && body.stream === true);
      this.#replies.set(reply, digest);
      await this.#answer(reply, incoming, wire, does, body);
    } catch (error) {
      const { status, headers, body } = failureFor(wire, error);
      response.writeHead(status, headers).end(body);
    }
  }

  async #answer(reply: Reply, incoming: Incoming, wire: Wire, does: string, body: Json): Promise<void> {
    const overseer = this.#overseer;
    const id = ++this.#exchanges;
    reply.signal.addEventListener("abort", () => {
      this.#replies.delete(reply);
      void overseer.endExchange(id);
    });
    try {
      const api: Api = does === "embed" ? "embeddings" : wire.api;
      const upstream = await overseer.upstream(api, stringOf(body.model).slice(0, 200).toWellFormed());
      const context = {
        id,
        wire,
        incoming,
        upstream,
        overseer,
        reply,
        splice: body.stream === true ? wire.splice(body) : null,
      };
      if (does === "embed") await embed(context, body);
      else if (does === "turn")
        await new Exchange({ ...context, history: this.#history, transcript: this.#transcript }, body).run();
      else {
        const sent = incoming.method === "GET" ? undefined : JSON.stringify({ ...body, model: upstream.model });
        reply.end(await wholeOf(await forward(incoming, upstream, sent, reply.signal), upstream), "");
      }
    } catch (error) {
      const whole = failureFor(wire, error);
      reply.end(whole, errorFrame(wire, whole));
    }
  }

  #requireKey({ headers }: IncomingMessage): void {
    // Node's own fetch sends sec-fetch-mode, and only browsers send these two.
    if (
      headers.origin !== undefined ||
      headers["sec-fetch-site"] !== undefined ||
      !/^(127\.0\.0\.1|localhost)(:\d+)?$/i.test(headers.host ?? "")
    )
      throw new Halt("G6_E_GATEWAY_PAGE", "The gateway takes no request from a web page.");
    const given = [headers.authorization?.replace(/^Bearer /i, ""), headers["x-api-key"], headers["api-key"]];
    if (given.some((key) => timingSafeEqual(hash("sha256", String(key), "buffer"), this.#key))) return;
    const advice = "Let the SDK read it from OPENAI_API_KEY or ANTHROPIC_API_KEY.";
    throw new Halt("G6_E_GATEWAY_KEY", "The request does not carry this run's key.", advice);
  }
}
