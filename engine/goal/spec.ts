import { z } from "zod";

/** Levels of subtasks past which a spec is not valid at all. Planning stops far earlier, at `max_depth`. */
export const MAX_NESTING = 254;
export const BOUNDS_CONTROL = "resource_bounds";

const count = z.int().min(0).nullable().default(null);
export const nonBlank = z.string().regex(/\S/, "must not be blank");

export const ResourceBoundsSpec = z.strictObject({
  max_execution_seconds: z.number().min(0).nullable().default(null).describe("Working time under this node."),
  max_disk_bytes: count.describe("Bytes written under this node."),
  max_tokens_per_minute: count.describe("A full minute makes the run wait."),
  max_tokens_per_hour: count,
  max_tokens_per_day: count,
  max_tokens_per_week: count,
  max_tokens_per_month: count,
});
export type ResourceBoundsSpec = z.infer<typeof ResourceBoundsSpec>;

const ControlName = nonBlank
  .regex(/^[^:]*$/, "must not hold a colon")
  .refine((name) => name === name.trim(), "must not start or end with a space");

const predicateFields = {
  predicate: nonBlank.meta({ examples: ["csf_hazard", "metric_above", "metric_below", "resource_limit"] }),
  params: z.record(z.string(), z.json()).default({}),
};

export const GuardrailSpec = z.strictObject({
  name: ControlName.refine((name) => name !== BOUNDS_CONTROL, `${BOUNDS_CONTROL} is kept for a node's own bounds`),
  ...predicateFields,
  message: z.string().default(""),
});
export type GuardrailSpec = z.infer<typeof GuardrailSpec>;

export const CheckpointSpec = z.strictObject({
  name: ControlName,
  ...predicateFields,
  description: z.string().default(""),
});
export type CheckpointSpec = z.infer<typeof CheckpointSpec>;

export const BreakpointSpec = z.strictObject({
  name: ControlName,
  description: z.string().default("").describe("Shown to the person who is asked."),
  active: z.boolean().default(true),
});
export type BreakpointSpec = z.infer<typeof BreakpointSpec>;

function uniquelyNamed<Control extends { name: string }, Input>(control: z.ZodType<Control, Input>) {
  return z
    .array(control)
    .superRefine((controls, context) => {
      const seen = new Set<string>();
      controls.forEach(({ name }, index) => {
        if (seen.has(name))
          context.addIssue({ code: "custom", path: [index, "name"], message: `${name} is used twice here` });
        seen.add(name);
      });
    })
    .default([]);
}

/** Every field but `subtasks`, which plan files extend. */
export const GOAL_FIELDS = {
  goal: z.string().describe("What is to be done. A node without subtasks is given to an agent."),
  context: z.string().nullable().default(null).describe("Background for every agent under this node."),
  constraints: z.array(z.string()).default([]).describe("Told to the agent, and not checked."),
  resource_bounds: ResourceBoundsSpec.nullable().default(null),
  guardrails: uniquelyNamed(GuardrailSpec).describe("Conditions for going on. A fail or an unknown blocks."),
  checkpoints: uniquelyNamed(CheckpointSpec).describe("Conditions that are reported and never block."),
  breakpoints: uniquelyNamed(BreakpointSpec).describe("Each holds every leaf under this node for a person."),
  success_criteria: z.array(z.string()).default([]).describe("Told to the agent, and not checked."),
};

type Fields = z.ZodObject<typeof GOAL_FIELDS>;
export type GoalSpec = Readonly<z.output<Fields>> & { readonly subtasks: readonly GoalSpec[] };
export type GoalSpecInput = z.input<Fields> & { subtasks?: readonly GoalSpecInput[] };

const GoalNode: z.ZodType<GoalSpec, GoalSpecInput> = z.strictObject({
  ...GOAL_FIELDS,
  subtasks: z.array(z.lazy(() => GoalNode)).default([]),
});

export function nestsTooDeeply(node: unknown, level = 1): boolean {
  const { subtasks } = Object(node) as { subtasks?: unknown };
  return (
    level > MAX_NESTING || (Array.isArray(subtasks) && subtasks.some((subtask) => nestsTooDeeply(subtask, level + 1)))
  );
}

function deepFreeze(value: unknown): void {
  if (typeof value === "object" && value !== null)
    for (const part of Object.values(Object.freeze(value))) deepFreeze(part);
}

const sealed = new WeakSet<object>();

/** Freezes a spec that has been validated, so that it need not be validated again. */
export function seal(spec: GoalSpec): GoalSpec {
  deepFreeze(spec);
  sealed.add(spec);
  return spec;
}

export const GoalSpec = z
  .custom<GoalSpecInput>((value) => !nestsTooDeeply(value), `subtasks may nest at most ${MAX_NESTING} levels deep`)
  .pipe(GoalNode)
  .transform(seal);

export function asGoalSpec(value: unknown): GoalSpec | null {
  return sealed.has(value as object) ? (value as GoalSpec) : (GoalSpec.safeParse(value).data ?? null);
}

const figure = z.number().min(0).optional();

export const Observation = z.strictObject({
  node: z.string().default("root"),
  action: z.string().nullable().default(null),
  usage: z
    .strictObject({
      execution_seconds: figure,
      disk_bytes: figure,
      tokens_per_minute: figure,
      tokens_per_hour: figure,
      tokens_per_day: figure,
      tokens_per_week: figure,
      tokens_per_month: figure,
    })
    .default({}),
  metrics: z.record(z.string(), z.number()).default({}),
});
export type Observation = z.infer<typeof Observation>;
export type ObservationInput = z.input<typeof Observation>;
