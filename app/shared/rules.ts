import { z } from "zod";
import type { RuleUse } from "../../engine/ledger/ledger.ts";
import type { Trial } from "../../engine/outside/try-call.ts";
import type { Rehearsal } from "../../engine/policy/gate/replay.ts";
import type { Rule } from "../../engine/policy/gate/rule.ts";
import { id, none, path, takes } from "./declare-call.ts";

// What the window and main say to each other about rules.

/** Rules that may be at fault. Main checks them itself, so that it can say which field is. */
const UncheckedRules = z.array(z.record(z.string(), z.unknown())).max(200);

/** One addition, edit or removal. The page never sends the whole list, which may have changed since it was read. */
export const RuleChange = z.strictObject({
  /** The `digest` of the saved rule that goes, and whose place the added ones take. */
  remove: z.string().max(100).nullable(),
  add: UncheckedRules,
});
export type RuleChange = z.infer<typeof RuleChange>;

export const CallToTry = z.strictObject({
  source: z.enum(["plan", "library", "hook", "proxy", "gateway"]),
  tool: z.string().trim().min(1).max(200),
  arguments: z.record(z.string(), z.json()),
  /** Empty for the home folder. */
  cwd: z.string().trim().max(4096),
});
export type CallToTry = z.infer<typeof CallToTry>;

export interface RuleFault {
  /** Which of the added rules. */
  index: number;
  /** Such as `folder` or `limit.max`. */
  field: string;
  message: string;
}

export interface RuleCheck {
  faults: RuleFault[];
  /** What the gate would then say of the waiting call, if one was named and is still waiting. */
  trial: Trial | null;
}

export interface ListedRule {
  rule: Rule;
  digest: string;
  /** Null when the ledger cannot be read. */
  use: RuleUse | null;
}

export interface RulesState {
  rules: ListedRule[];
  /** The files of the plans whose own pass rules are accepted. */
  accepted_plans: string[];
  /** How many rules of the older kind there are. */
  outside_rules: number;
}

export const RULE_CALLS = {
  readRules: takes(none).returns<RulesState>(),
  checkRules: takes(z.strictObject({ change: RuleChange, request_id: id.optional() })).returns<RuleCheck>(),
  rehearseRules: takes(RuleChange).returns<Rehearsal>(),
  changeRules: takes(RuleChange).returns<null>(),
  tryCall: takes(z.strictObject({ call: CallToTry, change: RuleChange.nullable() })).returns<{
    saved: Trial;
    changed: Trial | null;
  }>(),
  /** Saves the rules and approves the waiting call, or does neither. */
  alwaysAllow: takes(z.strictObject({ request_id: id, rules: UncheckedRules.min(1) })).returns<null>(),
  forgetPlanRules: takes(z.strictObject({ path })).returns<null>(),
};
