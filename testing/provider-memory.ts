import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { WireReply } from "./model-server.ts";
import { blocksOf, type WireBody } from "./provider-rules.ts";

export const signatureOf = (thinking: string): string => createHash("sha256").update(thinking).digest("base64");

export const detailsOf = (text: string): object[] => [
  { type: "reasoning.text", index: 0, text, signature: signatureOf(text) },
  { type: "reasoning.encrypted", index: 1, data: "sealed" },
];

/** What a stand-in gave out with its calls, and refuses to go on without. */
export class ProviderMemory {
  readonly #byCall = new Map<string, { reply: WireReply; signature?: string }>();

  remember(reply: WireReply): void {
    for (const { id, signature } of reply.calls ?? []) if (id) this.#byCall.set(id, { reply, signature });
  }

  fault({ messages }: WireBody): string | null {
    for (const message of messages) {
      for (const { id, extra_content } of message.tool_calls ?? []) {
        const { reply: { thinking, thinkingAs = "reasoning_content" } = {}, signature } = this.#byCall.get(id) ?? {};
        if (extra_content?.google?.thought_signature !== signature)
          return "Function call is missing a thought_signature in functionCall parts. This is required for tools.";
        if (message.reasoning_content !== (thinkingAs === "reasoning_content" ? thinking : undefined))
          return "reasoning_content must be passed back as it was given, and only then";
        if (
          thinkingAs === "reasoning_details" &&
          !isDeepStrictEqual(message.reasoning_details, detailsOf(thinking ?? ""))
        )
          return "reasoning_details must be preserved, each block whole";
      }
      const blocks = blocksOf(message.content);
      if (
        blocks.some(({ type, thinking = "", signature }) => type === "thinking" && signature !== signatureOf(thinking))
      )
        return "Invalid signature in thinking block";
      if (blocks.at(-1)?.type.endsWith("thinking")) return "The final block in an assistant message cannot be thinking";
      const reply = this.#byCall.get(blocks.find(({ type }) => type === "tool_use")?.id ?? "")?.reply;
      if (reply?.thinking !== undefined && blocks[0]?.type !== "thinking")
        return "Expected thinking or redacted_thinking at the start of the assistant's turn";
    }
    return null;
  }
}
