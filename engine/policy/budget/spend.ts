import type { Basis } from "./gauge.ts";

export interface Price {
  input_usd_per_million: number;
  output_usd_per_million: number;
}

export interface Spend {
  input_tokens: number;
  output_tokens: number;
  basis: Basis;
  /** Null when the price is unknown. */
  cost_usd: number | null;
}

/**
 * Meant to be too high. English runs at about four letters a token, so letters and spaces count a third each; digits,
 * punctuation and other scripts can take a token for every byte, so they count that.
 */
export function estimateTokens(text: string): number {
  const dense = Buffer.byteLength(text.replace(/[A-Za-z ]+/g, ""));
  return dense + Math.ceil((Buffer.byteLength(text) - dense) / 3);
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
