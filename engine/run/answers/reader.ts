import { TextWork } from "../../core/threads/text-work.ts";
import { type Check, type CheckResult, judgeChecks } from "../../goal/checks.ts";

export const ANSWER_READERS = {
  judge: (answer: string, checks: readonly Check[]): CheckResult[] => judgeChecks(checks, answer),
};

export const answers = new TextWork(ANSWER_READERS, "run/answers/worker", "The answer reader");
