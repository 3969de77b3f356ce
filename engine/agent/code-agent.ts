import { messageOf } from "../core/halt.ts";
import type { StepOptions, StepResult } from "../sandbox/types.ts";
import { Conversation } from "./conversation.ts";
import type { LoopContext } from "./gate.ts";
import { codeObservation, codeSystemPrompt, codeTask } from "./prompts.ts";
import { replies } from "./replies/reader.ts";

export interface CodeRunner {
  readAhead(code: string): void;
  run(code: string, options: StepOptions): Promise<StepResult>;
}

/** Runs one step. Returns the answer, or null after telling the model what happened. */
async function runStep(
  context: LoopContext,
  sandbox: CodeRunner,
  talk: Conversation,
  code: string,
): Promise<string | null> {
  const { agent, gate, sink, signal } = context;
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
    result.answer === null ? codeObservation(code, result) + (result.status === "ok" ? "" : talk.failed(code)) : "";
  sink.record({ kind: "code_finished", result, told }, item);
  if (result.answer === null) talk.add({ role: "user", text: told });
  return result.answer;
}

/** Asks for Python and runs it, until it calls `final_answer` or the gate ends the leaf. */
export async function runCodeAgent(context: LoopContext, sandbox: CodeRunner): Promise<string> {
  const talk = new Conversation(context, codeSystemPrompt(context.agent), codeTask(context.task, context.inputs));
  for (;;) {
    const reply = await talk.nextReply();
    // A code agent is offered no tools, but providers demand a result for every call that a model makes anyway.
    for (const { id, name } of reply.tool_calls)
      talk.add({ role: "tool", call_id: id, name, text: "There are no tools." });
    const read = await replies.read(context.signal, "readCode", reply.text, { cutOff: reply.cut_off });
    if (!read.ok) {
      talk.unread(read.reason);
      continue;
    }
    const answer = await runStep(context, sandbox, talk, read.code);
    if (answer !== null && (await talk.handIn(answer))) return answer;
  }
}
