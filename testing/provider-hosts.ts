// What each hosted provider demands of a request, and the errors that it answers with.
import type { IncomingHttpHeaders } from "node:http";
import type { ModelSettings } from "../engine/settings/schema.ts";
import type { WireReply } from "./model-server.ts";

export const HOST_KEY = "sk-test";
export const HOST_LIMITS = { promptChars: 50_000, replyTokens: 30_000 };

type Trouble = "key" | "model" | "prompt" | "reply" | "credit" | "rate" | "down";

export interface Host {
  provider: ModelSettings["provider"];
  /** What a person adds to the host's name, in the model's address. */
  root: string;
  model: string;
  /** The path of a call, less the model's name, and that of the list of models. */
  call: RegExp;
  list: string;
  keyIn: [header: string, prefix: string];
  errors: Record<Trouble, WireReply>;
}

const failing = (status: number, body: object): WireReply => ({ status, body: JSON.stringify(body) });
const openAi = (status: number, code: string | number | null, message: string) =>
  failing(status, { error: { message, type: "invalid_request_error", param: null, code } });
const anthropic = (status: number, type: string, message: string) =>
  failing(status, { type: "error", error: { type, message } });
const google = (code: number, status: string, message: string) => failing(code, { error: { code, message, status } });

const CHAT_ERRORS: Host["errors"] = {
  key: openAi(401, "invalid_api_key", "Incorrect API key provided."),
  model: openAi(404, "model_not_found", "The model does not exist or you do not have access to it."),
  prompt: openAi(400, "context_length_exceeded", "This model's maximum context length is 128000 tokens."),
  reply: openAi(400, "invalid_value", "max_tokens is too large: 40000. This model supports at most 30000."),
  credit: failing(429, {
    error: { message: "No credits remain.", type: "insufficient_quota", code: "credit_balance_exhausted" },
  }),
  rate: openAi(429, "rate_limit_exceeded", "Rate limit reached on tokens per min."),
  down: openAi(503, "server_is_overloaded", "The engine is currently overloaded."),
};

const RESPONSES_ERRORS: Host["errors"] = {
  ...CHAT_ERRORS,
  // The request is accepted, and the error comes in its stream.
  prompt: {
    lastEvent: {
      type: "error",
      sequence_number: 1,
      error: {
        type: "invalid_request_error",
        code: "context_length_exceeded",
        param: "input",
        message: "Your input exceeds the context window of this model.",
      },
    },
  },
  reply: openAi(400, "integer_above_max_value", "Invalid 'max_output_tokens': integer above maximum value."),
};

const bearer: Host["keyIn"] = ["authorization", "Bearer "];

export const HOSTS = {
  "OpenAI's Chat Completions": {
    provider: "openai-compatible",
    root: "/v1",
    model: "gpt-4.1",
    call: /^\/v1\/chat\/completions$/,
    list: "/v1/models",
    keyIn: bearer,
    errors: CHAT_ERRORS,
  },
  OpenRouter: {
    provider: "openai-compatible",
    root: "/api/v1",
    model: "anthropic/claude-sonnet-4.5",
    call: /^\/api\/v1\/chat\/completions$/,
    list: "/api/v1/models",
    keyIn: bearer,
    errors: {
      key: openAi(401, 401, "User not found."),
      model: openAi(400, 400, "other-model is not a valid model ID"),
      prompt: openAi(400, 400, "This endpoint's maximum context length is 200000 tokens."),
      reply: failing(400, {
        error: { code: 400, message: "Provider returned error", metadata: { raw: "max_tokens: 40000 > 30000" } },
      }),
      credit: openAi(402, 402, "This request requires more credits, or fewer max_tokens."),
      rate: openAi(429, 429, "Rate limit exceeded."),
      down: openAi(502, 502, "Provider returned error"),
    },
  },
  "OpenAI's Responses": {
    provider: "openai-responses",
    root: "/v1",
    model: "gpt-5",
    call: /^\/v1\/responses$/,
    list: "/v1/models",
    keyIn: bearer,
    errors: RESPONSES_ERRORS,
  },
  "Azure OpenAI": {
    provider: "azure",
    root: "/",
    model: "our-deployment",
    call: /^\/openai\/v1\/responses$/,
    list: "/openai/v1/models",
    keyIn: ["api-key", ""],
    errors: {
      ...RESPONSES_ERRORS,
      key: failing(401, { error: { code: "401", message: "Access denied due to invalid subscription key." } }),
      model: failing(404, { error: { code: "DeploymentNotFound", message: "The API deployment does not exist." } }),
    },
  },
  Anthropic: {
    provider: "anthropic",
    root: "/v1",
    model: "claude-sonnet-4-5",
    call: /^\/v1\/messages$/,
    list: "/v1/models",
    keyIn: ["x-api-key", ""],
    errors: {
      key: anthropic(401, "authentication_error", "invalid x-api-key"),
      model: anthropic(404, "not_found_error", "model: other-model"),
      prompt: anthropic(400, "invalid_request_error", "prompt is too long: 210000 tokens > 200000 maximum"),
      reply: anthropic(400, "invalid_request_error", "max_tokens: 40000 > 30000, which is the maximum allowed"),
      credit: anthropic(402, "billing_error", "There is a problem with your billing."),
      rate: anthropic(429, "rate_limit_error", "This request would exceed your rate limit. Reduce the prompt length."),
      down: anthropic(529, "overloaded_error", "Overloaded"),
    },
  },
  Gemini: {
    provider: "gemini",
    root: "/v1beta",
    model: "gemini-3-pro-preview",
    call: /^\/v1beta\/models\/[^/]+:streamGenerateContent$/,
    list: "/v1beta/models",
    keyIn: ["x-goog-api-key", ""],
    errors: {
      key: google(400, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key."),
      model: google(
        404,
        "NOT_FOUND",
        "models/other-model is not found for API version v1beta, or is not supported for generateContent.",
      ),
      prompt: google(
        400,
        "INVALID_ARGUMENT",
        "The input token count (1196265) exceeds the maximum number of tokens allowed (1048575).",
      ),
      reply: google(
        400,
        "INVALID_ARGUMENT",
        "It has a maxOutputTokens value of 40000 but the supported range is from 1 to 30001.",
      ),
      credit: google(429, "RESOURCE_EXHAUSTED", "Your prepayment credits are depleted."),
      rate: google(429, "RESOURCE_EXHAUSTED", "You exceeded your current quota, please check your plan."),
      down: google(503, "UNAVAILABLE", "The model is overloaded."),
    },
  },
} satisfies Record<string, Host>;

interface Sized {
  model?: string;
  max_tokens?: number;
  max_output_tokens?: number;
  generationConfig?: { maxOutputTokens?: number };
}

/** The host's refusal of a call, or with no body of a request for its models. */
export function hostRefusal(host: Host, url: string, headers: IncomingHttpHeaders, body?: Sized): WireReply | null {
  const { pathname, searchParams } = new URL(url, "http://stand-in");
  if (body ? !host.call.test(pathname) : pathname !== host.list) return { status: 404, body: "404 page not found" };
  if (headers[host.keyIn[0]] !== host.keyIn[1] + HOST_KEY) return host.errors.key;
  if (host.provider === "anthropic" && !headers["anthropic-version"])
    return { status: 400, text: "anthropic-version: header is required" };
  if (!body) return null;
  if (host.provider === "gemini" && searchParams.get("alt") !== "sse") return { status: 400, text: "alt must be sse" };
  if ((body.model ?? /models\/(.*):/.exec(pathname)?.[1]) !== host.model) return host.errors.model;
  const limit = body.max_tokens ?? body.max_output_tokens ?? body.generationConfig?.maxOutputTokens ?? 0;
  if (limit > HOST_LIMITS.replyTokens) return host.errors.reply;
  return JSON.stringify(body).length > HOST_LIMITS.promptChars ? host.errors.prompt : null;
}

/** Two models that can be called, over two pages where the provider has pages. */
export function listingFor(url: string, host?: Host): object {
  if (host?.provider === "gemini") {
    const model = (name: string, method = "generateContent") => ({
      name: `models/${name}`,
      supportedGenerationMethods: [method],
    });
    return url.includes("pageToken=next")
      ? { models: [model("other-model"), model("embedder", "embedContent")] }
      : { models: [model("test-model")], nextPageToken: "next" };
  }
  if (host && host.provider !== "anthropic") return { data: [{ id: "test-model" }, { id: "other-model" }] };
  return url.includes("after_id")
    ? { data: [{ id: "other-model" }] }
    : { data: [{ id: "test-model" }], has_more: true, last_id: "test-model" };
}
