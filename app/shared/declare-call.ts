import { z } from "zod";

// The arguments that many calls have.
export const none = z.undefined();
export const id = z.string().min(1).max(1000);
export const count = z.int().min(0);
export const path = z.string().min(1).max(4096);
export const text = z.string().max(20_000_000);
export const run = { run_id: id };
export const page = z.strictObject({ limit: count.max(1000), offset: count });

export interface Call<Input extends z.ZodType, Result> {
  /** Main checks every argument against this, because it does not trust the page. */
  input: Input;
  /** Never set: it only carries the type. Results come from main, so they need no schema. */
  result?: Result;
}

/** Two steps, because TypeScript cannot infer one type argument while it is given the other. */
export function takes<Input extends z.ZodType>(input: Input): { returns<Result>(): Call<Input, Result> } {
  return { returns: () => ({ input }) };
}
