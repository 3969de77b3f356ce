import type { Trial } from "../../../engine/outside/try-call.ts";
import type { Rule } from "../../../engine/policy/gate/rule.ts";
import type { RuleChange } from "../../shared/rules.ts";
import { useQuery } from "../bridge.ts";
import { type Faults, type RuleDraft, ruleOf } from "./draft.ts";

const FIELD_WORDS: Record<string, string> = { when: "condition", "limit.sum": "total", "limit.max": "limit" };

export interface CheckedChange {
  /** Null while a draft is known to be at fault. */
  change: RuleChange | null;
  /** For each draft. */
  drafts: { rule: Rule | null; faults: Faults }[];
  /** What the gate would say of the waiting call. */
  trial: Trial | null;
}

/** The change that drafts make, checked here and then by main, which alone can read commands and conditions. */
export function useChange(remove: string | null, drafts: readonly RuleDraft[], request_id?: string): CheckedChange {
  const read = drafts.map(ruleOf);
  const add = read.flatMap(({ rule }) => rule ?? []);
  const change = add.length === drafts.length ? { remove, add } : null;
  const { faults = [], trial = null } = useQuery("checkRules", change && { change, request_id }).value ?? {};
  const faultsOf = (wanted: number): Faults =>
    Object.fromEntries(
      faults
        .filter(({ index }) => index === wanted)
        .map(({ field, message }) => [field, `The ${FIELD_WORDS[field] ?? (field || "rule")} ${message}.`]),
    );
  return {
    change: faults.length > 0 ? null : change,
    drafts: read.map(({ rule, faults: own }, index) => ({ rule, faults: { ...faultsOf(index), ...own } })),
    trial,
  };
}
