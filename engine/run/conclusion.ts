import type { Refusal } from "../core/halt.ts";
import { checkText } from "../goal/check-text.ts";
import { type Check, type CheckResult, isAnswerCheck, type WorkCheck } from "../goal/checks.ts";
import { LIMITS } from "../sandbox/rules.ts";
import { answers } from "./answers/reader.ts";

export interface Conclusion extends Refusal {
  status: "draft" | "blocked" | "killed";
  output: string;
  checks: CheckResult[];
}

export type WorkJudge = (check: WorkCheck) => Promise<Omit<CheckResult, "check">>;

export const SELF_REPORTED: Refusal = {
  code: "G6_E_AGENT_SELF_REPORTED",
  message: "The answer is the agent's own claim, and so a draft.",
  suggested_action: "Read it before you rely on it.",
};

const outputOf = (answer: string): string => answer.slice(0, LIMITS.answer_chars).toWellFormed();

/** Judges each check, in order. Rejects if the run is halted meanwhile. */
export async function judgeAnswer(
  answer: string,
  checks: readonly Check[],
  signal: AbortSignal,
  judgeWork: WorkJudge,
): Promise<CheckResult[]> {
  const ofAnswer = checks.filter(isAnswerCheck);
  const judged = ofAnswer.length > 0 ? await answers.read(signal, "judge", outputOf(answer), ofAnswer) : [];
  const results: CheckResult[] = [];
  for (const check of checks)
    results.push(...(isAnswerCheck(check) ? judged.splice(0, 1) : [{ check, ...(await judgeWork(check)) }]));
  return results;
}

/** The label comes from here and from the checks alone. No word in the answer reaches it. */
export function concludeFromAnswer(
  answer: string,
  checks: CheckResult[],
  asDraft: Refusal = SELF_REPORTED,
): Conclusion {
  const output = outputOf(answer);
  const failed = checks.filter(({ passed }) => !passed);
  if (failed.length === 0) return { status: "draft", output, checks, ...asDraft };
  return {
    status: "blocked",
    output,
    checks,
    code: "G6_E_HARNESS_CHECK_FAILED",
    message: failed.map(({ check, reason }) => `The check "${checkText(check)}" failed: ${reason}.`).join(" "),
    suggested_action: "Continue the run to try this task again. You can reword it first.",
  };
}

export function concludeFromRefusal(refusal: Refusal): Conclusion {
  return { status: refusal.code === "G6_E_STOPPED" ? "killed" : "blocked", output: "", checks: [], ...refusal };
}
