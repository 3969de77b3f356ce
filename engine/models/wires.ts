import type { LanguageModel, streamText } from "ai";
import type { ModelSettings } from "../settings/schema.ts";
import { splitAddress } from "./transport.ts";

type SdkModel = Exclude<LanguageModel, string>;
type CallOptions = Pick<Parameters<typeof streamText>[0], "reasoning" | "providerOptions">;

/** The address that a wire's paths are added to. Azure's portal shows a resource's without the API's own path. */
export function baseOf({ provider, base_url }: Pick<ModelSettings, "provider" | "base_url">): string {
  const { base } = splitAddress(base_url);
  if (provider !== "azure") return base;
  return new URL(base).pathname === "/" ? `${base}/openai/v1` : base.replace(/\/openai$/, "/openai/v1");
}

/** Each SDK is imported on first use, which keeps it out of every start-up. */
export async function languageModel(
  settings: ModelSettings,
  key: string | null,
  fetch: typeof globalThis.fetch,
): Promise<SdkModel> {
  const { provider, model } = settings;
  // The key is never undefined: an SDK would then send its own variable, such as OPENAI_API_KEY, to this address.
  const options = { baseURL: baseOf(settings), apiKey: key ?? "", fetch };
  switch (provider) {
    case "anthropic":
      return (await import("@ai-sdk/anthropic")).createAnthropic(options)(model);
    case "openai-responses":
      return (await import("@ai-sdk/openai")).createOpenAI(options).responses(model);
    case "azure":
      return (await import("@ai-sdk/azure")).createAzure(options).responses(model);
    case "gemini":
      return (await import("@ai-sdk/google")).createGoogle(options)(model);
    case "openai-compatible":
      return (await import("@ai-sdk/openai-compatible")).createOpenAICompatible({
        ...options,
        name: "endpoint",
        apiKey: key ?? undefined,
        includeUsage: true,
        // OpenAI's reasoning models refuse max_tokens, which is the only name that some other servers know.
        transformRequestBody: ({ max_tokens, ...body }) =>
          new URL(options.baseURL).hostname === "api.openai.com"
            ? { ...body, max_completion_tokens: max_tokens }
            : { ...body, max_tokens },
      })(model);
  }
}

/** The SDKs turn one scale of effort into each provider's own. */
export function callOptions({ provider, reasoning_effort: reasoning }: ModelSettings): CallOptions {
  if (provider !== "openai-responses" && provider !== "azure") return { reasoning };
  // The SDK tells a reasoning model by its name, which on Azure is the person's own. Summaries need a verified account.
  const openai = { store: false, reasoningSummary: null, ...(reasoning && { forceReasoning: true }) };
  return { reasoning, providerOptions: { openai } };
}

const LEAST_THINKING = 1024;
const THINKING_SHARE = { none: 0, minimal: 0, low: 0.25, medium: 0.5, high: 0.75, xhigh: 0.85, max: 0.9 };

interface ClaudeMessage {
  role: string;
  content: { type: string }[];
}

/** With a budget, a tool loop under way must begin with thinking. After a shortening it no longer does. */
function mayThink(messages: readonly ClaudeMessage[]): boolean {
  const asked = messages.findLastIndex(({ role, content }) => role === "user" && content[0]?.type !== "tool_result");
  return messages[asked + 1]?.content[0]?.type.endsWith("thinking") ?? true;
}

/**
 * Older Claude models take a budget for thinking, which the SDK adds to the reply's limit. That would pass what was
 * reserved under a ceiling, so here the budget is a share of the limit. With too little room there is no thinking.
 */
export function thinkingWithin(
  limit: number,
  { provider, reasoning_effort }: ModelSettings,
  init: RequestInit | undefined,
): RequestInit | undefined {
  if (provider !== "anthropic" || !reasoning_effort || typeof init?.body !== "string") return init;
  if (!init.body.includes('"budget_tokens"')) return init;
  const body: { max_tokens: number; thinking?: { type: string }; messages: ClaudeMessage[] } = JSON.parse(init.body);
  if (body.thinking?.type !== "enabled") return init;
  const max_tokens = Math.min(limit, body.max_tokens);
  const budget_tokens = Math.max(LEAST_THINKING, Math.floor(max_tokens * THINKING_SHARE[reasoning_effort]));
  const thinking =
    budget_tokens < max_tokens && mayThink(body.messages) ? { ...body.thinking, budget_tokens } : undefined;
  return { ...init, body: JSON.stringify({ ...body, max_tokens, thinking }) };
}
