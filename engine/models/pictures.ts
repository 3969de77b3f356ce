import type { ModelPicture } from "./types.ts";

/**
 * Within what every provider takes. Anthropic is the strictest: it scales down past 1,568 pixels, and has a lower limit
 * for over 20 pictures. The bytes are kept far lower than any allows, as each turn sends them all again.
 */
export const PICTURE_LIMITS = { side: 1568, bytes: 500_000, inRequest: 20, bytesInRequest: 5_000_000 };

/** A high estimate: the dearest of OpenAI's rates for a patch of 32 pixels, and no less than Gemini's flat rate. */
export function tokensOfPictures(pictures: readonly ModelPicture[]): number {
  const patches = ({ width, height }: ModelPicture): number => Math.ceil(width / 32) * Math.ceil(height / 32);
  return pictures.reduce((total, picture) => total + Math.max(1200, Math.ceil(patches(picture) * 2.5)), 0);
}
