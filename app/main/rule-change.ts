import { digestOf } from "../../engine/core/digest.ts";
import { Halt } from "../../engine/core/halt.ts";
import { type Rule, SavedRules } from "../../engine/policy/gate/rule.ts";
import type { RuleChange, RuleFault } from "../shared/rules.ts";

export function faultsIn(rules: RuleChange["add"]): RuleFault[] {
  return (SavedRules.safeParse(rules).error?.issues ?? []).map(({ path: [index, ...field], message }) => ({
    index: Number(index ?? 0),
    field: field.join("."),
    message,
  }));
}

/** The rules after one change. A rule that is there already is not added again. */
export function applyChange(saved: readonly Rule[], { remove, add }: RuleChange): Rule[] {
  const faults = faultsIn(add).map(({ field, message }) => `${field} ${message}`.trim());
  if (faults.length > 0) throw new Halt("G6_E_INPUT_VALIDATION", `This rule cannot be used: ${faults.join("; ")}.`);
  const digests = saved.map(digestOf);
  const place = remove === null ? saved.length : digests.indexOf(remove);
  if (place < 0) {
    throw new Halt(
      "G6_E_INPUT_VALIDATION",
      "That rule was changed or removed since you opened it.",
      "Go back to the list, which shows the rules as they stand.",
    );
  }
  const added = new Map(SavedRules.parse(add).map((rule) => [digestOf(rule), rule]));
  for (const kept of digests.toSpliced(place, 1)) added.delete(kept);
  return saved.toSpliced(place, 1, ...added.values());
}
