import { isDefaultHold } from "../../policy/gate/built-in.ts";
import { decide } from "../../policy/gate/decide.ts";
import { type Proposal, proposeRules } from "../../policy/gate/propose.ts";
import { compileRules, type RuleSet } from "../../policy/gate/rules.ts";
import type { EventOf } from "../events.ts";
import type { Db } from "../store/database.ts";
import type { Outcome, Suggestion } from "./report.ts";

const LOOKS_BACK = { ms: 30 * 86_400_000, answers: 500 };
const LEAST_APPROVALS = 3;
/** One large payment among small ones must not set the figure in the rule. */
const LEAST_PROPOSERS = 2;
const MOST = { tried: 20, suggested: 3, exampleChars: 200 };

type Answered = Pick<Required<EventOf<"tool_decided">>, "call" | "facts"> & { approved: boolean; subject: string };

/** The held calls that a person answered lately, and that would be held again today with no rule behind it. */
function answeredCalls(db: Db, rules: RuleSet): Answered[] {
  const rows = db.all<{ body: string; outcome: Outcome; subject: string }>(
    `SELECT body, outcome, subject FROM report_decisions answer INDEXED BY report_decisions_by_kind
       CROSS JOIN events ON events.id = held_at
     WHERE decided_by = 'person' AND answer.at > ? ORDER BY answer.id DESC LIMIT ${LOOKS_BACK.answers}`,
    Date.now() - LOOKS_BACK.ms,
  );
  return rows.flatMap(({ body, outcome, subject }) => {
    const { call, facts, decision }: EventOf<"tool_decided"> = JSON.parse(body);
    if (!facts || !isDefaultHold(decision) || !isDefaultHold(decide(call, facts, rules, () => 0))) return [];
    return [{ call, facts, subject, approved: outcome === "approved" || outcome === "granted" }];
  });
}

/** The narrowest that its card would offer. */
function proposalFor({ call, facts }: Answered, rules: RuleSet): Proposal | undefined {
  const offered = proposeRules(call, facts, rules);
  return offered.find((proposal) => proposal.rules[0]?.when !== "undoable") ?? offered[0];
}

/** Rules for what a person keeps approving. None would pass a call that they rejected or edited. */
export function suggestRules(db: Db, rules: RuleSet): Suggestion[] {
  const answered = answeredCalls(db, rules);
  const proposals = answered.flatMap((each) => (each.approved && proposalFor(each, rules)) || []);
  const alike = new Map<string, { proposal: Proposal; count: number }>();
  for (const proposal of proposals) {
    const key = JSON.stringify(proposal.rules);
    alike.set(key, { proposal, count: (alike.get(key)?.count ?? 0) + 1 });
  }
  const tried = [...alike.values()]
    .filter(({ count }) => count >= LEAST_PROPOSERS)
    .sort((a, b) => b.count - a.count)
    .slice(0, MOST.tried)
    .map(({ proposal }) => {
      const widened = { ...rules, rules: [...rules.rules, ...compileRules(proposal.rules)] };
      const passed = answered.filter(({ call, facts }) => decide(call, facts, widened, () => 0).verdict === "run");
      return { proposal, passed };
    })
    .filter(({ passed }) => passed.every(({ approved }) => approved))
    .sort((a, b) => b.passed.length - a.passed.length);
  const covered = new Set<Answered>();
  const suggestions: Suggestion[] = [];
  for (const { proposal, passed } of tried) {
    if (passed.filter((each) => !covered.has(each)).length < LEAST_APPROVALS) continue;
    for (const each of passed) covered.add(each);
    const example = passed[0]?.subject.slice(0, MOST.exampleChars).toWellFormed() ?? "";
    suggestions.push({ ...proposal, approvals: passed.length, example });
  }
  return suggestions.slice(0, MOST.suggested);
}
