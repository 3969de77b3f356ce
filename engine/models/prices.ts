import type { Price } from "../policy/budget/spend.ts";
import type { ModelSettings } from "../settings/schema.ts";
import { asksForCaching, WRITE_PREMIUM } from "./caching.ts";
import { listingOf } from "./price-list.ts";

/** The person's own figures, as entered. */
export function ownPrice({ local, price }: ModelSettings): Price | null {
  return local ? { input_usd_per_million: 0, output_usd_per_million: 0 } : price;
}

/** The person's price, else the list price, else null. */
export function priceOf(settings: ModelSettings): Price | null {
  if (settings.local) return ownPrice(settings);
  const listed = listingOf(settings).price;
  const price: Price | null = settings.price ?? listed;
  if (!price || price.cache_write_usd_per_million !== undefined) return price;
  // A write with no price of its own may still cost more than input, and ceilings must allow for that.
  const premium = Math.max(
    asksForCaching(settings) ? WRITE_PREMIUM : 1,
    (listed?.cache_write_usd_per_million ?? 0) / (listed?.input_usd_per_million || 1),
  );
  if (premium === 1) return price;
  const withWrite = <Rates extends Price>(rates: Rates): Rates => ({
    ...rates,
    cache_write_usd_per_million: rates.input_usd_per_million * premium,
  });
  return { ...withWrite(price), ...(price.tiers && { tiers: price.tiers.map(withWrite) }) };
}

export function contextWindowOf(settings: ModelSettings): number | null {
  return settings.context_window ?? listingOf(settings).context_window;
}
