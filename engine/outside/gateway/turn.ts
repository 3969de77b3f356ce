import { messageOf } from "../../core/halt.ts";
import { estimateTokens } from "../../policy/budget/spend.ts";
import { eventsOf, forward, headersOf, type Incoming, ProviderFailure, wholeOf, withoutKey } from "./forward.ts";
import { isJson, type Json, objectOf, parseObject, stringOf } from "./json.ts";
import type { Overseer, Upstream } from "./oversight.ts";
import { JSON_TYPE, type Reply } from "./reply.ts";
import { readCall, recorded } from "./transcript.ts";
import type { Splice, Wire } from "./wires/wire.ts";

/**
 * Pictures and files are not paid for by the letter, and what they do cost cannot be known beforehand.
 * With {2000,} a file of some megabytes would overflow the stack.
 */
const BLOB = /(?<![\w+/-])[\w+/-]{2000}[\w+/-]*/g;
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

/** One model call. `written` is all that the model has streamed, its thinking and its calls too. */
interface Call {
  item: number;
  written: string;
}

const WRITTEN = /^(delta|content|text|thinking|reasoning(_content)?|tool_calls|function|arguments|partial_json)$/;

function writtenIn(piece: unknown): string {
  if (Array.isArray(piece)) return piece.map(writtenIn).join("");
  if (!isJson(piece)) return stringOf(piece);
  return writtenIn(Object.keys(piece).flatMap((key) => (WRITTEN.test(key) ? piece[key] : [])));
}

async function readStream(context: TurnContext, splice: Splice, response: Response, call: Call): Promise<Answered> {
  const { wire, upstream, overseer, reply } = context;
  const headers = headersOf(response, upstream);
  let done = false;
  for await (const batch of eventsOf(response)) {
    let [frames, words] = ["", ""];
    try {
      for (const data of batch) {
        if (data === null) frames += ": waiting\n\n";
        done ||= data?.trim() === "[DONE]";
        if (!data || done) continue;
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
        call.written += writtenIn(event.delta ?? event.choices);
        const { pass, text } = splice.take(withoutKeyIn(event, upstream));
        frames += pass.map(wire.frame).join("");
        words += text;
      }
    } finally {
      // A long call would otherwise leave the program's connection silent.
      if (batch.length > 0) reply.stream(frames || ": waiting\n\n", headers);
      if (words) void overseer.text(call.item, words);
    }
  }
  const body = splice.endReply(done);
  if (!body) throw new Error("it stopped short");
  return { body, headers, streamed: true };
}

/** An error can also come within a reply whose status is 200. */
function withoutKeyIn(reply: Json, upstream: Upstream): Json {
  const failed = reply.error || objectOf(reply.response).error;
  return failed ? objectOf(parseObject(withoutKey(JSON.stringify(reply), upstream))) : reply;
}

async function read(context: TurnContext, response: Response, call: Call): Promise<Answered> {
  const { splice, upstream } = context;
  if (splice && !response.headers.get("content-type")?.includes("json"))
    return readStream(context, splice, response, call);
  const { headers, body: bytes } = await wholeOf(response, upstream);
  const text = bytes.toString();
  const body = parseObject(text);
  if (body) return { body: withoutKeyIn(body, upstream), headers, streamed: false };
  // Some servers call their streams JSON.
  if (splice) return readStream(context, splice, new Response(text, { headers }), call);
  throw new Error("it is not JSON");
}

/** Makes one admitted model call, and has it charged however it ends. */
export async function takeTurn(context: TurnContext, item: number, request: Json): Promise<Answered> {
  const { wire, incoming, upstream, overseer, reply } = context;
  const sent = !reply.signal.aborted;
  const call = { item, written: "" };
  let answered: Answered;
  try {
    answered = await read(context, await forward(incoming, upstream, JSON.stringify(request), reply.signal), call);
  } catch (error) {
    const unread = new ProviderFailure(`The provider's reply could not be read: ${messageOf(error)}.`, true);
    const failure = error instanceof ProviderFailure ? error : unread;
    const words = reply.signal.aborted ? "The program hung up." : failure.message.toWellFormed();
    const written = estimateTokens(call.written);
    await overseer.endTurn(item, { failure: words, charged: sent && failure.charged, usage: null, written });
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
  const written = usage ? 0 : estimateTokens(JSON.stringify(said));
  if (body.error) {
    const why = stringOf(objectOf(body.error).message) || JSON.stringify(body.error);
    await overseer.endTurn(item, {
      failure: `The provider failed: ${recorded(why, 2000)}`,
      charged: true,
      usage,
      written,
    });
  } else {
    await overseer.endTurn(item, { text: recorded(text), calls, cut_off: wire.isCutOff(body), usage, written });
  }
  return answered;
}
