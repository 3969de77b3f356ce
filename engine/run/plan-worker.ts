import { specDigest } from "../goal/digest.ts";
import { serve } from "../threads/serve.ts";
import { planFromValue } from "./plan/from-value.ts";
import { orThrow, type Plan, parsePlan } from "./plan/index.ts";
import { previewOf } from "./preflight.ts";
import { prepare } from "./preparation.ts";
import type { PlanPreview } from "./types.ts";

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
  preview: async ({ text, path }: PlanText, home: string, model: string | null): Promise<PlanPreview> =>
    previewOf(await prepare(orThrow(parsePlan(text, path)), home, { model })),
};
export type PlanWork = typeof work;

serve(({ method, args }) => Reflect.get(work, method)(...args));
