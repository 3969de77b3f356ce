import { z } from "zod";
import { Halt } from "../../policy/halt.ts";
import type { ModelSettings } from "../../settings/schema.ts";
import { explainFailure } from "./failures.ts";
import { remoteModel } from "./remote.ts";

const LIST_TIMEOUT_MS = 15_000;
const MOST_PAGES = 20;

const Page = z.object({
  // Ollama sends null when it has no models.
  data: z.array(z.object({ id: z.string() })).nullable(),
  has_more: z.boolean().nullish(),
  last_id: z.string().nullish(),
});

/** The models that an endpoint offers. Anthropic's list comes in pages. */
export async function listModels(settings: ModelSettings, key: string | null): Promise<string[]> {
  const headers: Record<string, string> =
    settings.provider === "anthropic"
      ? { "x-api-key": key ?? "", "anthropic-version": "2023-06-01" }
      : { ...(key && { authorization: `Bearer ${key}` }) };
  const url = new URL(`${settings.base_url.replace(/\/+$/, "")}/models`);
  const signal = AbortSignal.timeout(LIST_TIMEOUT_MS);
  const names: string[] = [];
  try {
    for (let page = 0; page < MOST_PAGES; page++) {
      const response = await fetch(url, { headers, signal });
      if (!response.ok) throw Object.assign(new Error(response.statusText), { statusCode: response.status });
      const listed = Page.safeParse(await response.json()).data;
      if (!listed) throw new Error("it is not a list of models");
      names.push(...(listed.data ?? []).map(({ id }) => id));
      if (!listed.has_more || !listed.last_id) break;
      url.searchParams.set("after_id", listed.last_id);
    }
  } catch (error) {
    const { message, suggested_action } = explainFailure(error, settings, key);
    throw new Halt("G6_E_MODEL_UNREACHABLE", message, suggested_action);
  }
  return names.sort();
}

/** Asks the model for one word. */
export async function testConnection(
  settings: ModelSettings,
  key: string | null,
): Promise<{ ms: number; usage_reported: boolean }> {
  const began = performance.now();
  const reply = await remoteModel({ ...settings, timeout_s: Math.min(settings.timeout_s, 60) }, key).complete({
    system: "Reply with one word.",
    messages: [{ role: "user", text: "Say ready." }],
    tools: [],
    maxOutputTokens: 16,
    signal: new AbortController().signal,
  });
  if (!reply.ok) throw new Halt("G6_E_MODEL_UNREACHABLE", reply.message, reply.suggested_action);
  return { ms: Math.round(performance.now() - began), usage_reported: reply.usage !== null };
}
