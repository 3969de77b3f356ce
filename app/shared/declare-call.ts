import type { z } from "zod";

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
