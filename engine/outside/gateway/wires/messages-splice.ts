import { grown, type Json, objectOf, objectsOf, parseObject, stringOf } from "../json.ts";
import type { Splice, WireEvent } from "./wire.ts";

interface Block {
  index: unknown;
  soFar: Json;
  /** Its index in the program's stream. Null for a call, which is kept back. */
  shownAs: number | null;
}

const isCall = ({ type }: Json): boolean => type === "tool_use";
const present = (fields: unknown): Json =>
  Object.fromEntries(Object.entries(objectOf(fields)).filter(([, value]) => value !== null));

/** A call's input stays text, so that the gate reads just what the model wrote. */
function whole({ partial_json, ...block }: Json): Json {
  const json = stringOf(partial_json);
  return json === "" ? block : { ...block, input: isCall(block) ? json : parseObject(json) };
}

/** Calls and the message's end are kept back. Other blocks pass, numbered on from those before them. */
export class MessagesSplice implements Splice {
  #started = false;
  #id: unknown;
  #shown = 0;
  #blocks: Block[] = [];
  #usage: Json = {};
  #ending: Json | null = null;

  take(event: WireEvent): ReturnType<Splice["take"]> {
    return { pass: this.#pass(event), text: stringOf(objectOf(event.delta).text) };
  }

  endReply(): Json | null {
    const content = this.#blocks.map(({ soFar }) => whole(soFar));
    const ending = this.#ending;
    const reply = ending && {
      id: this.#id,
      content,
      stop_reason: objectOf(ending.delta).stop_reason,
      usage: this.#usage,
      ending,
    };
    [this.#blocks, this.#usage, this.#ending] = [[], {}, null];
    return reply;
  }

  finish({ content, stop_reason, usage, ending }: Json): WireEvent[] {
    const calls = objectsOf(content)
      .filter(isCall)
      .flatMap((block) => {
        const index = this.#shown++;
        const delta = { type: "input_json_delta", partial_json: JSON.stringify(block.input) };
        return [
          { type: "content_block_start", index, content_block: { ...block, input: {} } },
          { type: "content_block_delta", index, delta },
          { type: "content_block_stop", index },
        ];
      });
    const delta = { ...objectOf(objectOf(ending).delta), stop_reason };
    return [...calls, { ...objectOf(ending), type: "message_delta", delta, usage }, { type: "message_stop" }];
  }

  #pass(event: WireEvent): WireEvent[] {
    switch (event.type) {
      case "message_start":
        return this.#start(event);
      case "message_delta":
        this.#usage = { ...this.#usage, ...present(event.usage) };
        this.#ending = event;
        return [];
      case "message_stop":
        this.#ending ??= {
          delta: { stop_reason: this.#blocks.some(({ soFar }) => isCall(soFar)) ? "tool_use" : "end_turn" },
        };
        return [];
      case "content_block_start": {
        const soFar = objectOf(event.content_block);
        this.#blocks.push({ index: event.index, soFar, shownAs: isCall(soFar) ? null : this.#shown++ });
      }
    }
    // Some servers leave the index out, or give each block the same.
    if (!("index" in event) && !stringOf(event.type).startsWith("content_block")) return [event];
    const block = this.#blocks.findLast(({ index }) => index === (event.index ?? index));
    if (!block) return [];
    const { type: _kind, citation, ...piece } = objectOf(event.delta);
    block.soFar = grown(block.soFar, citation ? { citations: [citation] } : piece);
    return block.shownAs === null ? [] : [{ ...event, index: block.shownAs }];
  }

  /** A call that the provider's own code makes can come whole, in a message that is over as it starts. */
  #start(event: WireEvent): WireEvent[] {
    const message = objectOf(event.message);
    const { content, usage, stop_reason } = message;
    this.#id = message.id;
    this.#usage = objectOf(usage);
    if (stop_reason) this.#ending = { delta: { stop_reason, stop_sequence: null } };
    const first = this.#started ? [] : [{ ...event, message: { ...message, content: [], stop_reason: null } }];
    this.#started = true;
    const blocks = objectsOf(content).flatMap((content_block, index) => [
      ...this.#pass({ type: "content_block_start", index, content_block }),
      ...this.#pass({ type: "content_block_stop", index }),
    ]);
    return [...first, ...blocks];
  }
}
