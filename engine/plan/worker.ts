import { orThrow } from "../core/halt.ts";
import { serve } from "../core/threads/serve.ts";
import { specDigest } from "../goal/digest.ts";
import { editPlan, withBudget } from "./editing/edit-plan.ts";
import { relocate } from "./editing/relocate.ts";
import { planFromValue } from "./from-value.ts";
import { type Plan, parsePlan } from "./load.ts";
import { outlineOf } from "./outline/outline.ts";

export interface PlanText {
  text: string;
  path: string | null;
}

/** The digest depends on how numbers were typed, which a copy of the plan no longer knows. */
export interface SentPlan {
  plan: Plan;
  digest: string;
}

const sent = (plan: Plan): SentPlan => ({ plan, digest: specDigest(plan.spec) });

const work = {
  parse: ({ text, path }: PlanText): SentPlan => sent(orThrow(parsePlan(text, path))),
  fromValue: (value: unknown): SentPlan => sent(planFromValue(value)),
  outlineOf,
  editPlan,
  withBudget,
  relocate,
};
export type PlanWork = typeof work;

serve(({ method, args }) => Reflect.get(work, method)(...args));
