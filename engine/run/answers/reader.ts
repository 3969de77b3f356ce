import { TextWork } from "../../core/threads/text-work.ts";
import { type AnswerCheck, type CheckResult, judgeChecks } from "../../goal/checks.ts";
import { type Meter, metricsIn } from "../../policy/budget/meter.ts";

export const ANSWER_READERS = {
  judge: (answer: string, checks: readonly AnswerCheck[]): CheckResult[] => judgeChecks(checks, answer),
  metricsIn,
};

export const answers = new TextWork(ANSWER_READERS, "run/answers/worker", "The answer reader");

/** Takes an answer's numbers as reported metrics. */
export async function reportMetrics(answer: string, meter: Meter, signal: AbortSignal): Promise<void> {
  meter.report(await answers.read(signal, "metricsIn", answer, meter.reportedNames));
}
