import { leftVariables } from "../sandbox/sandbox.ts";
import type { CodeRunner } from "./code-agent.ts";
import type { CodeCalls } from "./code-calls.ts";
import type { Conversation } from "./conversation.ts";
import type { LoopContext } from "./gate.ts";
import { shortened } from "./prompts.ts";
import type { PastTurn } from "./replay.ts";
import { performCall } from "./tool-call.ts";

const NOT_REBUILT =
  "[Python was restarted, and an earlier step did not go as before, so some variables may be missing or differ. The tool calls that it made stand: do not make them again.]";
const CUT_SHORT =
  "The step was cut short while a call of it waited for a person. None of the code after that call ran.";

/** Runs a restricted step of an earlier run once more, quietly, for its variables. Its calls get their recorded results. */
export async function replayStep(
  { agent }: LoopContext,
  sandbox: CodeRunner,
  calls: CodeCalls,
  talk: Conversation,
  code: string,
  { result, told }: NonNullable<PastTurn["code"]>,
): Promise<string | null> {
  if (result && leftVariables(result)) {
    const timeoutS = agent.code_timeout_s + result.ms / 500;
    const again = await sandbox.run(code, { timeoutS, onCall: (call) => calls.make(call) });
    if (again.status !== result.status || again.stdout !== result.stdout) talk.remark(NOT_REBUILT);
  }
  const answer = result?.answer ?? null;
  if (result && result.status !== "ok") talk.failed(code);
  if (answer === null) talk.add({ role: "user", text: told });
  return answer;
}

/**
 * A step of full Python that was cut short is never run again, since what it did to files stands. The call that waited
 * is asked again on its own, and the model is told of every call. Null if no call of the step is on record.
 */
export async function finishCutStep(context: LoopContext, calls: CodeCalls, step: number): Promise<string | null> {
  const lines: string[] = [];
  for (const { call } of [...(context.gate.replay.turn?.calls ?? [])]) {
    const tool = calls.signatures.find((signature) => signature.tool.name === call.tool)?.tool;
    if (!tool) continue;
    const { told } = await performCall(context, step, call, tool);
    lines.push(`- ${call.tool} ${JSON.stringify(call.arguments).slice(0, 300).toWellFormed()}: ${told}`);
  }
  return lines.length > 0 ? shortened([CUT_SHORT, "Its calls, and their results:", ...lines].join("\n"), "tool") : null;
}
