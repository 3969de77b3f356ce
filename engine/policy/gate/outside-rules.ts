import { digestOf } from "../../core/digest.ts";
import type { ToolCall } from "../approvals/requests.ts";
import { VERDICT_OF } from "./decision.ts";
import type { CallFacts } from "./facts.ts";
import { type Match, namesTool, type Part } from "./match.ts";
import { starsIn } from "./patterns.ts";
import type { OutsideRule } from "./rule.ts";
import type { CompiledRule } from "./rules.ts";
import { mayRun, ruleWords } from "./shell/match.ts";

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

/** The words of a pattern such as `git push*` that holds or refuses, so that `git -C . push` does not escape it. */
function leadingWords({ argument, pattern = "", action }: OutsideRule): string[] | null {
  const [, start] = /^([^*]+)\*$/.exec(pattern) ?? [];
  return argument === "command" && action !== "pass" && start ? ruleWords(start) : null;
}

function runsWordsOf(rule: OutsideRule, { command }: Part): ReturnType<typeof mayRun> {
  const { words } = asRule(rule);
  // `git push *` does not name a bare `git push`.
  return words && command && command.text !== words.join(" ") ? mayRun(command, words) : "no";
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
    ...{ limit: null, words: leadingWords(outside), glob: null, folder: null, when: null, sum: null },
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
  const matchOf = (rule: OutsideRule, covered: Part[], doubt: string | null = null): Match => ({
    rule: asRule(rule),
    parts: covered,
    doubt,
    amount: 0,
  });
  const whole = rules.find((rule) => appliesToCall(rule, call.arguments));
  if (whole?.pattern !== undefined) return [matchOf(whole, parts)];
  return parts.flatMap((part) => {
    const matches: Match[] = [];
    for (const rule of rules) {
      const runs = appliesToPart(rule, call.arguments, part) ? "yes" : runsWordsOf(rule, part);
      if (runs === "yes") return [...matches, matchOf(rule, [part])];
      if (runs === "maybe") matches.push(matchOf(rule, [part], "what it runs cannot be known without running it"));
    }
    return matches;
  });
}
