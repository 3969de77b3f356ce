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

const hasBatch = ({ for_each, subtasks }: PlanFileNode): boolean => for_each !== undefined || subtasks.some(hasBatch);
const namesItem = ({ inputs, subtasks }: PlanFileNode): boolean =>
  inputs?.item !== undefined || subtasks.some(namesItem);

function checkBatch(node: PlanFileNode, context: z.RefinementCtx): void {
  const fault = (key: string, message: string): void => context.addIssue({ code: "custom", path: [key], message });
  if (!node.for_each) {
    for (const key of ["parallel", "on_failure"] as const) if (node[key]) fault(key, "needs for_each beside it");
  } else if (node.subtasks.some(hasBatch)) fault("for_each", "cannot have another for_each under it");
  else if (namesItem(node)) fault("for_each", "gives the input item, so no input under it may have that name");
}

const PlanFileNode: z.ZodType<PlanFileNode> = z.strictObject(fields).superRefine(checkBatch);

/** `$schema` lets an editor find the schema, and means nothing to the plan. */
export const PlanFile: z.ZodType<PlanFileNode & { $schema?: string }> = z
  .strictObject({ $schema: z.string().optional(), ...fields })
  .superRefine(checkBatch)
  .meta({ title: "Holdpoint plan" });

export function planJsonSchema(): Record<string, unknown> {
  const schema = z.toJSONSchema(PlanFile, { io: "input", target: "draft-7", reused: "ref" });
  const definitions = (schema.definitions ?? {}) as Record<string, z.core.JSONSchema.BaseSchema>;
  // The YAML language server does not look into `allOf` for a key's type, and without one it inserts no colon.
  const restate = (definition: z.core.JSONSchema.BaseSchema | undefined): void => {
    const [only] = definition?.allOf ?? [];
    if (!definition || !only) return;
    const target = only.$ref ? definitions[only.$ref.replace("#/definitions/", "")] : only;
    restate(target);
    if (target?.type) definition.type = target.type;
    else if (target?.anyOf) definition.anyOf = [only];
  };
  for (const definition of [schema, ...Object.values(definitions)])
    for (const each of [definition, ...Object.values(definition.properties ?? {})])
      if (typeof each === "object") restate(each);
  return schema;
}
