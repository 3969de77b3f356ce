import { messageOf } from "../core/halt.ts";
import { valueFault } from "../core/json/faults.ts";
import { gateFailure } from "../policy/gate/decide.ts";
import type { Judgement } from "../policy/gate/decision.ts";
import { gatherFacts, type Source } from "../policy/gate/facts.ts";
import type { CallStore } from "../policy/gate/history.ts";
import { judge } from "../policy/gate/judge.ts";
import type { RuleSet } from "../policy/gate/rules.ts";
import type { Settings } from "../settings/schema.ts";
import { FILE_TOOLS } from "../tools/files.ts";
import { profileOfOutside } from "../tools/outside-tools.ts";
import { SHELL } from "../tools/shell.ts";
import { placeOf } from "./place.ts";

export interface TrialCall {
  source: Source;
  tool: string;
  arguments: Record<string, unknown>;
  cwd: string;
}

export type Trial = Pick<Judgement, "verdict" | "code" | "reason" | "rule">;

interface Bench {
  home: string;
  settings: Settings;
  rules: RuleSet;
  store: Pick<CallStore, "callHistory">;
}

/** What the gate would say of a call as the first of a new run. Nothing runs, and nothing is recorded or charged. */
export async function tryCall(trial: TrialCall, { home, settings, rules, store }: Bench): Promise<Trial> {
  const { source, tool: name, arguments: args, cwd } = trial;
  const fault = valueFault(args);
  if (fault) return { verdict: "refused", code: "G6_E_INPUT_VALIDATION", reason: fault, rule: null };
  const call = { call_id: "", tool: name, arguments: args };
  const judged = async (): Promise<Judgement> => {
    const tool = profileOfOutside(trial, settings);
    const { allowed_tools } = settings.policy;
    const facts = gatherFacts(call, tool, {
      ...placeOf(cwd, tool),
      source,
      dataFolder: home,
      permissions: null,
      allowed_tools,
    });
    const judging = { run_id: "", item: 0, continues: [], rules, history: store.callHistory };
    // No snapshot is taken for a trial, so it supposes that all would fit.
    const undoable = source === "plan" && [...FILE_TOOLS, SHELL].some((each) => each.name === name);
    return (await judge(call, tool, { ...facts, undoable }, judging)).judgement;
  };
  const { verdict, code, reason, rule } = await judged().catch((error: unknown) => gateFailure(messageOf(error)));
  return { verdict, code, reason, rule };
}
