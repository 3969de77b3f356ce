import { grown, type Json, objectOf, objectsOf, parseObject, stringOf } from "../json.ts";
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
  /** By choice. Some servers give a reason for finishing more than once. */
  readonly #endings = new Map<number, Json>();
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
      const index = Number(choice.index) || 0;
      if (finish_reason) this.#endings.set(index, { ...choice, index, logprobs: undefined, delta: {}, finish_reason });
      if (index === 0) {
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
      return Object.values(shown).some(Boolean) ? [{ ...choice, index, delta: shown, finish_reason: null }] : [];
    });
    const isNotice = objectsOf(choices).length === 0 && !usage;
    return { pass: passing.length > 0 || isNotice ? [{ ...head, id: this.#id, choices: passing }] : [], text };
  }

  endReply(done: boolean): Json | null {
    const tool_calls = this.#calls.splice(0).map(({ index: _place, ...call }) => ({ type: "function", ...call }));
    const message = { ...this.#message, ...(tool_calls.length > 0 && { tool_calls }) };
    // Some servers give no reason, and only [DONE] shows that they have finished.
    if (done && !this.#endings.has(0))
      this.#endings.set(0, { index: 0, delta: {}, finish_reason: tool_calls.length > 0 ? "tool_calls" : "stop" });
    const choices = [...this.#endings]
      .sort(([a], [b]) => a - b)
      .map(([index, ending]) => ({ ...ending, message: index === 0 ? message : {} }));
    const reply = { choices, usage: this.#usage };
    this.#endings.clear();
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

  /**
   * Some servers give every call the same index, or none. Some repeat the id and the name in every piece, some give
   * each piece a new id, and some give none.
   */
  #addToCall({ id, index, type, ...piece }: Json): void {
    const more = objectOf(piece.function ?? piece.custom);
    const inPlace = (call: Json): boolean => (index ?? call.index) === call.index;
    const byId = id ? this.#calls.findLastIndex((call) => inPlace(call) && call.id === id) : -1;
    const at = byId < 0 ? this.#calls.findLastIndex(inPlace) : byId;
    const before = objectOf(this.#calls[at]?.function);
    const isNext = (): unknown => id || (more.arguments && parseObject(stringOf(before.arguments)));
    const soFar = byId < 0 && more.name && isNext() ? undefined : this.#calls[at];
    const call: Json = { ...grown(soFar ?? { id, index }, piece), ...(Boolean(type) && { type }) };
    const { name } = objectOf(soFar?.function);
    if (name && name === more.name) call.function = { ...objectOf(call.function), name };
    this.#calls[soFar ? at : this.#calls.length] = call;
  }
}
