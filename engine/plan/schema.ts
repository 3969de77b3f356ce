import { z } from "zod";
import { GOAL_FIELDS, type GoalSpec } from "../goal/spec.ts";
import { NodeExtras } from "./node-extras.ts";

export type PlanFileNode = Omit<GoalSpec, "subtasks"> & NodeExtras & { subtasks: PlanFileNode[] };

const fields = {
  ...GOAL_FIELDS,
  ...NodeExtras.shape,
  subtasks: z
    .array(z.lazy(() => PlanFileNode))
    .default([])
    .describe("Done in this order. They inherit this node's controls, agent and inputs."),
};

const PlanFileNode: z.ZodType<PlanFileNode> = z.strictObject(fields);

/** `$schema` lets an editor find the schema, and means nothing to the plan. */
export const PlanFile: z.ZodType<PlanFileNode & { $schema?: string }> = z
  .strictObject({ $schema: z.string().optional(), ...fields })
  .meta({ title: "Holdpoint plan" });

export function planJsonSchema(): Record<string, unknown> {
  return z.toJSONSchema(PlanFile, { io: "input", target: "draft-7", reused: "ref" });
}
