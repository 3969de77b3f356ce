import { grown, type Json, objectOf, objectsOf, stringOf } from "../json.ts";
import type { Splice, WireEvent } from "./wire.ts";

/** Tool calls, the reasons for finishing and the usage are kept back. All else in a chunk passes. */
export class ChatSplice implements Splice {
  readonly #wantsUsage: boolean;
  /** Of the first chunk, so that the program sees one completion. */
  #id: unknown;
  #replies = 0;
  #wrote = false;
  /** What goes before the next words, where they follow those of an earlier reply. */
  #gap = "";
  #head: Json = {};
  #message: Json = {};
  #calls: Json[] = [];
  #endings: Json[] = [];
  #usage: unknown;

  constructor(wantsUsage: boolean) {
    this.#wantsUsage = wantsUsage;
  }

  take({ choices, usage, ...head }: WireEvent): ReturnType<Splice["take"]> {
    this.#id ||= head.id;
    this.#head = { ...this.#head, ...head, id: this.#id };
    this.#usage = usage ?? this.#usage;
    let text = "";
    const passing = objectsOf(choices).flatMap(({ delta, finish_reason, message: _whole, ...choice }) => {
      const { tool_calls, function_call: _undecided, role, ...said } = objectOf(delta);
      if (finish_reason) this.#endings.push({ ...choice, logprobs: undefined, delta: {}, finish_reason });
      if (!choice.index) {
        for (const piece of objectsOf(tool_calls)) this.#addToCall(piece);
        this.#message = grown(this.#message, said);
        text += stringOf(said.content);
      }
      // SDKs join the strings of all deltas, a second role too.
      const shown: Json = { ...(role !== undefined && this.#replies === 0 && { role }), ...said };
      if (stringOf(said.content)) {
        shown.content = this.#gap + said.content;
        [this.#gap, this.#wrote] = ["", true];
      }
      return Object.values(shown).some(Boolean) ? [{ ...choice, delta: shown, finish_reason: null }] : [];
    });
    const isNotice = objectsOf(choices).length === 0 && !usage;
    return { pass: passing.length > 0 || isNotice ? [{ ...head, id: this.#id, choices: passing }] : [], text };
  }

  endReply(): Json | null {
    const tool_calls = this.#calls.splice(0).map(({ index: _place, ...call }) => ({ type: "function", ...call }));
    const message = { ...this.#message, ...(tool_calls.length > 0 && { tool_calls }) };
    const choices = this.#endings.splice(0).map((ending) => ({ ...ending, message: ending.index ? {} : message }));
    const reply = {
      choices: choices.sort((a: Json, b: Json) => Number(a.index ?? 0) - Number(b.index ?? 0)),
      usage: this.#usage,
    };
    this.#replies += 1;
    [this.#message, this.#usage, this.#gap] = [{}, undefined, this.#wrote ? "\n\n" : ""];
    return choices.length > 0 ? reply : null;
  }

  finish({ choices, usage }: Json): WireEvent[] {
    const [first] = objectsOf(choices);
    const calls = objectsOf(objectOf(first?.message).tool_calls).map((call, index) => ({
      choices: [{ index: 0, delta: { tool_calls: [{ index, ...call }] }, finish_reason: null }],
    }));
    const endings = objectsOf(choices).map(({ message: _said, ...ending }) => ({ choices: [ending] }));
    const counted = this.#wantsUsage && usage ? [{ choices: [], usage }] : [];
    return [...calls, ...endings, ...counted].map((chunk) => ({ ...this.#head, ...chunk }));
  }

  /** Some servers give every call the same index, or none, and some repeat the id and the name in every piece. */
  #addToCall({ id, index, type, ...piece }: Json): void {
    const at = this.#calls.findLastIndex(
      (call) => (index === undefined || call.index === index) && (!id || call.id === id),
    );
    const soFar = this.#calls[at];
    const call: Json = { ...grown(soFar ?? { id, index }, piece), ...(Boolean(type) && { type }) };
    const { name } = objectOf(soFar?.function);
    if (name && name === objectOf(piece.function).name) call.function = { ...objectOf(call.function), name };
    this.#calls[soFar ? at : this.#calls.length] = call;
  }
}
