import { digestOf } from "../../core/digest.ts";
import type { ToolCall } from "../approvals/requests.ts";
import { VERDICT_OF } from "./decision.ts";
import type { CallFacts } from "./facts.ts";
import { type Match, namesTool, type Part } from "./match.ts";
import { starsIn } from "./patterns.ts";
import type { OutsideRule } from "./rule.ts";
import type { CompiledRule } from "./rules.ts";

// `outside.rules`: the first that matches counts, as one more rule beside the others.

/** What would let `git status*` pass `git status; rm x`, or `src/*` pass `src/../x`. */
const SMUGGLING = /[;&|`$<>()\n\r]|\.\./;

function fits({ pattern = "*", action }: OutsideRule, text: string): boolean {
  const stars = starsIn(pattern, text);
  return stars !== null && (action !== "pass" || !stars.some((star) => SMUGGLING.test(star)));
}

function appliesToCall(rule: OutsideRule, args: ToolCall["arguments"]): boolean {
  if (rule.argument === undefined) return true;
  if (!Object.hasOwn(args, rule.argument)) return false;
  const value = args[rule.argument];
  return fits(rule, typeof value === "string" ? value : JSON.stringify(value));
}

function appliesToPart(rule: OutsideRule, args: ToolCall["arguments"], { command }: Part): boolean {
  if (rule.argument !== "command" || !command) return appliesToCall(rule, args);
  if (rule.action === "pass") return command.words !== null && !command.redirects && fits(rule, command.text);
  return [command.text, ...command.forms.map((form) => form.join(" "))].some((text) => fits(rule, text));
}

const asRules = new WeakMap<OutsideRule, CompiledRule>();

function asRule(outside: OutsideRule): CompiledRule {
  const { tool, argument, pattern, action } = outside;
  const rule = asRules.get(outside) ?? {
    rule: { tool, action },
    id: digestOf(outside).slice(0, 16),
    name: `Outside rule for ${tool}${argument === undefined ? "" : ` with ${argument} ${pattern}`}`,
    declared_by: "settings",
    verdict: VERDICT_OF[action],
    ...{ limit: null, words: null, glob: null, folder: null, when: null, sum: null },
  };
  asRules.set(outside, rule);
  return rule;
}

export function matchOutsideRules(
  call: ToolCall,
  facts: CallFacts,
  parts: Part[],
  all: readonly OutsideRule[],
): Match[] {
  if (all.length === 0 || (facts.source !== "hook" && facts.source !== "proxy")) return [];
  const rules = all.filter(({ tool }) => namesTool(tool, call.tool, facts.alias));
  const matchOf = (rule: OutsideRule, covered: Part[]): Match => ({
    rule: asRule(rule),
    parts: covered,
    doubt: null,
    amount: 0,
  });
  const whole = rules.find((rule) => appliesToCall(rule, call.arguments));
  if (whole?.pattern !== undefined) return [matchOf(whole, parts)];
  return parts.flatMap((part) => {
    const first = rules.find((rule) => appliesToPart(rule, call.arguments, part));
    return first ? [matchOf(first, [part])] : [];
  });
}
