import { Halt, messageOf } from "../core/halt.ts";
import type { StepOptions, StepResult } from "../sandbox/types.ts";
import { PYTHON } from "../tools/python.ts";
import { CodeCalls } from "./code-calls.ts";
import { Conversation } from "./conversation.ts";
import type { LoopContext } from "./gate.ts";
import { withPictures } from "./pictures.ts";
import { codeObservation, codeSystemPrompt, codeTask, VARIABLES_GONE } from "./prompts.ts";
import { replies } from "./replies/reader.ts";
import { finishCutStep, replayStep } from "./resume-step.ts";
import { performCall } from "./tool-call.ts";

export interface CodeRunner {
  readAhead(code: string): void;
  run(code: string, options: StepOptions): Promise<StepResult>;
}

/** Runs one step. Returns the answer, or null after telling the model what happened. */
async function runStep(
  context: LoopContext,
  sandbox: CodeRunner,
  calls: CodeCalls,
  talk: Conversation,
  code: string,
): Promise<string | null> {
  const { agent, gate, sink, signal } = context;
  const done = gate.replay.turn?.code;
  if (done) return replayStep(context, sandbox, calls, talk, code, done);
  const admission = await gate.admitCode(code);
  const item = sink.newItem();
  const started = { kind: "code_started", step: talk.step, code } as const;
  if (admission.verdict === "refused") {
    sink.record(started, item);
    sink.record({ kind: "code_cancelled", why: "turned_down", stdout: "", told: admission.told }, item);
    talk.add({ role: "user", text: admission.told });
    return null;
  }

  let stdout = "";
  let result: StepResult;
  try {
    const committed = sink.commit(started, item);
    sandbox.readAhead(code);
    await committed;
    signal.throwIfAborted();
    result = await sandbox.run(code, {
      timeoutS: agent.code_timeout_s,
      ...(agent.tools.length > 0 && { limitTime: gate.limitTime, onCall: (call) => calls.make(call) }),
      onOutput: (text) => {
        stdout += text;
        sink.stream(item, text);
      },
    });
  } catch (error) {
    sink.record({ kind: "code_cancelled", why: "killed", stdout, told: messageOf(error) }, item);
    throw error;
  }
  const told =
    result.answer === null
      ? codeObservation(code, result, calls.words(result)) + (result.status === "ok" ? "" : talk.failed(code))
      : "";
  sink.record({ kind: "code_finished", result, told }, item);
  if (result.answer === null) talk.add({ role: "user", text: told });
  return result.answer;
}

/** The same for full Python, where a step is a call of `python`, and is recorded as one. */
async function runFullStep(
  context: LoopContext,
  calls: CodeCalls,
  talk: Conversation,
  code: string,
): Promise<string | null> {
  const requested = { call_id: calls.nextId(), tool: PYTHON.name, arguments: { code } };
  const { replay } = context.gate;
  if (replay.turn?.calls.some(({ started }) => started)) talk.remark(VARIABLES_GONE);
  const { status, told, output, error } = await performCall(context, talk.step, requested, PYTHON);
  // Python could not be started, or a call from the step ended the task.
  if (error instanceof Halt) throw error;
  const answer = output?.step?.answer ?? null;
  if (answer !== null) return answer;
  const cut = status === "unknown" ? await finishCutStep(context, calls, talk.step) : null;
  const text = cut ?? told + (output?.step?.status === "ok" ? "" : talk.failed(code));
  talk.add({
    role: "user",
    ...(await withPictures(context, text, context.model.seesPictures ? output?.pictures : [])),
  });
  return null;
}

/** Asks for Python and runs it, until it calls `final_answer` or the gate ends the leaf. Full Python has no `sandbox`. */
export async function runCodeAgent(
  context: LoopContext,
  sandbox: CodeRunner | null,
  calls = new CodeCalls([]),
): Promise<string> {
  const { agent, task, inputs } = context;
  const talk = new Conversation(
    context,
    codeSystemPrompt(agent, calls.signatures),
    codeTask(task, inputs, agent.syntax),
  );
  const noTools = agent.tools.length > 0 ? "Call your tools from Python." : "There are no tools.";
  for (;;) {
    const reply = await talk.nextReply();
    // A code agent is offered no tools, but providers demand a result for every call that a model makes anyway.
    for (const { id, name } of reply.tool_calls) talk.add({ role: "tool", call_id: id, name, text: noTools });
    const read = await replies.read(context.signal, "readCode", reply.text, { cutOff: reply.cut_off });
    if (!read.ok) {
      talk.unread(read.reason);
      continue;
    }
    calls.beginStep(context, talk.step);
    const answer = await (sandbox
      ? runStep(context, sandbox, calls, talk, read.code)
      : runFullStep(context, calls, talk, read.code));
    if (answer !== null && (await talk.handIn(answer))) return answer;
  }
}
