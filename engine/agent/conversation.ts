import { Halt } from "../core/halt.ts";
import { plural } from "../core/plural.ts";
import type { Message, ModelFailure, ModelPicture, ModelReply, ModelTool } from "../models/types.ts";
import { noteForAgent } from "../policy/approvals/note.ts";
import type { Spend } from "../policy/budget/spend.ts";
import { estimateTokens } from "../policy/budget/spend.ts";
import { PairingIds } from "./call-ids.ts";
import type { LoopContext } from "./gate.ts";
import { cutTo, History, messageTokens } from "./history.ts";
import { type AdmittedCall, callModel, haltFor } from "./model-call.ts";
import { sentBackWords, summaryRequest } from "./prompts.ts";
import type { PastTurn } from "./replay.ts";
import { replies } from "./replies/reader.ts";
import { ReplyRoom } from "./reply-room.ts";
import { SUMMARY_PROMPT, shorten } from "./shorten.ts";

/** Room for a chat template's own tokens. Providers add a long preamble when tools are offered. */
const OVERHEAD = { conversation: 32, tools: 400 };
/** How full the context window may get, since the newest messages are only estimated. */
const FULL = 0.9;
const MOST_CUT_OFFS = 3;

const aboutLength = ({ cause }: ModelFailure): boolean => cause === "too_long" || cause === "reply_too_long";

/** One agent's exchange with its model: each turn is admitted, recorded before it is sent, and charged. */
export class Conversation {
  readonly #context: LoopContext;
  readonly #system: string;
  readonly #tools: readonly ModelTool[];
  readonly #history = new History();
  readonly #failures = new Map<string, number>();
  readonly #ids = new PairingIds();
  readonly #room: ReplyRoom;
  /** The estimate for the system prompt and the tools. */
  readonly #fixedTokens: number;
  /** What the provider's last count adds to our estimate. Mostly negative. */
  #correction = 0;
  /** The history's estimate when the provider last took it, and the most that it may be since one was too long. */
  #size = { accepted: 0, most: Infinity };
  /** The provider's count of the last prompt; null once it is no longer watched. */
  #lastInput: number | null = 0;
  /** The room at which the last reply was cut off, and how many in a row were lost with no more to be had. */
  #cutOff: { at: number | null; inVain: number } = { at: null, inVain: 0 };
  /** Our own notes, for the next turn that the model really takes. */
  readonly #remarks: string[] = [];
  step = 0;

  constructor(
    context: LoopContext,
    system: string,
    task: string,
    tools: readonly ModelTool[] = [],
    pictures?: ModelPicture[],
  ) {
    this.#context = context;
    const { opening } = context.gate.replay;
    this.#system = opening?.system ?? `${system}\n\nToday's date is ${context.date}.`;
    this.#tools = tools;
    this.#room = new ReplyRoom(context.model);
    const forTools = tools.length > 0 ? OVERHEAD.tools + estimateTokens(JSON.stringify(tools)) : 0;
    this.#fixedTokens = OVERHEAD.conversation + estimateTokens(this.#system) + forTools;
    this.#history.add({ role: "user", text: opening?.task ?? task, ...(pictures && { pictures }) }, "kept");
  }

  /** Adds what came of the last reply. */
  add(message: Message): void {
    this.#history.add(message, "result");
  }

  remark(text: string): void {
    if (!this.#remarks.includes(text)) this.#remarks.push(text);
  }

  /** Spends the step on a reply that could not be read. */
  unread(reason: string): void {
    const told = reason + this.#adviceOnLength();
    if (!this.#context.gate.replay.turn) this.#context.sink.record({ kind: "reply_unread", step: this.step, told });
    this.#history.add({ role: "user", text: told }, "other");
  }

  /** Hands an answer in. False if a person sends the work back, whose reason the model then reads. */
  async handIn(answer: string): Promise<boolean> {
    const { gate } = this.#context;
    const reason = gate.replay.isOver ? "None is on record." : await gate.handIn(answer);
    if (reason === null) return true;
    const text = gate.replay.turn?.sentBack ?? sentBackWords(reason);
    this.#history.add({ role: "user", text }, "kept");
    return false;
  }

  /** Notes a step that did not work. Returns a hint for the model when the same step has failed before. */
  failed(step: string): string {
    const times = (this.#failures.get(step) ?? 0) + 1;
    this.#failures.set(step, times);
    if (times === 1) return "";
    this.#notice("warning", `The agent has tried the same failing step ${times} times.`);
    return "\nThis exact step has failed before. Try something different.";
  }

  async nextReply(): Promise<ModelReply> {
    const past = this.#context.gate.replay.nextTurn();
    await this.#fit();
    if (past) return this.#recall(past);
    const remarks = this.#remarks.splice(0);
    for (;;) {
      const { notes, ...admitted } = await this.#admit((added) => this.#inputTokens() + added, remarks.splice(0));
      for (const text of notes) this.#history.add({ role: "user", text }, "kept");
      const reply = await callModel(this.#context, {
        ...admitted,
        prompt: { system: this.#system, messages: this.#history.messages(), tools: this.#tools },
        recorded: {
          system: this.step === 1 ? this.#system : null,
          messages: this.#history.takeUnrecorded(),
          ...(notes.length > 0 && { notes }),
        },
      });
      if (reply.ok) return this.#remember(reply, admitted.room);
      if (aboutLength(reply) && this.#room.shrink()) continue;
      const refused = this.#history.tokens;
      this.#size.most = Math.min(refused * FULL, Math.max(this.#size.accepted, refused / 2));
      if (reply.cause === "too_long") await this.#fit();
      if (this.#history.tokens >= refused) throw haltFor(reply);
    }
  }

  #recall({ step, notes, reply, room }: PastTurn): ModelReply {
    // The recorded opening holds the first turn's notes.
    if (this.step > 0 || !this.#context.gate.replay.opening)
      for (const text of notes) this.#history.add({ role: "user", text }, "kept");
    this.#history.takeUnrecorded();
    this.step = step;
    for (const call of reply.tool_calls) this.#ids.distinct(call);
    return this.#remember(reply, room);
  }

  #inputTokens(): number {
    return this.#fixedTokens + this.#history.tokens + this.#correction;
  }

  #notice(level: "info" | "warning", message: string): void {
    if (!this.#context.gate.replay.turn) this.#context.sink.record({ kind: "notice", level, message });
  }

  /** Takes the next turn past a pause and the ceilings. `input` gives the prompt's size, from that of the new notes. */
  async #admit(
    input: (noteTokens: number) => number,
    remarks: string[] = [],
  ): Promise<Omit<AdmittedCall, "prompt" | "recorded"> & { notes: string[] }> {
    const { gate, sink } = this.#context;
    const item = sink.newItem();
    for (const step = this.step + 1; ; ) {
      const notes = [...remarks, ...(await gate.beginTurn(step)).map(noteForAgent)];
      const tokens = input(notes.reduce((sum, text) => sum + messageTokens(text), 0));
      const room = await gate.admitModelCall(item, tokens, this.#room.after(tokens));
      if (room === null) continue;
      this.step = step;
      return { item, step, input: tokens, room, notes, ids: this.#ids };
    }
  }

  #remember(reply: ModelReply & { spend: Spend }, room: number): ModelReply {
    const { tool_calls, carried, usage } = reply;
    const hasReasoning = Boolean(carried) || tool_calls.some((call) => call.extra_content);
    if (usage) this.#watchForForgetting(usage.input);
    // Providers drop earlier thinking from the prompt, which then shrinks with nothing forgotten.
    if (hasReasoning) this.#lastInput = null;
    this.#room.accepted();
    this.#size.accepted = this.#history.tokens;
    this.#cutOff = reply.cut_off ? { ...this.#cutOff, at: room } : { at: null, inVain: 0 };
    // Providers refuse an assistant message with nothing in it.
    const text = reply.text.trim() === "" && tool_calls.length === 0 ? "(no reply)" : reply.text;
    this.#history.addReply({ role: "assistant", text, tool_calls, carried }, hasReasoning ? (usage?.output ?? 0) : 0);
    this.#correction += reply.spend.input_tokens + reply.spend.output_tokens + messageTokens("") - this.#inputTokens();
    return reply;
  }

  /** Gives the next reply more room if the last was cut off. Throws if that keeps happening with none to give. */
  #adviceOnLength(): string {
    const { at } = this.#cutOff;
    if (at === null) return "";
    if (this.#room.grow(at)) {
      this.#notice("warning", `The reply was cut off at ${at} tokens. The next may have ${this.#room.wanted}.`);
      return " You have more room now: send it again, whole.";
    }
    const why =
      at < this.#room.least ? "all the room left under a ceiling" : "the most that this model can be given here";
    const message = `The reply was cut off at ${at} tokens, which is ${why}.`;
    if (++this.#cutOff.inVain >= MOST_CUT_OFFS)
      throw new Halt("G6_E_MODEL_NO_ANSWER", message, "Split the task, raise the limit, or choose another model.");
    this.#notice("warning", message);
    return " Be shorter, or do it in parts.";
  }

  /** Shortens the history if it nears the context window, or a size that the provider has refused. */
  async #fit(): Promise<void> {
    const before = this.#history.tokens;
    const estimatedPerReal = (this.#fixedTokens + before) / Math.max(1, this.#inputTokens());
    const window = this.#context.model.contextWindow ?? Infinity;
    const forPrompt = (window * FULL - this.#room.least) * estimatedPerReal;
    const limit = Math.min(this.#size.most, forPrompt - this.#fixedTokens);
    const dropped = this.#history.dropPictures("any", () => this.#history.hasTooManyPictures);
    if (dropped > 0)
      this.#notice("info", `To keep the request small, Holdpoint dropped ${plural(dropped, "picture")} from it.`);
    if (this.#history.tokens > limit)
      await shorten(
        this.#history,
        limit,
        (turns, tokens) => this.#summarise(turns, tokens),
        (what) => this.#notice("info", `${what}, to fit the model's context. The record keeps it all.`),
      );
    if (this.#history.tokens === before) return;
    // The provider's count was of another text, and a reservation must not be too low.
    if (this.#correction < 0) this.#correction = Math.min(0, this.#correction + before - this.#history.tokens);
    this.#size.accepted = Math.min(this.#size.accepted, this.#size.most);
    this.#lastInput &&= 0;
  }

  /** A turn like any other, but for the person's notes, which wait for the agent. */
  async #summarise(turns: string, tokens: number): Promise<string> {
    const { gate, signal } = this.#context;
    const paidFor = gate.replay.summaryAfter(this.step) ?? (gate.replay.turn ? "" : undefined);
    if (paidFor !== undefined) return (await replies.read(signal, "withoutReasoning", paidFor)).trim();
    const text = summaryRequest(this.#context.task, turns, tokens);
    const admitted = await this.#admit(() => OVERHEAD.conversation + messageTokens(SUMMARY_PROMPT + text));
    const prompt = { system: SUMMARY_PROMPT, messages: [{ role: "user", text } as const] };
    const reply = await callModel(this.#context, {
      ...admitted,
      prompt: { ...prompt, tools: [] },
      recorded: { ...prompt, purpose: "summary" },
    });
    // Reasoning can take all the room, and leave no summary.
    if (reply.ok ? reply.cut_off && this.#room.grow(admitted.room) : aboutLength(reply) && this.#room.shrink())
      return this.#summarise(turns, tokens);
    if (reply.ok) return (await replies.read(signal, "withoutReasoning", reply.text)).trim();
    const half = cutTo(turns, estimateTokens(turns) / 2);
    if (reply.cause === "too_long" && half !== turns) return this.#summarise(half, tokens);
    throw haltFor(reply);
  }

  /** A conversation only grows. Ollama drops its oldest messages when it outgrows the context, and says nothing. */
  #watchForForgetting(input: number): void {
    if (this.#lastInput === null) return;
    this.#lastInput = input < this.#lastInput ? null : input;
    if (this.#lastInput !== null) return;
    this.#notice(
      "warning",
      "The server read fewer tokens than on the turn before, so the model may no longer see its task. " +
        "Enter its context window in Settings, or give it a longer one on the server (for Ollama, OLLAMA_CONTEXT_LENGTH).",
    );
  }
}
