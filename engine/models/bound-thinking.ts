import type { Message } from "./types.ts";

/**
 * Claude's thinking is signed together with all that came before it, and is refused once any of that has changed.
 * Leaving it all out is allowed. Other providers' signatures stand alone, and Gemini demands its own.
 */
export function withoutBoundThinking(message: Message): Message {
  if (message.role !== "assistant" || !message.carried) return message;
  const { blocks: _, reasoning_details, ...carried } = message.carried;
  const isClaudes = reasoning_details?.some(({ format }) => String(format).startsWith("anthropic"));
  return { ...message, carried: { ...carried, ...(reasoning_details && !isClaudes && { reasoning_details }) } };
}
