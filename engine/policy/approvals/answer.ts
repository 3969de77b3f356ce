import { z } from "zod";

export const Answer = z.discriminatedUnion("decision", [
  /** `subtree`, for a breakpoint: approve it for every remaining leaf under the node that declares it.
   * `remember`, for a plan's rules: accept them for this plan until they change.
   * `raise_to`, for a ceiling: this height in place of the one offered. */
  z.strictObject({
    decision: z.literal("approve"),
    subtree: z.boolean().optional(),
    remember: z.boolean().optional(),
    raise_to: z.number().positive().optional(),
  }),
  z.strictObject({ decision: z.literal("reject"), reason: z.string().max(4000) }),
  /** For a review, at which `reject` sends the work back: undo what was changed, and end the run. */
  z.strictObject({ decision: z.literal("undo") }),
  z.strictObject({ decision: z.literal("edit"), arguments: z.record(z.string(), z.json()) }),
  /** Runs this call, which is the first of `uses`, and lets later calls of its tool under `node_id` run unasked. */
  z.strictObject({
    decision: z.literal("grant"),
    node_id: z.string().max(1000),
    uses: z.int().min(1).max(1000),
    minutes: z.number().positive().max(1440),
  }),
]);
export type Answer = z.infer<typeof Answer>;
