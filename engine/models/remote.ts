import type { LanguageModel } from "ai";
import { estimateTokens } from "../policy/budget/spend.ts";
import type { ModelSettings } from "../settings/schema.ts";
import { withCaching } from "./caching.ts";
import { CarriedParts } from "./carried.ts";
import { endingOf, noteStop, type Stop } from "./endings.ts";
import { dissect, type Explanation, explainFailure } from "./failures.ts";
import { NativeArguments } from "./native-arguments.ts";
import { contextWindowOf, priceOf } from "./prices.ts";
import { sdkMessages } from "./sdk-messages.ts";
import { Silence, splitAddress } from "./transport.ts";
import type { Model, ModelFailure, ModelReply, ModelRequest } from "./types.ts";
import { tokensOf } from "./usage.ts";

const MAX_RETRIES = 2;
const MAX_REPLY_CHARS = 2_000_000;

// The SDK is imported on first use, which keeps it out of every start-up.
async function languageModel(
  { provider, base_url, model }: ModelSettings,
  key: string | null,
  fetch: typeof globalThis.fetch,
): Promise<Exclude<LanguageModel, string>> {
  if (provider === "anthropic") {
    const { createAnthropic } = await import("@ai-sdk/anthropic");
    // Never undefined: the SDK would then send ANTHROPIC_API_KEY to whatever address this is.
    return createAnthropic({ baseURL: base_url, apiKey: key ?? "", fetch })(model);
  }
  const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
  return createOpenAICompatible({
    name: "endpoint",
    baseURL: base_url,
    apiKey: key ?? undefined,
    includeUsage: true,
    fetch,
    // OpenAI's reasoning models refuse max_tokens, which is the only name that some other servers know.
    transformRequestBody: ({ max_tokens, ...body }) =>
      new URL(base_url).hostname === "api.openai.com"
        ? { ...body, max_completion_tokens: max_tokens }
        : { ...body, max_tokens },
  })(model);
}

async function complete(
  settings: ModelSettings,
  key: string | null,
  request: ModelRequest,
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
  let written = "";
  const watchedFetch: typeof fetch = async (input, init) => {
    if (attempts++ > 0) {
      silence.end();
      await request.beforeRetry?.().catch((reason: unknown) => {
        turnedDown = reason;
        giveUp.abort();
        throw reason;
      });
      request.onRetry?.(`The model's server ${lastTrouble}. Trying again (${attempts} of ${MAX_RETRIES + 1}).`);
    }
    lastTrouble = "could not be reached";
    const response = await silence.fetch(`${input}${query}`, withCaching(init, settings, request));
    lastTrouble = `answered ${response.status}`;
    accepted ||= response.ok;
    return settings.provider === "anthropic" ? native.watchEvents(response) : response;
  };

  try {
    const { fullStream } = streamText({
      model: wrapLanguageModel({
        model: await languageModel({ ...settings, base_url: base }, key, watchedFetch),
        middleware: native.middleware,
      }),
      system: request.system,
      messages: sdkMessages(request),
      tools: Object.fromEntries(
        request.tools.map(({ name, description, parameters }) => [
          name,
          { description, inputSchema: jsonSchema(parameters) },
        ]),
      ),
      maxOutputTokens: request.maxOutputTokens,
      temperature: settings.temperature,
      maxRetries: MAX_RETRIES,
      abortSignal: AbortSignal.any([request.signal, giveUp.signal]),
      // Errors arrive in the stream. By default they are printed as well, with the request in them.
      onError: () => {},
      include: { rawChunks: true },
    });
    const carried = new CarriedParts();
    const stop: Stop = { reason: "", refusal: null };
    for await (const part of fullStream) {
      written += "text" in part ? part.text : "delta" in part ? part.delta : "";
      if (written.length + carried.size > MAX_REPLY_CHARS) {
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
          return { ok: false, ...ending, cause: "no_answer", text: reply.text, maybe_charged: true, ...count };
        if (ending === "called" && reply.tool_calls.length === 0) reply.call_lost = true;
        const cut_off = ending === "cut_off";
        return { ...reply, cut_off, ...count, ...carried.ofReply(cut_off) };
      }
    }
    throw new Error("the stream ended before the model had finished");
  } catch (error) {
    request.signal.throwIfAborted();
    if (turnedDown) throw turnedDown;
    const explanation: Explanation = giveUp.signal.reason ?? explainFailure(error, settings, key);
    const { network } = dissect(error);
    const maybe_charged = accepted || giveUp.signal.aborted || network === "UND_ERR_SOCKET";
    return { ok: false, ...explanation, text: reply.text, maybe_charged, estimated_output: estimateTokens(written) };
  } finally {
    silence.end();
    giveUp.abort();
  }
}

/** A model behind an OpenAI-compatible or Anthropic endpoint. */
export function remoteModel(settings: ModelSettings, key: string | null): Model {
  return {
    info: { name: settings.model, provider: settings.provider, scripted: false, price: priceOf(settings) },
    origin: { endpoint: settings },
    nativeTools: settings.native_tools,
    maxOutputTokens: settings.max_output_tokens,
    contextWindow: contextWindowOf(settings),
    complete: (request) => complete(settings, key, request),
  };
}
