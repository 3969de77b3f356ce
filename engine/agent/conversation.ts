import { Halt, refusalOf } from "../core/halt.ts";
import { untilAborted } from "../core/until-aborted.ts";
import type { Message, ModelFailure, ModelReply, ModelTool } from "../models/types.ts";
import { noteForAgent } from "../policy/approvals/note.ts";
import type { Spend } from "../policy/budget/spend.ts";
import { estimateTokens, measuredSpend, spendOf } from "../policy/budget/spend.ts";
import { PairingIds } from "./call-ids.ts";
import type { LoopContext } from "./gate.ts";
import { withSoundCalls } from "./replies/native-calls.ts";

/** Room for a chat template's own tokens. Providers add a long preamble when tools are offered. */
const OVERHEAD = { message: 8, conversation: 32, tools: 400 };

/** One agent's exchange with its model: each turn is admitted, recorded before it is sent, and charged. */
export class Conversation {
  readonly #context: LoopContext;
  readonly #system: string;
  readonly #tools: readonly ModelTool[];
  readonly #messages: Message[] = [];
  readonly #failures = new Map<string, number>();
  readonly #ids = new PairingIds();
  #unsent: Message[] = [];
  /** The provider's last count where it gave one, else our estimate. */
  #tokensSoFar: number;
  /** The provider's count of the last prompt; null once it is no longer watched. */
  #lastInput: number | null = 0;
  step = 0;

  constructor(context: LoopContext, system: string, tools: readonly ModelTool[] = []) {
    this.#context = context;
    this.#system = system;
    this.#tools = tools;
    const forTools = tools.length > 0 ? OVERHEAD.tools + estimateTokens(JSON.stringify(tools)) : 0;
    this.#tokensSoFar = OVERHEAD.conversation + estimateTokens(system) + forTools;
  }

  add(message: Message): void {
    const last = this.#unsent.at(-1);
    // Some chat templates refuse two user messages in a row.
    if (last?.role === "user" && message.role === "user") last.text += `\n\n${message.text}`;
    else this.#unsent.push(message);
  }

  /** Spends the step on a reply that could not be read. */
  unread(told: string): void {
    this.#context.sink.record({ kind: "reply_unread", step: this.step, told });
    this.add({ role: "user", text: told });
  }

  /** Notes a step that did not work. Returns a hint for the model when the same step has failed before. */
  failed(step: string): string {
    const times = (this.#failures.get(step) ?? 0) + 1;
    this.#failures.set(step, times);
    if (times === 1) return "";
    const message = `The agent has tried the same failing step ${times} times.`;
    this.#context.sink.record({ kind: "notice", level: "warning", message });
    return "\nThis exact step has failed before. Try something different.";
  }

  async nextReply(): Promise<ModelReply> {
    const { model, sink } = this.#context;
    const step = this.step + 1;
    const item = sink.newItem();
    const { input, room } = await this.#admit(step, item);
    const messages = this.#unsent;
    this.step = step;
    this.#unsent = [];
    this.#messages.push(...messages);

    const reply = await this.#call(item, messages, spendOf(input, room, "estimated", model.info.price));
    if (reply.usage) this.#watchForForgetting(reply.usage.input);
    // Providers drop earlier thinking from the prompt, which then shrinks with nothing forgotten.
    if (reply.carried || reply.tool_calls.some((call) => call.extra_content)) this.#lastInput = null;
    if (reply.cut_off) {
      const remedy =
        room < model.maxOutputTokens
          ? "That was all the room left under a ceiling."
          : "Raise the model's max_output_tokens in Settings if this keeps happening.";
      sink.record({ kind: "notice", level: "warning", message: `The reply was cut off at ${room} tokens. ${remedy}` });
    }
    // Providers refuse an assistant message with nothing in it.
    const text = reply.text.trim() === "" && reply.tool_calls.length === 0 ? "(no reply)" : reply.text;
    this.#messages.push({ role: "assistant", text, tool_calls: reply.tool_calls, carried: reply.carried });
    return reply;
  }

  /** Returns the prompt's estimated size and the room for the reply, with the person's notes added to the prompt. */
  async #admit(step: number, item: number): Promise<{ input: number; room: number }> {
    const { gate, model } = this.#context;
    for (;;) {
      const notes = (await gate.beginTurn(step)).map(noteForAgent);
      const texts = [...this.#unsent.map(({ text }) => text), ...notes];
      const input = texts.reduce((sum, text) => sum + OVERHEAD.message + estimateTokens(text), this.#tokensSoFar);
      const room = await gate.admitModelCall(item, input, model.maxOutputTokens);
      if (room === null) continue;
      for (const text of notes) this.add({ role: "user", text });
      return { input, room };
    }
  }

  /** A conversation only grows. Ollama drops its oldest messages when it outgrows the context, and says nothing. */
  #watchForForgetting(input: number): void {
    if (this.#lastInput === null) return;
    this.#lastInput = input < this.#lastInput ? null : input;
    if (this.#lastInput !== null) return;
    const message =
      "The server read fewer tokens than on the turn before, so the model may no longer see its task. " +
      "Give the model a longer context on the server (for Ollama, OLLAMA_CONTEXT_LENGTH).";
    this.#context.sink.record({ kind: "notice", level: "warning", message });
  }

  async #call(item: number, messages: Message[], reserved: Spend): Promise<ModelReply> {
    const { gate, model, sink, signal } = this.#context;
    const { name, price } = model.info;
    let began: number | null = null;
    let streamed = "";
    let result: ModelReply | ModelFailure;
    let thrown: Halt | null = null;
    try {
      const system = this.step === 1 ? this.#system : null;
      await sink.commit({ kind: "model_called", step: this.step, model: name, system, messages, reserved }, item);
      signal.throwIfAborted();
      gate.turnSent();
      began = performance.now();
      const call = model.complete({
        system: this.#system,
        messages: this.#messages,
        tools: this.#tools,
        maxOutputTokens: reserved.output_tokens,
        signal,
        onText: (text) => {
          streamed += text;
          sink.stream(item, text);
        },
        beforeRetry: () => gate.admitRetry(this.step),
        onRetry: (message) => sink.record({ kind: "notice", level: "info", message }),
      });
      result = withSoundCalls(await untilAborted(call, signal));
    } catch (error) {
      thrown = Halt.of(refusalOf(error, "G6_E_AGENT_SMOLAGENTS_AGENT_FAILED"));
      const { message, suggested_action } = thrown;
      result = { ok: false, message, suggested_action, text: streamed, maybe_charged: began !== null };
    }

    const ms = began === null ? 0 : performance.now() - began;
    const { estimated_output = 0 } = result;
    const estimate = (written: string): Spend => {
      const output = Math.min(reserved.output_tokens, Math.max(estimated_output, estimateTokens(written)));
      return spendOf(reserved.input_tokens, output, "estimated", price);
    };
    if (!result.ok) {
      const { message, suggested_action, text, cause } = result;
      const usage = result.maybe_charged ? result.usage : { input: 0, output: 0 };
      const spend = usage ? measuredSpend(usage, price) : estimate(text);
      sink.record({ kind: "model_failed", message, suggested_action, text, spend, ms }, item);
      const code = cause === "no_answer" ? "G6_E_MODEL_NO_ANSWER" : "G6_E_AGENT_SMOLAGENTS_AGENT_FAILED";
      throw thrown ?? new Halt(code, message, suggested_action);
    }
    const { text, carried, cut_off, usage } = result;
    const tool_calls = result.tool_calls.map((call) => this.#ids.distinct(call));
    const spend = usage
      ? measuredSpend(usage, price)
      : estimate(tool_calls.length > 0 ? text + JSON.stringify(tool_calls) : text);
    this.#tokensSoFar = spend.input_tokens + spend.output_tokens + OVERHEAD.message;
    sink.record({ kind: "model_replied", text, tool_calls, ...(carried && { carried }), cut_off, spend, ms }, item);
    return { ...result, tool_calls };
  }
}
