import { z } from "zod";
import { LIMITS } from "./rules.ts";
import type { LimitTime } from "./types.ts";

// What the restricted child and the child of full Python have in common.

/** The longest answer, were each character written as two JSON escapes. */
export const MAX_LINE_CHARS = LIMITS.answer_chars * 13;

/** Python counts characters, and each may be two of JavaScript's. */
export const text = (max: number) =>
  z
    .string()
    .max(max * 2)
    .transform((value) => value.toWellFormed());

export const CallMessage = z.strictObject({
  type: z.literal("call"),
  id: z.int().optional(),
  name: z.string().max(100),
  arguments: text(LIMITS.argument_chars + 4),
});

export const limitRealTime: LimitTime = (seconds, onReached) => {
  const timer = setTimeout(onReached, seconds * 1000);
  return () => clearTimeout(timer);
};
