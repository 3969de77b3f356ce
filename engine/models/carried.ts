import { z } from "zod";
import { valueFault } from "../core/json/faults.ts";
import type { Carried, CarriedBlock, JsonObject, ModelToolCall } from "./types.ts";

const text = z.string().catch("");
const object = z.custom<JsonObject>(
  (value) => typeof value === "object" && value !== null && !Array.isArray(value) && valueFault(value) === null,
);
const maybe = <Schema extends z.ZodType>(schema: Schema): z.ZodCatch<z.ZodOptional<Schema>> =>
  schema.optional().catch(undefined);

const ChatDelta = z.object({
  reasoning_content: maybe(z.string()),
  reasoning_details: z.array(object).catch([]),
  extra_content: maybe(object),
  tool_calls: z.array(z.object({ index: maybe(z.number()), id: text, extra_content: maybe(object) })).catch([]),
});
const Piece = z.object({ type: z.string(), text, thinking: text, signature: text, data: text });
const BlockEvent = z.object({ index: z.number(), content_block: maybe(Piece), delta: maybe(Piece) });

/** Gathers, from one reply's raw events, what its provider wants to see again. The SDK drops much of it. */
export class CarriedParts {
  /** Characters gathered that the SDK does not pass on as text. */
  size = 0;
  readonly #fields: Omit<Carried, "blocks"> = {};
  readonly #blocks = new Map<number, CarriedBlock>();
  readonly #callAt = new Map<number | undefined, string>();
  readonly #extras = new Map<string, JsonObject>();

  note(event: unknown): void {
    const { choices, type } = Object(event);
    if (Array.isArray(choices)) this.#noteChat(choices[0]?.delta);
    else if (type === "content_block_start" || type === "content_block_delta") this.#noteBlock(event);
  }

  /** `signature` is the SDK's reading, which also covers a call that came with no id. */
  ofCall(id: string, signature: unknown): Pick<ModelToolCall, "extra_content"> {
    const signed = typeof signature === "string" ? { google: { thought_signature: signature } } : undefined;
    const extra_content = this.#extras.get(id) ?? signed;
    return extra_content ? { extra_content } : {};
  }

  /** Thinking that was cut off before its signature would be refused. Some servers never sign theirs. */
  ofReply(cutOff: boolean): { carried?: Carried } {
    const blocks = [...this.#blocks.values()].filter(
      (block) => !cutOff || block.type !== "thinking" || block.signature,
    );
    const thought = blocks.some(({ type }) => type === "thinking" || type === "redacted_thinking");
    const carried = thought ? { blocks } : this.#fields;
    return Object.keys(carried).length > 0 ? { carried } : {};
  }

  #noteChat(given: unknown): void {
    const delta = ChatDelta.safeParse(given).data;
    if (!delta) return;
    const fields = this.#fields;
    if (delta.reasoning_content !== undefined)
      fields.reasoning_content = (fields.reasoning_content ?? "") + delta.reasoning_content;
    if (delta.extra_content) fields.extra_content = this.#counted(delta.extra_content);
    for (const detail of delta.reasoning_details) this.#addDetail(detail);
    for (const { index, id, extra_content } of delta.tool_calls) {
      if (id) this.#callAt.set(index, id);
      const owner = this.#callAt.get(index);
      if (owner && extra_content) this.#extras.set(owner, this.#counted(extra_content));
    }
  }

  #counted(value: JsonObject): JsonObject {
    this.size += JSON.stringify(value).length;
    return value;
  }

  /** OpenRouter streams a block in pieces, with the signature last. It is only valid for the whole. */
  #addDetail(piece: JsonObject): void {
    this.#fields.reasoning_details ??= [];
    const last = this.#fields.reasoning_details.at(-1);
    const key = piece.type === "reasoning.text" ? "text" : piece.type === "reasoning.summary" ? "summary" : null;
    if (!key || !last || last.type !== piece.type || last.index !== piece.index || (last.signature && piece[key])) {
      this.#fields.reasoning_details.push({ ...this.#counted(piece) });
      return;
    }
    const more = text.parse(piece[key]);
    const whole = text.parse(last[key]) + more;
    for (const [name, value] of Object.entries(piece)) if (value !== null && value !== "") last[name] = value;
    last[key] = whole;
    this.size += more.length;
  }

  #noteBlock(event: unknown): void {
    const { index = 0, content_block: start, delta } = BlockEvent.safeParse(event).data ?? {};
    const piece = start ?? delta;
    if (!piece) return;
    if (start?.type === "thinking") this.#blocks.set(index, { type: "thinking", thinking: "", signature: "" });
    if (start?.type === "redacted_thinking") this.#blocks.set(index, { type: "redacted_thinking", data: start.data });
    if (start?.type === "text") this.#blocks.set(index, { type: "text", text: "" });
    if (start?.type === "tool_use") this.#blocks.set(index, { type: "tool_use" });
    const block = this.#blocks.get(index);
    if (block?.type === "text") block.text += piece.text;
    if (block?.type === "thinking") {
      block.thinking += piece.thinking;
      block.signature += piece.signature;
    }
    this.size += piece.signature.length + piece.data.length + (start?.thinking.length ?? 0);
  }
}
