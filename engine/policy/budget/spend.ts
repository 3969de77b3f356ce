import type { Basis } from "./gauge.ts";

export interface Price {
  input_usd_per_million: number;
  output_usd_per_million: number;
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

export function costOf(input: number, output: number, price: Price | null): number | null {
  return price && (input * price.input_usd_per_million + output * price.output_usd_per_million) / 1e6;
}

export function spendOf(input: number, output: number, basis: Basis, price: Price | null): Spend {
  return {
    input_tokens: input,
    output_tokens: output,
    basis,
    cost_usd: input + output === 0 ? 0 : costOf(input, output, price),
  };
}

export function measuredSpend(
  { input, output, cache_read = 0, cache_write = 0 }: TokenCount,
  price: Price | null,
): Spend {
  const spend = spendOf(input, output, "measured", price);
  if (cache_read + cache_write === 0) return spend;
  return { ...spend, cache_read_tokens: cache_read, cache_write_tokens: cache_write };
}
