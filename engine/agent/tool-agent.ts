import type { ModelPicture, ModelReply, ModelToolCall } from "../models/types.ts";
import { namesForModel } from "../tools/model-names.ts";
import type { Tool } from "../tools/types.ts";
import { Conversation } from "./conversation.ts";
import type { LoopContext } from "./gate.ts";
import { withPictures } from "./pictures.ts";
import { toolSystemPrompt, toolTask } from "./prompts.ts";
import { replies } from "./replies/reader.ts";
import { CALL_LOST, FINAL_ANSWER, MOST_CALLS_IN_A_REPLY, notRun, TOO_MANY_CALLS } from "./replies/tool-calls.ts";
import { performCall } from "./tool-call.ts";

const NEXT_IN_TEXT =
  "If the task needs another call, reply with it as JSON. If not, give the task's answer in plain text.";
/** A small model whose call worked often makes it again, in place of an answer. */
const DONE_ALREADY = "\nYou made this very call just before, and it worked. If the task is done, say so in plain text.";
const CUT_OFF = "Your reply was cut off at its length limit, so none of it was used.";
/** Told only to be shorter, a small model takes it that the task was cut off, and asks for it again. */
const ONE_CALL = " Go on with the task, and make one call at a time.";
const USE_RELATIVE_PATHS = " Give a relative path, with no / or .. at its start.";
const CANNOT_SEE = "An input is a picture, and was left out. If this model can see, tick “Sees pictures” in Settings.";

type Reading = { answer: string } | { unread: string } | { calls: ModelToolCall[] };

async function readReply(reply: ModelReply, toolNames: readonly string[], signal: AbortSignal): Promise<Reading> {
  if (reply.cut_off) return { unread: CUT_OFF + (reply.tool_calls.length > 1 ? ONE_CALL : "") };
  const inText =
    reply.tool_calls.length > 0 ? null : await replies.read(signal, "readToolCalls", reply.text, toolNames);
  if (inText?.kind === "markup" || (inText?.kind === "unreadable" && toolNames.length > 0))
    return { unread: inText.reason };
  const calls = inText?.kind === "calls" ? inText.calls.map((call) => ({ id: "", ...call })) : reply.tool_calls;
  if (calls.length > MOST_CALLS_IN_A_REPLY) return { unread: TOO_MANY_CALLS };
  const fault = reply.tool_calls.find((call) => call.fault)?.fault;
  if (fault) return { unread: notRun(fault) };
  if (calls.length > 0) return { calls };
  if (reply.call_lost) return { unread: CALL_LOST };
  const answer = (await replies.read(signal, "withoutReasoning", reply.text)).trim();
  return answer === "" ? { unread: "Your reply was empty. Give the result." } : { answer };
}

function answerIn({ arguments: args }: ModelToolCall): string | null {
  const answer: unknown = typeof args === "object" && args !== null && "answer" in args ? args.answer : undefined;
  return answer === undefined ? null : typeof answer === "string" ? answer : JSON.stringify(answer);
}

/** Asks the model and makes the calls it wants, until it answers or the gate ends the leaf. */
export async function runToolAgent(context: LoopContext, tools: readonly Tool[]): Promise<string> {
  const { agent, model } = context;
  const names = namesForModel(tools.map(({ name }) => name));
  const nameForModel = (name: string): string => names.get(name) ?? name;
  const offered = tools.map(({ name, description, parameters }) => ({
    name: nameForModel(name),
    description: agent.tools.find((spec) => spec.name === name)?.description || description,
    parameters,
  }));
  const toolNames = offered.map(({ name }) => name);
  const task = await withPictures(
    context,
    toolTask(context.task, context.inputs, offered, model.nativeTools),
    context.pictures,
  );
  if (context.pictures?.length && !model.seesPictures)
    context.sink.record({ kind: "notice", level: "warning", message: CANNOT_SEE });
  const talk = new Conversation(
    context,
    toolSystemPrompt(agent, offered, model.nativeTools),
    task.text,
    model.nativeTools ? offered : [],
    task.pictures,
  );

  let lastThatWorked = "";
  let callsMade = 0;
  for (;;) {
    const reply = await talk.nextReply();
    const respond = ({ id, name }: ModelToolCall, text: string, pictures?: ModelPicture[]): void =>
      talk.add(
        reply.tool_calls.length > 0
          ? { role: "tool", call_id: id, name, text, ...(pictures && { pictures }) }
          : { role: "user", text: `Result of ${name}:\n${text}`, ...(pictures && { pictures }) },
      );
    const reading = await readReply(reply, toolNames, context.signal);
    if ("answer" in reading) {
      if (await talk.handIn(reading.answer)) return reading.answer;
      continue;
    }
    if ("unread" in reading) {
      for (const call of reply.tool_calls) respond(call, "Not run.");
      talk.unread(reading.unread);
      continue;
    }

    let allWorked = true;
    for (const call of reading.calls.filter(({ name }) => name !== FINAL_ANSWER)) {
      const tool = tools.find(({ name }) => name === call.name || nameForModel(name) === call.name);
      const requested = { call_id: String(++callsMade), tool: tool?.name ?? call.name, arguments: call.arguments };
      const { status, code, told, exit_status, pictures } = await performCall(context, talk.step, requested, tool);
      allWorked &&= status === "ok" && !exit_status;
      const choices = tool ? "" : ` Your tools: ${toolNames.join(", ") || "none"}.`;
      const advice = code === "G6_E_AGENT_OUTSIDE_WORKSPACE" ? USE_RELATIVE_PATHS : choices;
      const exactly = JSON.stringify([call.name, call.arguments]);
      const failure = status === "ok" ? "" : advice + talk.failed(exactly);
      const result = await withPictures(context, told, pictures);
      respond(call, result.text + failure + (exactly === lastThatWorked ? DONE_ALREADY : ""), result.pictures);
      lastThatWorked = status === "ok" && !exit_status ? exactly : "";
    }
    let answer: string | null = null;
    for (const call of reading.calls.filter(({ name }) => name === FINAL_ANSWER)) {
      const given = answerIn(call);
      // An answer that was written before a call beside it failed cannot have taken that into account.
      if (allWorked) answer ??= given;
      const fate = allWorked ? "Handed in." : "Not accepted: another call did not succeed.";
      respond(call, given === null ? "final_answer needs the argument answer." : fate);
    }
    if (answer !== null && (await talk.handIn(answer))) return answer;
    if (answer === null && allWorked && reply.tool_calls.length === 0) talk.add({ role: "user", text: NEXT_IN_TEXT });
  }
}
