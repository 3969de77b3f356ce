import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { WireReply } from "./model-server.ts";
import { blocksOf, type WireBody, type WireMessage } from "./provider-rules.ts";

export const signatureOf = (thinking: string): string => createHash("sha256").update(thinking).digest("base64");

export const detailsOf = (text: string): object[] => [
  { type: "reasoning.text", index: 0, format: "anthropic-claude-v1", text, signature: signatureOf(text) },
  { type: "reasoning.encrypted", index: 1, format: "anthropic-claude-v1", data: "sealed" },
];

/** All that comes before a message, as Anthropic compares it: cache marks do not count. */
function prefixOf({ system, tools, messages }: WireBody, at: number): string {
  const before = messages.slice(0, at).map((message) => ({ ...message, content: blocksOf(message.content) }));
  return JSON.stringify([system, tools, before], (key, value) => (key === "cache_control" ? undefined : value));
}

const claudesThinking = ({ content, reasoning_details = [] }: WireMessage): string[] =>
  [...blocksOf(content), ...reasoning_details].flatMap(({ signature }) => signature ?? []);

/** What a stand-in gave out with its replies, and refuses to go on without. */
export class ProviderMemory {
  readonly #byCall = new Map<string, { reply: WireReply; signature?: string; prefix: string | null }>();
  /** Each signature of Claude's, with the prefix that it is bound to. */
  readonly #bound = new Set<string>();
  #gaveReasoningContent = false;

  remember(reply: WireReply, body: WireBody): void {
    const prefix = reply.thinking === undefined ? null : prefixOf(body, body.messages.length);
    for (const { id, signature } of reply.calls ?? []) if (id) this.#byCall.set(id, { reply, signature, prefix });
    if (reply.thinking === undefined) return;
    this.#bound.add(signatureOf(reply.thinking) + prefix);
    this.#gaveReasoningContent ||= (reply.thinkingAs ?? "reasoning_content") === "reasoning_content";
  }

  fault(body: WireBody, wire: "chat" | "anthropic"): string | null {
    for (const [at, message] of body.messages.entries()) {
      if (message.role !== "assistant") continue;
      const prefix = this.#bound.size > 0 ? prefixOf(body, at) : "";
      const fault = wire === "chat" ? this.#chatFault(message, prefix, body) : this.#anthropicFault(message, prefix);
      if (fault) return fault;
      if (claudesThinking(message).some((signature) => !this.#bound.has(signature + prefix)))
        return `messages.${at}.content.0: Invalid \`signature\` in \`thinking\` block. The block is bound to a different conversation.`;
    }
    return null;
  }

  #chatFault(message: WireMessage, prefix: string, { tools }: WireBody): string | null {
    // DeepSeek asks it of every earlier reply, once tools are offered.
    if (tools && this.#gaveReasoningContent && message.reasoning_content === undefined)
      return "The `reasoning_content` in the thinking mode must be passed back to the API.";
    for (const { id, extra_content } of message.tool_calls ?? []) {
      const given = this.#byCall.get(id);
      const { thinking, thinkingAs = "reasoning_content" } = given?.reply ?? {};
      if (extra_content?.google?.thought_signature !== given?.signature)
        return "Function call is missing a thought_signature in functionCall parts. This is required for tools.";
      if (message.reasoning_content !== (thinkingAs === "reasoning_content" ? thinking : undefined))
        return "reasoning_content must be passed back as it was given, and only then";
      const due = thinkingAs === "reasoning_details" && given?.prefix === prefix;
      if (due && !isDeepStrictEqual(message.reasoning_details, detailsOf(thinking ?? "")))
        return "reasoning_details must be preserved, each block whole";
    }
    return null;
  }

  #anthropicFault({ content }: WireMessage, prefix: string): string | null {
    const blocks = blocksOf(content);
    if (blocks.some(({ type, thinking = "", signature }) => type === "thinking" && signature !== signatureOf(thinking)))
      return "Invalid `signature` in `thinking` block";
    if (blocks.at(-1)?.type.endsWith("thinking")) return "The final block in an assistant message cannot be thinking";
    // Stricter than Anthropic, whose adaptive thinking goes on without it.
    const given = this.#byCall.get(blocks.find(({ type }) => type === "tool_use")?.id ?? "");
    const lost = given?.prefix === prefix && blocks[0]?.type !== "thinking";
    return lost ? "Thinking that is still valid was left out" : null;
  }
}
