import { resolve } from "node:path";
import { digestOf } from "../../core/digest.ts";
import { expandHome, realLocation } from "../../workspace/paths.ts";
import { type LimitCharge, VERDICT_OF, type Verdict } from "./decision.ts";
import { compileExpression, type Expression } from "./expression.ts";
import { compileGlob, type PathGlob } from "./patterns.ts";
import type { OutsideRule, Rule } from "./rule.ts";
import { ruleName } from "./rule-words.ts";
import { ruleWords } from "./shell/match.ts";

export interface CompiledRule {
  rule: Rule;
  /** Stands for what the rule matches and does, so that its counts survive a new name or a new maximum. */
  id: string;
  name: string;
  /** `settings`, or the id of a plan's node. */
  declared_by: string;
  verdict: Verdict;
  limit: Omit<LimitCharge, "amount"> | null;
  words: string[] | null;
  glob: PathGlob | null;
  folder: string | null;
  when: Expression | null;
  sum: Expression | null;
}

export interface RuleSet {
  rules: readonly CompiledRule[];
  outside: readonly OutsideRule[];
}

export const NO_RULES: RuleSet = { rules: [], outside: [] };

/** `plan` is for a plan's rules: its key, its folder, and the node that declares them. */
export function compileRules(
  rules: readonly Rule[],
  plan?: { key: string; dir: string | null; node_id: string },
): CompiledRule[] {
  return rules.map((rule) => {
    const { name, limit, repeats: _repeats, ...matching } = rule;
    const idOf = (part: unknown): string => digestOf([plan?.key, part, limit?.sum]).slice(0, 16);
    const id = idOf(matching);
    return {
      rule,
      id,
      name: ruleName(rule),
      declared_by: plan?.node_id ?? "settings",
      verdict: VERDICT_OF[rule.action],
      limit: limit ? { rule_id: id, name_id: name ? idOf(name) : id, per: limit.per, max: limit.max } : null,
      words: rule.command ? ruleWords(rule.command) : null,
      glob: rule.path ? compileGlob(rule.path, rule.action !== "pass") : null,
      folder: rule.folder ? realLocation(resolve(plan?.dir ?? "", expandHome(rule.folder))) : null,
      when: rule.when ? compileExpression(rule.when) : null,
      sum: limit?.sum ? compileExpression(limit.sum) : null,
    };
  });
}
