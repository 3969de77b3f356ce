import type { IncomingHttpHeaders } from "node:http";
import { createParser } from "eventsource-parser";
import { messageOf } from "../../core/halt.ts";
import { httpFetch } from "../../core/http.ts";
import type { Upstream } from "./oversight.ts";
import type { Whole } from "./reply.ts";

export const MAX_BODY_BYTES = 64 * 1024 * 1024;

/** What belongs to one connection, and the program's own key. */
const NOT_RELAYED =
  /^(host|connection|keep-alive|upgrade|te|trailer|expect|transfer-encoding|(content|accept)-encoding|content-length|proxy-.*|authorization|(x-)?api-key|(set-)?cookie|location|alt-svc)$/;

/** A request as the program made it. */
export interface Incoming {
  method: string;
  /** From the API's root, such as /chat/completions. */
  path: string;
  query: string;
  headers: IncomingHttpHeaders;
}

/** The provider did not give a reply. `whole` is its own error, which the program gets untouched. */
export class ProviderFailure extends Error {
  readonly charged: boolean;
  readonly whole: Whole | null;

  constructor(message: string, charged: boolean, whole: Whole | null = null) {
    super(message);
    this.charged = charged;
    this.whole = whole;
  }
}

function relayed(headers: Iterable<[string, unknown]>): Record<string, string> {
  return Object.fromEntries(
    [...headers].flatMap(([name, value]) => (NOT_RELAYED.test(name) ? [] : [[name, String(value)]])),
  );
}

export const headersOf = ({ headers }: Response, upstream: Upstream): Record<string, string> =>
  relayed([...headers].map(([name, value]) => [name, withoutKey(value, upstream)]));

/** Some servers quote a key that they refuse. A short one may be any word. */
export const withoutKey = (text: string, { key }: Upstream): string =>
  key && key.length >= 8 ? text.replaceAll(key, "[key]") : text;

async function* chunksOf({ body }: Response): AsyncGenerator<Uint8Array> {
  let bytes = 0;
  for await (const chunk of body ?? []) {
    bytes += chunk.length;
    if (bytes > MAX_BODY_BYTES * 4) throw new Error("it is too long");
    yield chunk;
  }
}

export async function wholeOf(response: Response, upstream: Upstream): Promise<Whole & { body: Buffer }> {
  const chunks: Uint8Array[] = [];
  for await (const chunk of chunksOf(response)) chunks.push(chunk);
  return { status: response.status, headers: headersOf(response, upstream), body: Buffer.concat(chunks) };
}

/** Gives the data of a stream's events, as many at once as came together. A comment, which keeps it alive, is null. */
export async function* eventsOf(response: Response): AsyncGenerator<(string | null)[]> {
  const events: (string | null)[] = [];
  const parser = createParser({ onEvent: ({ data }) => events.push(data), onComment: () => events.push(null) });
  const decoder = new TextDecoder();
  for await (const chunk of chunksOf(response)) {
    parser.feed(decoder.decode(chunk, { stream: true }));
    yield events.splice(0);
  }
  // Some servers leave out the blank line after their last event.
  parser.feed("\n\n");
  yield events;
}

/** Sends a request on with the real key. It is never retried, since the program's SDK does that. */
export async function forward(
  { method, path, query, headers }: Incoming,
  upstream: Upstream,
  body: string | undefined,
  signal: AbortSignal,
): Promise<Response> {
  const url = new URL(upstream.base + path + query);
  for (const [name, value] of new URLSearchParams(upstream.query)) url.searchParams.set(name, value);
  const { "anthropic-version": version, ...key } = upstream.headers;
  const sent = { ...(version && { "anthropic-version": version }), ...relayed(Object.entries(headers)), ...key };
  const response = await httpFetch(url, { method, headers: sent, body, signal, redirect: "manual" }).catch((error) => {
    const { code = "" } = Object(error.cause);
    const why = `${upstream.base} did not answer: ${messageOf(error.cause ?? error) || code}`;
    throw new ProviderFailure(why, !/REFUSED|NOTFOUND|EAI_AGAIN|UNREACH|CONNECT_TIMEOUT|CERT|EPROXY/.test(code));
  });
  if (response.ok) return response;
  const whole = await wholeOf(response, upstream);
  // Following it would take the key elsewhere, and relaying it would take the program round the gateway.
  if (response.status < 400)
    throw new ProviderFailure(`${upstream.base} redirects. Put its new address in Settings.`, false);
  const text = withoutKey(whole.body.toString(), upstream);
  throw new ProviderFailure(`The provider answered ${response.status}: ${text.slice(0, 2000)}`, false, {
    ...whole,
    body: text,
  });
}
