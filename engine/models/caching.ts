import type { ModelSettings } from "../settings/schema.ts";
import type { ModelRequest } from "./types.ts";

/** What Anthropic and Alibaba charge for a write to a five-minute cache, against plain input. */
export const WRITE_PREMIUM = 1.25;

/** OpenRouter's other models cache unasked, or not at all. */
const ASKED_ON_OPENROUTER = /^~?anthropic\/|^qwen\/(qwen3-max|qwen-plus|qwen3\.6-plus|qwen3-coder-(plus|flash))(:|$)/;

/** Unless the person says so, no server is sent a field that it is not known to take. */
export function asksForCaching({ prompt_caching, provider, base_url, model, local }: ModelSettings): boolean {
  if (prompt_caching !== undefined) return prompt_caching;
  if (URL.parse(base_url)?.hostname === "openrouter.ai") return ASKED_ON_OPENROUTER.test(model);
  return provider === "anthropic" && !local && /claude/i.test(model);
}

interface Turn {
  role?: string;
  content?: string | null | { type: string; text?: string; cache_control?: object }[];
}

function mark(blocks: Turn["content"]): void {
  const last = Array.isArray(blocks) ? blocks.at(-1) : undefined;
  if (last) last.cache_control = { type: "ephemeral" };
}

/**
 * Marks three places, of the four allowed: the end of the system prompt, which other tasks share; the end of the
 * prompt before, since a server looks back only 20 blocks from a mark; and the end of this one.
 */
function marked(json: string): string {
  const body: { system?: Turn["content"]; messages?: Turn[] } = JSON.parse(json);
  const { system, messages = [] } = body;
  // Only a block can bear a mark. Every turn takes that form, so that it reads the same once the mark has moved on.
  for (const turn of messages)
    if (turn.role !== "assistant" && typeof turn.content === "string" && turn.content.trim() !== "")
      turn.content = [{ type: "text", text: turn.content }];
  mark(system ?? messages.find(({ role }) => role === "system")?.content);
  mark(messages[messages.findLastIndex(({ role }) => role === "assistant") - 1]?.content);
  mark(messages.at(-1)?.content);
  return JSON.stringify(body);
}

/** The HTTP request of a model call, with `cache_control` in it where caching must be asked for. */
export function withCaching(
  init: RequestInit | undefined,
  settings: ModelSettings,
  { tools, messages }: ModelRequest,
): RequestInit | undefined {
  // With no tools, the first reply is usually the last, and nothing would read what was written at a premium.
  const goesOn = tools.length > 0 || messages.some(({ role }) => role === "assistant");
  if (!goesOn || !asksForCaching(settings) || typeof init?.body !== "string") return init;
  return { ...init, body: marked(init.body) };
}
