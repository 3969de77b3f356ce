import { OutOfTime, withinTime } from "../../core/time-limit.ts";
import type { ToolCall } from "../approvals/requests.ts";
import { isDefaultHold } from "./built-in.ts";
import { decide } from "./decide.ts";
import type { Decision, Judgement, LimitCharge, Verdict } from "./decision.ts";
import { type CallFacts, PLAIN_FACTS, type Source } from "./facts.ts";
import { matchRules, partsOf } from "./match.ts";
import type { CompiledRule, RuleSet } from "./rules.ts";
import { readShellLine } from "./shell/read-line.ts";

const DAY_MS = 86_400_000;
const MOST_CHANGES_LISTED = 200;
const BATCH = { calls: 500, ms: 1000 };

export interface RecordedRun {
  run_id: string;
  source: Source;
  /** The first of the runs that continue each other, which share a limit per run. */
  first_run: string;
  /** The plan's own rules that were in force at a node. */
  planRules(nodeId: string): readonly CompiledRule[];
}

export interface RecordedCall {
  run: RecordedRun;
  node_id: string;
  at: number;
  call: ToolCall;
  decision: Decision;
  /** Absent from records that are older than rules. */
  facts: CallFacts | undefined;
}

export interface Rehearsal {
  calls: number;
  held_before: number;
  held_after: number;
  /** Calls whose verdict would differ. */
  changed: number;
  /** Calls recorded without a fact that a rule needs. They are counted with the verdict that they had. */
  unknown: number;
  /** How many of the changed calls would now get each verdict. */
  changed_to: Record<Verdict, number>;
  /** The latest of the changed calls. `arguments` is their JSON, cut short. */
  changes: {
    run_id: string;
    at: number;
    tool: string;
    arguments: string;
    before: Verdict;
    after: Verdict;
    rule: string | null;
  }[];
}

/** What an older record says of a call. It has no folder and no real paths. */
function factsFromDecision({ run, call, decision }: RecordedCall): CallFacts {
  const { command } = call.arguments;
  const is_shell = typeof command === "string" && (call.tool === "Bash" || decision.effect === "shell");
  const commands = is_shell ? readShellLine(command, "/nowhere") : null;
  const reading = run.source === "hook";
  return {
    ...PLAIN_FACTS,
    source: run.source,
    is_shell,
    tool: { known: decision.effect, declared: decision.effect ?? "none", online: false },
    commands: commands?.map((each) => ({ ...each, reads: each.reads && reading, cwd: null, paths: [] })) ?? null,
  };
}

/** Whether a rule might apply to an older record, and the record cannot tell. */
function needsMissingFact(call: ToolCall, facts: CallFacts, rules: readonly CompiledRule[]): boolean {
  const unrecorded = ({ glob, folder, rule }: CompiledRule): boolean =>
    glob !== null ||
    folder !== null ||
    // The hook and the proxy recorded no effect but `read`, and no server's name.
    (facts.source !== "plan" && facts.tool?.known === null && /\beffect\b/.test(rule.when ?? ""));
  const loosened = rules
    .filter(unrecorded)
    .map((rule) => ({ ...rule, glob: null, folder: null, when: facts.tool?.known ? rule.when : null }));
  const ofServer = ({ rule }: CompiledRule): boolean =>
    facts.source === "proxy" && rule.tool?.endsWith(`.${call.tool}`) === true;
  return rules.some(ofServer) || matchRules(call, facts, partsOf(facts), loosened).length > 0;
}

/** Decides recorded calls in order under one set of rules, and keeps its limits as they would have filled. */
class Replay {
  readonly #rules: RuleSet;
  readonly #used = new Map<string, { total: number; oldest: number; charges: { at: number; amount: number }[] }>();
  #last: { run: RecordedRun; nodeId: string; rules: RuleSet } | undefined;

  constructor(rules: RuleSet) {
    this.#rules = rules;
  }

  /** Null when a fact is missing. */
  decide(recorded: RecordedCall): Pick<Judgement, "verdict" | "rule"> | null {
    const { run, node_id, call, decision } = recorded;
    const rules = this.#rulesAt(run, node_id);
    const facts = recorded.facts ?? factsFromDecision(recorded);
    const asRecorded = { verdict: decision.verdict, rule: null };
    if (!recorded.facts && decision.verdict === "refused") return asRecorded;
    if (!recorded.facts && needsMissingFact(call, facts, rules.rules)) return null;
    const judgement = decide(call, facts, rules, (charge) => this.#usedOf(charge, recorded).total);
    // An older record's own hold may rest on a path, which only a stricter verdict can overrule.
    const fixed = decision.verdict === "hold" && !isDefaultHold(decision) && judgement.verdict !== "refused";
    if (!recorded.facts && (fixed || (judgement.rule === null && !facts.is_shell))) return asRecorded;
    for (const charge of new Map(judgement.charges.map((each) => [each.rule_id + each.per, each])).values()) {
      const used = this.#usedOf(charge, recorded);
      used.total += charge.amount;
      used.charges.push({ at: recorded.at, amount: charge.amount });
    }
    return judgement;
  }

  #rulesAt(run: RecordedRun, nodeId: string): RuleSet {
    if (this.#last?.run !== run || this.#last.nodeId !== nodeId) {
      const ofPlan = run.planRules(nodeId);
      const rules = ofPlan.length > 0 ? { ...this.#rules, rules: [...this.#rules.rules, ...ofPlan] } : this.#rules;
      this.#last = { run, nodeId, rules };
    }
    return this.#last.rules;
  }

  #usedOf(
    { rule_id, per }: LimitCharge,
    { run, at }: RecordedCall,
  ): { total: number; charges: { at: number; amount: number }[] } {
    const key = per === "run" ? `${rule_id} ${run.first_run}` : rule_id;
    const used = this.#used.get(key) ?? { total: 0, oldest: 0, charges: [] };
    this.#used.set(key, used);
    while (per === "day" && (used.charges[used.oldest]?.at ?? Infinity) <= at - DAY_MS)
      used.total -= used.charges[used.oldest++]?.amount ?? 0;
    return used;
  }
}

function replayAll(
  calls: () => Iterable<RecordedCall>,
  rules: RuleSet,
  baseline: RuleSet | undefined,
  inBatches: boolean,
): Rehearsal {
  const [trying, before] = [new Replay(rules), baseline && new Replay(baseline)];
  const result: Rehearsal = {
    calls: 0,
    held_before: 0,
    held_after: 0,
    changed: 0,
    unknown: 0,
    changed_to: { run: 0, hold: 0, refused: 0 },
    changes: [],
  };
  const count = (recorded: RecordedCall): void => {
    const was = (before?.decide(recorded) ?? recorded.decision).verdict;
    const now = trying.decide(recorded);
    result.calls += 1;
    result.unknown += Number(now === null);
    result.held_before += Number(was === "hold");
    result.held_after += Number((now?.verdict ?? was) === "hold");
    if (now === null || now.verdict === was) return;
    result.changed += 1;
    result.changed_to[now.verdict] += 1;
    const { run, at, call } = recorded;
    const shown = JSON.stringify(call.arguments).slice(0, 300).toWellFormed();
    result.changes.push({
      run_id: run.run_id,
      at,
      tool: call.tool,
      arguments: shown,
      before: was,
      after: now.verdict,
      rule: now.rule,
    });
    if (result.changes.length > MOST_CHANGES_LISTED) result.changes.shift();
  };
  const batch: RecordedCall[] = [];
  const countBatch = (): void => {
    const work = (): void => batch.splice(0).forEach(count);
    if (inBatches) withinTime(BATCH.ms, work);
    else work();
  };
  for (const recorded of calls()) if (batch.push(recorded) === BATCH.calls) countBatch();
  countBatch();
  return { ...result, changes: result.changes.reverse() };
}

/** Decides recorded calls again under `rules`, and compares with the record, or with `baseline` where it is given. */
export function rehearse(calls: () => Iterable<RecordedCall>, rules: RuleSet, baseline?: RuleSet): Rehearsal {
  try {
    // One time limit for many calls is far cheaper than one for each slow condition.
    return replayAll(calls, rules, baseline, true);
  } catch (error) {
    if (!(error instanceof OutOfTime)) throw error;
    return replayAll(calls, rules, baseline, false);
  }
}
