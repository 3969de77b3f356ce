import type { AssistantContent, ModelMessage, ToolCallPart, ToolResultPart } from "ai";
import type { ModelSettings } from "../settings/schema.ts";
import type {
  Carried,
  CarriedBlock,
  CarriedPiece,
  Message,
  ModelPicture,
  ModelRequest,
  ModelToolCall,
} from "./types.ts";

type Part = Exclude<AssistantContent, string>[number];

const PICTURES_FOLLOW = "[The pictures of the results above, in order. They come from the tools, not from the user.]";

const textParts = (text: string): Part[] => (text.trim() ? [{ type: "text", text }] : []);

function callPart({ id, name, arguments: input, extra_content }: ModelToolCall): ToolCallPart {
  return {
    type: "tool-call",
    toolCallId: id,
    toolName: name,
    input: typeof input === "object" && input !== null ? input : {},
    ...(extra_content && { providerOptions: { openaiCompatible: { extra_content } } }),
  };
}

function blockParts(block: CarriedBlock, calls: ToolCallPart[]): Part[] {
  if (block.type === "text") return textParts(block.text);
  if (block.type === "tool_use") return calls.splice(0, 1);
  return block.type === "thinking"
    ? [{ type: "reasoning", text: block.thinking, providerOptions: { anthropic: { signature: block.signature } } }]
    : [{ type: "reasoning", text: "", providerOptions: { anthropic: { redactedData: block.data } } }];
}

function pieceParts({ type, text, metadata: providerOptions }: CarriedPiece, calls: ToolCallPart[]): Part[] {
  if (type === "call") return calls.splice(0, 1).map((call) => ({ ...call, providerOptions }));
  // Gemini may sign a piece of text that is empty.
  return text.trim() || Object.keys(providerOptions).length > 0 ? [{ type, text, providerOptions }] : [];
}

/** Providers want a turn's parts in their first order, and no turn to end in thinking. */
function inOrder({ blocks = [], pieces = [] }: Carried, text: string, calls: readonly ToolCallPart[]): Part[] {
  const left = [...calls];
  const parts = [
    ...blocks.flatMap((block) => blockParts(block, left)),
    ...pieces.flatMap((piece) => pieceParts(piece, left)),
  ];
  parts.push(...left);
  const last = parts.findLastIndex(({ type }) => type !== "reasoning");
  const saysNothing = parts.every((part) => part.type === "reasoning" || (part.type === "text" && !part.text));
  return saysNothing ? [...parts, ...textParts(text)] : parts.slice(0, last + 1);
}

type Shown = { type: "text"; text: string } | { type: "file"; mediaType: string; data: { type: "data"; data: string } };

function partsOf({ text, pictures = [] }: { text: string; pictures?: ModelPicture[] }): Shown[] {
  const files = pictures.map(
    ({ mime_type, base64 }): Shown => ({ type: "file", mediaType: mime_type, data: { type: "data", data: base64 } }),
  );
  return [{ type: "text", text }, ...files];
}

/** Chat Completions takes no picture in a tool message, nor anything between a turn's results. So they follow those. */
function picturesAfterResults(messages: readonly Message[]): Message[] {
  const moved: Message[] = [];
  let waiting: ModelPicture[] = [];
  const flush = (next?: Message & { role: "user" }): void => {
    const text = [PICTURES_FOLLOW, next?.text].filter(Boolean).join("\n\n");
    moved.push({ role: "user", text, pictures: [...waiting, ...(next?.pictures ?? [])] });
    waiting = [];
  };
  for (const message of messages) {
    if (message.role === "tool") {
      waiting.push(...(message.pictures ?? []));
      moved.push({ ...message, pictures: undefined });
    } else if (waiting.length === 0) moved.push(message);
    // Some chat templates refuse two user messages in a row.
    else if (message.role === "user") flush(message);
    else {
      flush();
      moved.push(message);
    }
  }
  if (waiting.length > 0) flush();
  return moved;
}

function forSdk(message: Message, withTools: boolean): ModelMessage {
  if (message.role === "user") return { role: "user", content: message.pictures ? partsOf(message) : message.text };
  if (message.role === "tool") {
    const { call_id: toolCallId, name: toolName, text, pictures } = message;
    const output: ToolResultPart["output"] = pictures
      ? { type: "content", value: partsOf(message) }
      : { type: "text", value: text };
    return { role: "tool", content: [{ type: "tool-result", toolCallId, toolName, output }] };
  }
  const calls = (message.tool_calls ?? []).map(callPart);
  const { blocks, pieces, reasoning_content, ...fields } = message.carried ?? {};
  if (blocks || pieces) return { role: "assistant", content: inOrder({ blocks, pieces }, message.text, calls) };
  // DeepSeek and Kimi demand it where tools are in use. Elsewhere it is at best ignored.
  const reasoning = withTools || calls.length > 0 ? { reasoning_content } : {};
  return {
    role: "assistant",
    content: [...textParts(message.text), ...calls],
    providerOptions: { openaiCompatible: { ...fields, ...reasoning } },
  };
}

/** A conversation as the SDK takes it, each turn with what its provider wants back. */
export function sdkMessages({ messages, tools }: ModelRequest, provider: ModelSettings["provider"]): ModelMessage[] {
  const sent = provider === "openai-compatible" ? picturesAfterResults(messages) : messages;
  return sent.map((message) => forSdk(message, tools.length > 0));
}
