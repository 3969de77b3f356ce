import type { Basis } from "./gauge.ts";

export interface Rates {
  input_usd_per_million: number;
  output_usd_per_million: number;
  /** Left out, each is the price of input. */
  cache_read_usd_per_million?: number;
  cache_write_usd_per_million?: number;
}

export interface Price extends Rates {
  /** In rising order. A call whose prompt is above a tier pays that tier's rates for all of its tokens. */
  tiers?: (Rates & { above_tokens: number })[];
  /** From the price list, and not from the person. */
  list?: true;
}

export interface TokenCount {
  /** With those that were read from a cache or written to one. */
  input: number;
  /** With those spent on reasoning. */
  output: number;
  cache_read?: number;
  cache_write?: number;
}

export interface Spend {
  input_tokens: number;
  output_tokens: number;
  /** Parts of `input_tokens`. Absent when no cache was used. */
  cache_read_tokens?: number;
  cache_write_tokens?: number;
  basis: Basis;
  /** Null when the price is unknown. */
  cost_usd: number | null;
  list_price?: true;
}

/**
 * Meant to be too high. English runs at about four letters a token, so letters and spaces count a third each; digits,
 * punctuation and other scripts can take a token for every byte, so they count that.
 */
export function estimateTokens(text: string): number {
  let light = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === 32 || (code >= 65 && code <= 90) || (code >= 97 && code <= 122)) light++;
  }
  return Buffer.byteLength(text) - light + Math.ceil(light / 3);
}

function ratesAt(price: Price, input: number): Required<Rates> {
  const rates = price.tiers?.findLast(({ above_tokens }) => input > above_tokens) ?? price;
  return {
    input_usd_per_million: rates.input_usd_per_million,
    output_usd_per_million: rates.output_usd_per_million,
    cache_read_usd_per_million: rates.cache_read_usd_per_million ?? rates.input_usd_per_million,
    cache_write_usd_per_million: rates.cache_write_usd_per_million ?? rates.input_usd_per_million,
  };
}

/** The most that a token can cost in a call with this much input, whatever the cache does with it. */
export function highestRates(price: Price, input: number): Rates {
  const { output_usd_per_million, ...inputs } = ratesAt(price, input);
  return { input_usd_per_million: Math.max(...Object.values(inputs)), output_usd_per_million };
}

export function costOf(tokens: TokenCount, price: Price | null): number | null {
  if (!price) return null;
  const { input, output, cache_read = 0, cache_write = 0 } = tokens;
  const rates = ratesAt(price, input);
  const perMillion =
    (input - cache_read - cache_write) * rates.input_usd_per_million +
    cache_read * rates.cache_read_usd_per_million +
    cache_write * rates.cache_write_usd_per_million +
    output * rates.output_usd_per_million;
  return perMillion / 1e6;
}

/** For tokens of which nobody knows how many were cached, or will be. */
export function highestCost(input: number, output: number, price: Price | null): number | null {
  return costOf({ input, output }, price && highestRates(price, input));
}

/** A reservation or an estimate: never below what these tokens can cost. */
export function spendOf(input: number, output: number, basis: Basis, price: Price | null): Spend {
  const tokens = { input_tokens: input, output_tokens: output, basis };
  if (input + output === 0) return { ...tokens, cost_usd: 0 };
  return { ...tokens, cost_usd: highestCost(input, output, price), ...(price?.list && { list_price: true }) };
}

export function measuredSpend(tokens: TokenCount, price: Price | null): Spend {
  const { input, output, cache_read = 0, cache_write = 0 } = tokens;
  const spend = spendOf(input, output, "measured", price);
  return {
    ...spend,
    ...(price && { cost_usd: costOf(tokens, price) }),
    ...(cache_read + cache_write > 0 && { cache_read_tokens: cache_read, cache_write_tokens: cache_write }),
  };
}
