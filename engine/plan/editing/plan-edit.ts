import { z } from "zod";

/** A node, by its place among the subtasks at each level. The root is the empty list. */
const at = z.array(z.int().min(0)).max(300);
/** Its keys as they are to be written, without `subtasks`. The edited plan is what gets validated. */
const node = z.record(z.string(), z.unknown());

export const PlanEdit = z.union([
  z.strictObject({ type: z.enum(["change"]), at, node }),
  z.strictObject({ type: z.enum(["add"]), at, node }),
  z.strictObject({ type: z.enum(["remove", "up", "down"]), at: at.min(1) }),
]);
export type PlanEdit = z.infer<typeof PlanEdit>;
