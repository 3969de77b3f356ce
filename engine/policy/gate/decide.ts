import type { ToolCall } from "../approvals/requests.ts";
import { defaultHold, fixedHold, fixedRefusal, repeatHold } from "./built-in.ts";
import { type Decision, fitsLimit, type Judgement, type LimitCharge, type Ruling } from "./decision.ts";
import { gravestEffect, isOutwardTool } from "./effects.ts";
import type { CallFacts } from "./facts.ts";
import { type Match, matchRules, partsOf } from "./match.ts";
import { matchOutsideRules } from "./outside-rules.ts";
import { limitWords } from "./rule-words.ts";
import type { RuleSet } from "./rules.ts";

/** What is used of a limit so far. */
export type Spent = (charge: LimitCharge) => number;

const builtIn = (ruling: Ruling): Judgement => ({
  ...ruling,
  rule: null,
  declared_by: "holdpoint",
  rule_ids: [],
  charges: [],
});

/** `says` follows the rule's name in the reason. */
function byRule(matches: [Match, ...Match[]], verdict: Ruling["verdict"], code: string, says: string): Judgement {
  const rules = [...new Set(matches.map(({ rule }) => rule))];
  const rule = rules.map(({ name }) => name).join("; ");
  const { declared_by } = matches[0].rule;
  // A rule with no name is described, in words that have quotes of their own.
  const reason = rules.every((each) => each.rule.name) ? `The rule “${rule}” ${says}.` : `A rule ${says} (${rule}).`;
  return { verdict, code, reason, rule, declared_by, rule_ids: rules.map(({ id }) => id), charges: [] };
}

function chargeOf({ rule, amount }: Match): LimitCharge[] {
  return rule.limit && typeof amount === "number" ? [{ ...rule.limit, amount }] : [];
}

function limitHold(match: Match, spent: Spent): Judgement | null {
  const { limit } = match.rule.rule;
  const [charge] = chargeOf(match);
  if (!limit || (charge && fitsLimit(charge, spent(charge)))) return null;
  const figure = (value: number): string => value.toLocaleString("en-US", { maximumFractionDigits: 6 });
  const why = charge
    ? `${figure(spent(charge))} is used, and this call needs ${figure(charge.amount)}`
    : `this call's share cannot be worked out (${match.amount})`;
  return byRule([match], "hold", "G6_E_AGENT_HELD_LIMIT", `passes ${limitWords(limit)} at most: ${why}`);
}

/** The gate: a pure function from one call, its facts and the rules to a verdict. The strictest verdict wins. */
export function decide(call: ToolCall, facts: CallFacts, rules: RuleSet, spent: Spent): Judgement {
  const judgement = strictest(call, facts, rules, spent);
  return judgement.verdict === "hold" && facts.not_undoable
    ? { ...judgement, reason: `${judgement.reason} It is not undoable: ${facts.not_undoable}.` }
    : judgement;
}

function strictest(call: ToolCall, facts: CallFacts, { rules, outside }: RuleSet, spent: Spent): Judgement {
  const refusal = fixedRefusal(call, facts);
  if (refusal) return builtIn(refusal);

  const parts = partsOf(facts);
  const matches = [...matchRules(call, facts, parts, rules), ...matchOutsideRules(call, facts, parts, outside)];
  const refusing = matches.find(({ rule, doubt }) => rule.verdict === "refused" && doubt === null);
  if (refusing) return byRule([refusing], "refused", "G6_E_AGENT_POLICY_BLOCKED", "refuses this call");

  const passing = matches.filter(({ rule }) => rule.verdict === "run");
  const { repeat } = facts;
  const mayRepeat =
    repeat?.separate &&
    repeat.outcome === "done" &&
    parts.every((part) => passing.some((match) => match.rule.rule.repeats && match.parts.includes(part)));
  const fixed = [repeat && !mayRepeat && repeatHold(repeat), fixedHold(facts)].filter((hold) => !!hold);
  // One yes lifts both, so the card gives both reasons.
  if (fixed[0]) return builtIn({ ...fixed[0], reason: fixed.map(({ reason }) => reason).join(" ") });

  const holding = matches.find(({ rule }) => rule.verdict !== "run");
  if (holding) {
    const says = holding.doubt ? `may apply, so the call is held: ${holding.doubt}` : "holds this call";
    return byRule([holding], "hold", "G6_E_AGENT_HELD_RULE", says);
  }
  for (const match of passing) {
    const past = limitHold(match, spent);
    if (past) return past;
  }

  const deciding: Match[] = [];
  for (const part of parts) {
    const match = passing.find((each) => each.parts.includes(part));
    const hold = match ? null : defaultHold(facts, part);
    if (hold) return builtIn(hold);
    if (match) deciding.push(match);
  }
  const [first, ...others] = deciding;
  if (!first) return builtIn({ verdict: "run", code: "G6_E_AGENT_TOOL_ALLOWED", reason: "No rule objects." });
  const passed = byRule([first, ...others], "run", "G6_E_AGENT_TOOL_ALLOWED", "lets it pass");
  return { ...passed, charges: passing.flatMap(chargeOf) };
}

/** A judgement as it goes on record. Without facts, the gate itself failed. */
export function decisionOf({ call_id, tool }: ToolCall, facts: CallFacts | undefined, judgement: Judgement): Decision {
  const { verdict, code, reason, rule } = judgement;
  return {
    call_id,
    tool,
    effect: facts?.tool?.known ? gravestEffect(facts.tool) : null,
    verdict,
    code,
    reason,
    outward: facts ? isOutwardCall(facts) : true,
    paths: [...new Set(facts?.paths.filter(({ possible }) => !possible).map(({ path }) => path))],
    rule,
  };
}

/** Whether a call changes, or reaches, anything outside the conversation. */
export function isOutwardCall({ tool, commands }: CallFacts): boolean {
  const onlyReads = Array.isArray(commands) && commands.length > 0 && commands.every(({ reads }) => reads);
  return tool !== null && isOutwardTool(tool) && !onlyReads;
}

/** The verdict when the facts or the rules cannot be had. */
export const gateFailure = (reason: string): Judgement =>
  builtIn({ verdict: "refused", code: "G6_E_AGENT_GATE_ERROR", reason });
