import { messageOf } from "../../core/halt.ts";
import { estimateTokens } from "../../policy/budget/spend.ts";
import { eventsOf, forward, headersOf, type Incoming, ProviderFailure, wholeOf, withoutKey } from "./forward.ts";
import { type Json, objectOf, parseObject } from "./json.ts";
import type { Overseer, Upstream } from "./oversight.ts";
import { JSON_TYPE, type Reply } from "./reply.ts";
import { readCall, recorded } from "./transcript.ts";
import type { Splice, Wire } from "./wires/wire.ts";

/** Pictures and files are not paid for by the letter, and what they do cost cannot be known beforehand. */
const BLOB = /[A-Za-z0-9+/_-]{2000,}/g;
const MOST_FOR_BLOB = 20_000;
/** Providers add a long preamble when tools are offered. */
const FOR_TOOLS = 400;

/** Meant to be too high, as for our own prompts. */
export function inputTokens(request: Json): number {
  let blobs = 0;
  const text = JSON.stringify(request).replace(BLOB, ({ length }) => {
    blobs += Math.min(Math.ceil(length / 2), MOST_FOR_BLOB);
    return "";
  });
  return estimateTokens(text) + blobs + (request.tools ? FOR_TOOLS : 0);
}

export interface TurnContext {
  wire: Wire;
  incoming: Incoming;
  upstream: Upstream;
  overseer: Overseer;
  reply: Reply;
  /** Null unless the program asked for a stream. */
  splice: Splice | null;
}

export interface Answered {
  body: Json;
  headers: Record<string, string>;
  streamed: boolean;
}

async function readStream(context: TurnContext, splice: Splice, response: Response, item: number): Promise<Json> {
  const { wire, upstream, overseer, reply } = context;
  const headers = headersOf(response);
  for await (const batch of eventsOf(response)) {
    let [frames, words] = ["", ""];
    try {
      for (const data of batch) {
        if (data === null) frames += ": waiting\n\n";
        if (!data || data === "[DONE]") continue;
        const event = parseObject(data);
        if (!event) throw new Error("an event is not JSON");
        if (wire.isError(event)) {
          const body = withoutKey(data, upstream);
          throw new ProviderFailure(`The provider failed: ${body.slice(0, 2000)}`, true, {
            status: 502,
            headers: JSON_TYPE,
            body,
          });
        }
        const { pass, text } = splice.take(event);
        frames += pass.map(wire.frame).join("");
        words += text;
      }
    } finally {
      // A long call would otherwise leave the program's connection silent.
      if (batch.length > 0) reply.stream(frames || ": waiting\n\n", headers);
      if (words) void overseer.text(item, words);
    }
  }
  const body = splice.endReply();
  if (!body) throw new Error("it stopped short");
  return body;
}

async function read(context: TurnContext, response: Response, item: number): Promise<Answered> {
  const { splice } = context;
  const headers = headersOf(response);
  if (splice && !response.headers.get("content-type")?.includes("json"))
    return { body: await readStream(context, splice, response, item), headers, streamed: true };
  const whole = await wholeOf(response);
  const body = parseObject(whole.body.toString());
  if (!body) throw new Error("it is not JSON");
  return { body, headers, streamed: false };
}

/** Makes one admitted model call, and has it charged however it ends. */
export async function takeTurn(context: TurnContext, item: number, request: Json): Promise<Answered> {
  const { wire, incoming, upstream, overseer, reply } = context;
  const sent = !reply.signal.aborted;
  let answered: Answered;
  try {
    answered = await read(context, await forward(incoming, upstream, JSON.stringify(request), reply.signal), item);
  } catch (error) {
    const unread = new ProviderFailure(`The provider's reply could not be read: ${messageOf(error)}.`, true);
    const failure = error instanceof ProviderFailure ? error : unread;
    const words = reply.signal.aborted ? "The program hung up." : failure.message.toWellFormed();
    await overseer.endTurn(item, { failure: words, charged: sent && failure.charged, usage: null });
    throw failure;
  }
  const { body } = answered;
  const said = wire.said(body, request);
  const text = said
    .flatMap(wire.see)
    .flatMap((each) => (each.role === "assistant" && each.text) || [])
    .join("\n");
  const calls = wire.callsOf(body).map(readCall);
  const counted = wire.tokens(body.usage);
  const usage = counted?.output === 0 && (text !== "" || calls.length > 0) ? null : counted;
  if (body.error) {
    const failure = `The provider failed: ${recorded(String(objectOf(body.error).message), 2000)}`;
    await overseer.endTurn(item, { failure, charged: true, usage });
  } else {
    const written = usage ? 0 : estimateTokens(JSON.stringify(said));
    await overseer.endTurn(item, { text: recorded(text), calls, cut_off: wire.isCutOff(body), usage, written });
  }
  return answered;
}
