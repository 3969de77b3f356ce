import { z } from "zod";
import { AgentSpec } from "../agent/spec.ts";
import { Check } from "../goal/checks.ts";
import { PlanRules } from "../policy/gate/rule.ts";
import { nameFault } from "../sandbox/rules.ts";
import { ForEach } from "./items/for-each.ts";
import { Needs } from "./needs.ts";

const InputName = z.string().superRefine((name, context) => {
  const message = nameFault(name);
  if (message) context.addIssue({ code: "custom", message });
});

/** What a node of a plan file may carry besides its GoalSpec. */
export const NodeExtras = z.object({
  agent: AgentSpec.optional().describe("Who does the work, here and below, until a node names its own."),
  budget: z
    .strictObject({ max_cost_usd: z.number().min(0) })
    .optional()
    .describe("Money that this subtree may spend."),
  inputs: z.record(InputName, z.string().min(1).max(1000)).optional().describe("Files by name, relative to the plan."),
  checks: z.array(Check).optional().describe("Judge the answer and the work. The model never sees them."),
  review: z.boolean().optional().describe("Afterwards, wait for you to accept the work, send it back, or undo it."),
  for_each: ForEach.optional().describe("Does this node and its subtasks once for each item, given as the input item."),
  parallel: z.int().min(1).max(64).optional().describe("How many items work at once. The default is 1."),
  on_failure: z
    .enum(["stop", "continue"])
    .optional()
    .describe("Whether further items start after one fails. The default is stop."),
  needs: Needs.optional().describe("What the job asks you for, once, at its start."),
  rules: PlanRules.optional().describe("Rules for the calls made here and below, besides those in settings."),
});
export type NodeExtras = z.infer<typeof NodeExtras>;
