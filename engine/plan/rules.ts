import { dirname } from "node:path";
import { digestOf } from "../core/digest.ts";
import { pathTo } from "../goal/subtree.ts";
import type { Rule } from "../policy/gate/rule.ts";
import { type CompiledRule, compileRules } from "../policy/gate/rules.ts";
import type { Settings } from "../settings/schema.ts";
import type { FrozenPlan } from "./leaves.ts";
import { ruleForHost } from "./needs.ts";
import type { NodeExtras } from "./node-extras.ts";

type RuledPlan = Pick<FrozenPlan, "path" | "extras">;

const rulesIn = ({ rules = [], needs }: NodeExtras = {}): Rule[] => [
  ...rules,
  ...(needs?.hosts ?? []).map(ruleForHost),
];

/** The plan's `pass` rules, which do nothing until a person accepts them. */
export function proposedRules({ extras }: RuledPlan): { node_id: string; rule: Rule }[] {
  return Object.entries(extras).flatMap(([node_id, own]) =>
    rulesIn(own)
      .filter(({ action }) => action === "pass")
      .map((rule) => ({ node_id, rule })),
  );
}

export const digestOfProposal = (plan: RuledPlan): string => digestOf(proposedRules(plan));

/** Whether a person has accepted these very rules for this plan's file. */
export function isAccepted(plan: RuledPlan, { accepted_plan_rules }: Settings): boolean {
  return plan.path !== null && accepted_plan_rules[plan.path] === digestOfProposal(plan);
}

/** Gives the plan's own rules that are in force at a node: its own and those above it. */
export function planRulesOf(plan: RuledPlan, key: string, accepted: boolean): (nodeId: string) => CompiledRule[] {
  const dir = plan.path && dirname(plan.path);
  const compiled = new Map<string, CompiledRule[]>();
  const declaredAt = (node_id: string): CompiledRule[] => {
    const declared = rulesIn(plan.extras[node_id]).filter(({ action }) => accepted || action !== "pass");
    if (declared.length > 0 && !compiled.has(node_id))
      compiled.set(node_id, compileRules(declared, { key, dir, node_id }));
    return compiled.get(node_id) ?? [];
  };
  return (nodeId) => pathTo(nodeId).flatMap(declaredAt);
}
