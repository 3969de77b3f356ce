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
