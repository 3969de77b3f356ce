import { z } from "zod";

/** What a person can do to a live run, besides answering its requests and killing it. */
export const SteeringCommand = z.discriminatedUnion("type", [
  /** Holds every action: each model call, retry, code step and tool call. To step, approve that request. */
  z.strictObject({ type: z.literal("pause") }),
  /** Leaves step mode and lets a waiting step go. It releases no breakpoint and no held call. */
  z.strictObject({ type: z.literal("resume") }),
  /** Holds each leaf under the node; a leaf already at work is held before its next action. */
  z.strictObject({ type: z.literal("add_breakpoint"), node_id: z.string().max(1000) }),
  /** Takes back one that was added, and lets go what waits at it. A breakpoint of the plan's own stays. */
  z.strictObject({ type: z.literal("remove_breakpoint"), node_id: z.string().max(1000) }),
  /** For the agent of `node_id`. Without it, for the one at work, or the next if none is. */
  z.strictObject({
    type: z.literal("note"),
    text: z.string().trim().min(1).max(4000),
    node_id: z.string().max(1000).optional(),
  }),
]);
export type SteeringCommand = z.infer<typeof SteeringCommand>;
