import { createRequire } from "node:module";
import type { ModelPrice } from "@pydantic/genai-prices";
import type { Price, Rates } from "../policy/budget/spend.ts";
import type { ModelSettings } from "../settings/schema.ts";

/** What the price list says of a model. Null is unknown. */
export interface Listing {
  price: Price | null;
  context_window: number | null;
}

/** The library's own patterns also match a host that only begins like a provider's. */
const PROVIDERS = new Map([
  ["api.anthropic.com", "anthropic"],
  ["api.cerebras.ai", "cerebras"],
  ["api.deepseek.com", "deepseek"],
  ["api.fireworks.ai", "fireworks"],
  ["api.groq.com", "groq"],
  ["api.mistral.ai", "mistral"],
  ["api.moonshot.ai", "moonshotai"],
  ["api.openai.com", "openai"],
  ["api.together.xyz", "together"],
  ["api.x.ai", "x-ai"],
  ["generativelanguage.googleapis.com", "google"],
  ["openrouter.ai", "openrouter"],
]);
const AZURE = /\.(openai|cognitiveservices|services\.ai)\.azure\.com$/;
/** Charges on any call that its counts of input and output do not show. */
const UNCOUNTED = ["requests_kcount", "output_reasoning_mtok", "output_citation_mtok"];
const HOUR_MS = 3_600_000;

function ratesFor(prices: ModelPrice, promptTokens: number): Rates | null {
  const [input, output, read, write] = ["input", "output", "cache_read", "cache_write"].map((kind) => {
    const price = prices[`${kind}_mtok`];
    if (typeof price !== "object") return price;
    return price.tiers.findLast(({ start }) => promptTokens > start)?.price ?? price.base;
  });
  if (input === undefined || output === undefined) return null;
  return {
    input_usd_per_million: input,
    output_usd_per_million: output,
    ...(read !== undefined && { cache_read_usd_per_million: read }),
    ...(write !== undefined && { cache_write_usd_per_million: write }),
  };
}

function priceFrom(prices: ModelPrice): Price | null {
  const base = ratesFor(prices, 0);
  if (!base || UNCOUNTED.some((key) => key in prices)) return null;
  const starts = Object.values(prices).flatMap((price) => (typeof price === "object" ? price.tiers : []));
  const tiers = [...new Set(starts.map(({ start }) => start))]
    .sort((a, b) => a - b)
    .map((above_tokens) => ({ above_tokens, ...(ratesFor(prices, above_tokens + 1) ?? base) }));
  return { ...base, ...(tiers.length > 0 && { tiers }), list: true };
}

/** Only a provider's own address has a listing: any server can call its model "gpt-4o". */
export function listingOf({ base_url, model }: Pick<ModelSettings, "base_url" | "model">): Listing {
  const host = URL.parse(base_url)?.hostname ?? "";
  const providerId = AZURE.test(host) ? "azure" : PROVIDERS.get(host);
  if (!providerId) return { price: null, context_window: null };
  // Loaded on first use, and by `require` because `remoteModel` is synchronous. Only `updatePrices` would fetch anything.
  const library: typeof import("@pydantic/genai-prices") = createRequire(import.meta.url)("@pydantic/genai-prices");
  const name = providerId === "google" ? model.replace(/^models\//, "") : model;
  const inHours = (hours: number) =>
    library.calcPrice({}, name, { providerId, timestamp: new Date(Date.now() + hours * HOUR_MS) });
  const found = inHours(0);
  if (!found) return { price: null, context_window: null };
  const context_window = found.model.context_window ?? null;
  // The library leaves a price out both where it is zero and where it is not by the token.
  if (providerId === "openrouter" && name.endsWith(":free") && Object.keys(found.model_price).length === 0)
    return { price: { input_usd_per_million: 0, output_usd_per_million: 0, list: true }, context_window };
  // A run keeps one price, so where that goes by the hour it is the day's highest.
  const day = Array.isArray(found.model.prices) ? Array.from({ length: 24 }, (_, hour) => inHours(hour)) : [found];
  const [price = null] = day
    .flatMap((then) => priceFrom(then?.model_price ?? {}) ?? [])
    .sort((a, b) => b.input_usd_per_million - a.input_usd_per_million);
  return { price, context_window };
}
