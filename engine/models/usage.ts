import { z } from "zod";
import type { TokenCount } from "../policy/budget/spend.ts";
import type { ModelSettings } from "../settings/schema.ts";

/** A figure that is missing, or is no count, adds nothing. */
const count = z.int().min(0).catch(0);

const ChatUsage = z.object({
  prompt_tokens: count,
  completion_tokens: count,
  total_tokens: count,
  prompt_tokens_details: z.object({ cached_tokens: count, cache_write_tokens: count }).nullish().catch(null),
  completion_tokens_details: z.object({ reasoning_tokens: count }).nullish().catch(null),
  // Other servers' names for the same figures.
  reasoning_tokens: count,
  cached_tokens: count,
  prompt_cache_hit_tokens: count,
  cache_read_input_tokens: count,
  cache_creation_input_tokens: count,
});

const SdkUsage = z.object({
  inputTokens: count,
  outputTokens: count,
  inputTokenDetails: z.object({ cacheReadTokens: count, cacheWriteTokens: count }),
});

/** Servers differ in whether a part is within its whole. One that is larger than the whole cannot be. */
const including = (whole: number, part: number): number => (part > whole ? whole + part : whole);

function chatCount(raw: unknown): Required<TokenCount> | null {
  const usage = ChatUsage.safeParse(raw).data;
  if (!usage) return null;
  const { prompt_tokens_details: prompt, completion_tokens_details: completion } = usage;
  const cache_read =
    prompt?.cached_tokens || usage.cached_tokens || usage.prompt_cache_hit_tokens || usage.cache_read_input_tokens;
  const cache_write = prompt?.cache_write_tokens || usage.cache_creation_input_tokens;
  const input = including(usage.prompt_tokens, cache_read + cache_write);
  const written = including(usage.completion_tokens, completion?.reasoning_tokens || usage.reasoning_tokens);
  // Gemini and xAI count thinking in the total and not in the completion, and bill it as output.
  return { input, output: Math.max(written, usage.total_tokens - input), cache_read, cache_write };
}

/** The providers' own SDKs have already added cached tokens to the input, and reasoning to the output. */
function sdkCount(sdk: unknown): Required<TokenCount> | null {
  const usage = SdkUsage.safeParse(sdk).data;
  if (!usage) return null;
  const { cacheReadTokens: cache_read, cacheWriteTokens: cache_write } = usage.inputTokenDetails;
  return { input: usage.inputTokens, output: usage.outputTokens, cache_read, cache_write };
}

/** Every token that a reply is billed for, or null if the provider's figures cannot be a full count. */
export function tokensOf(
  provider: ModelSettings["provider"],
  usage: { raw?: unknown },
  wroteSomething: boolean,
): TokenCount | null {
  const counted = provider === "openai-compatible" ? chatCount(usage.raw) : sdkCount(usage);
  if (!counted || counted.input === 0 || (counted.output === 0 && wroteSomething)) return null;
  const { input, output, cache_read, cache_write } = counted;
  return cache_read + cache_write > 0 ? counted : { input, output };
}
