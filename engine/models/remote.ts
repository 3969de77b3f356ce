import type { LanguageModelMiddleware } from "ai";
import { estimateTokens } from "../policy/budget/spend.ts";
import type { ModelSettings } from "../settings/schema.ts";
import { withCaching } from "./caching.ts";
import { CarriedParts } from "./carried.ts";
import { CarriedTurn } from "./carried-turn.ts";
import { endingOf, noteStop, type Stop } from "./endings.ts";
import { dissect, type Explanation, explainFailure } from "./failures.ts";
import { NativeArguments } from "./native-arguments.ts";
import { contextWindowOf, priceOf } from "./prices.ts";
import { sdkMessages } from "./sdk-messages.ts";
import { retryAfterMs, Silence, splitAddress, withQuery } from "./transport.ts";
import type { Model, ModelFailure, ModelReply, ModelRequest } from "./types.ts";
import { tokensOf } from "./usage.ts";
import { callOptions, languageModel, thinkingWithin } from "./wires.ts";

const MAX_RETRIES = 2;
const MAX_REPLY_CHARS = 2_000_000;

/** The SDK would print a warning for each setting that it fits to a model, on every turn. */
const unwarned: LanguageModelMiddleware = {
  wrapStream: async ({ doStream }) => {
    const result = await doStream();
    const stream: typeof result.stream = result.stream.pipeThrough(
      new TransformStream({
        transform: (part, next) => next.enqueue(part.type === "stream-start" ? { ...part, warnings: [] } : part),
      }),
    );
    return { ...result, stream };
  },
};

/** An SDK's model is slow to make, so it serves one call after another, each through that call's own `fetch`. */
interface Line {
  model?: Awaited<ReturnType<typeof languageModel>>;
  fetch: typeof fetch;
}

const closed: typeof fetch = () => Promise.reject(new Error("the call has ended"));

const modelOn = (line: Line, settings: ModelSettings, key: string | null): ReturnType<typeof languageModel> =>
  languageModel(settings, key, (input, init) => line.fetch(input, init));

async function complete(
  settings: ModelSettings,
  key: string | null,
  request: ModelRequest,
  line: Line,
): Promise<ModelReply | ModelFailure> {
  const { jsonSchema, streamText, wrapLanguageModel } = await import("ai");
  const reply: ModelReply = { ok: true, text: "", tool_calls: [], cut_off: false, usage: null };
  const native = new NativeArguments();
  const giveUp = new AbortController();
  let turnedDown: unknown = null;
  const { base, query } = splitAddress(settings.base_url);
  const silence = new Silence(settings.timeout_s, () => {
    const suggested_action = "Check the server, or raise the model's timeout_s in Settings.";
    giveUp.abort({ message: `${base} sent nothing for ${settings.timeout_s} s.`, suggested_action });
  });
  let attempts = 0;
  let lastTrouble = "";
  let accepted = false;
  let isLimited = false;
  let written = "";
  const { provider } = settings;
  line.fetch = async (input, init) => {
    if (attempts++ > 0) {
      silence.end();
      await request.beforeRetry?.().catch((reason: unknown) => {
        turnedDown = reason;
        giveUp.abort();
        throw reason;
      });
      // Gemini sends a very long reply over several requests.
      if (provider !== "gemini" || !accepted)
        request.onRetry?.(`The model's server ${lastTrouble}. Trying again (${attempts} of ${MAX_RETRIES + 1}).`);
    }
    lastTrouble = "could not be reached";
    const response = await silence.fetch(
      withQuery(`${input}`, query),
      thinkingWithin(request.maxOutputTokens, settings, withCaching(init, settings, request)),
    );
    lastTrouble = `answered ${response.status}`;
    accepted ||= response.ok;
    if (response.status === 429 && request.pacesItself) {
      const limited = { statusCode: 429, responseBody: await response.text() };
      giveUp.abort({ ...explainFailure(limited, settings, key), retry_after_ms: retryAfterMs(response.headers) });
      isLimited = true;
      throw giveUp.signal.reason;
    }
    return provider === "anthropic" || provider === "gemini" ? native.watchEvents(response) : response;
  };

  try {
    line.model ??= await modelOn(line, settings, key);
    const { fullStream } = streamText({
      model: wrapLanguageModel({
        model: line.model,
        middleware: [native.middleware, unwarned],
      }),
      system: request.system,
      messages: sdkMessages(request, provider),
      tools: Object.fromEntries(
        request.tools.map(({ name, description, parameters }) => [
          name,
          { description, inputSchema: jsonSchema(parameters) },
        ]),
      ),
      maxOutputTokens: request.maxOutputTokens,
      temperature: settings.temperature,
      ...callOptions(settings),
      maxRetries: MAX_RETRIES,
      abortSignal: AbortSignal.any([request.signal, giveUp.signal]),
      // Errors arrive in the stream. By default they are printed as well, with the request in them.
      onError: () => {},
      include: { rawChunks: true },
    });
    const carried = new CarriedParts();
    const turn = provider === "anthropic" || provider === "openai-compatible" ? null : new CarriedTurn();
    const stop: Stop = { reason: "", refusal: null };
    for await (const part of fullStream) {
      written += "text" in part ? part.text : "delta" in part ? part.delta : "";
      turn?.note(part);
      if (written.length + (turn ?? carried).size > MAX_REPLY_CHARS) {
        giveUp.abort({
          message: `The reply passed the limit of ${MAX_REPLY_CHARS} characters.`,
          suggested_action: "Check the server.",
        });
      }
      giveUp.signal.throwIfAborted();
      if (part.type === "error") throw part.error;
      if (part.type === "raw") {
        noteStop(stop, part.rawValue);
        carried.note(part.rawValue);
      } else if (part.type === "text-delta") {
        reply.text += part.text;
        request.onText?.(part.text);
      } else if (part.type === "tool-call") {
        const extra = carried.ofCall(part.toolCallId, part.providerMetadata?.endpoint?.thoughtSignature);
        reply.tool_calls.push(
          native.restore({ id: part.toolCallId, name: part.toolName, arguments: part.input, ...extra }),
        );
      } else if (part.type === "finish-step") {
        if (stop.reason === "") break;
        const usage = tokensOf(settings.provider, part.usage, written !== "");
        const count = usage ? { usage } : { usage, estimated_output: estimateTokens(written) };
        const ending = endingOf(stop);
        if (typeof ending !== "string")
          return { ok: false, cause: "no_answer", ...ending, text: reply.text, maybe_charged: true, ...count };
        if (ending === "called" && reply.tool_calls.length === 0) reply.call_lost = true;
        const cut_off = ending === "cut_off";
        return { ...reply, cut_off, ...count, ...(turn ?? carried).ofReply(cut_off) };
      }
    }
    throw new Error("the stream ended before the model had finished");
  } catch (error) {
    request.signal.throwIfAborted();
    if (turnedDown) throw turnedDown;
    const explanation: Explanation = giveUp.signal.reason ?? explainFailure(error, settings, key);
    const { network } = dissect(error);
    // The Responses API accepts a prompt that is too long, and refuses it in the stream.
    const unread = explanation.cause === "too_long" && written === "";
    const maybe_charged =
      (accepted && !unread) || (giveUp.signal.aborted && !isLimited) || network === "UND_ERR_SOCKET";
    return { ok: false, ...explanation, text: reply.text, maybe_charged, estimated_output: estimateTokens(written) };
  } finally {
    silence.end();
    giveUp.abort();
  }
}

/** A model behind an endpoint, on any of the wires. */
export function remoteModel(settings: ModelSettings, key: string | null): Model {
  const idle: Line[] = [];
  return {
    info: { name: settings.model, provider: settings.provider, scripted: false, price: priceOf(settings) },
    origin: { endpoint: settings },
    keyless: !key,
    nativeTools: settings.native_tools,
    seesPictures: settings.sees_pictures,
    maxOutputTokens: settings.max_output_tokens,
    contextWindow: contextWindowOf(settings),
    async complete(request) {
      const line = idle.pop() ?? { fetch: closed };
      const result = await complete(settings, key, request, line);
      // After a failure the SDK may still be at work on it.
      if (result.ok) idle.push(Object.assign(line, { fetch: closed }));
      return result;
    },
  };
}
