// What real providers answer with a 400. Each function gives the fault in a request, or null.

export interface WireBlock {
  type: string;
  id?: string;
  tool_use_id?: string;
  text?: string;
  thinking?: string;
  signature?: string;
}

export interface WireMessage {
  role: string;
  content: unknown;
  tool_call_id?: string;
  tool_calls?: { id: string; extra_content?: { google?: { thought_signature?: string } } }[];
  reasoning_content?: string;
  reasoning_details?: unknown;
}

export interface WireBody {
  stream?: boolean;
  max_tokens?: number;
  temperature?: number;
  thinking?: { type: string; budget_tokens?: number };
  tools?: { name?: string; function?: { name: string } }[];
  messages: WireMessage[];
}

export const TOOL_NAME = /^[\w-]{1,64}$/;

export const blocksOf = (content: unknown): WireBlock[] =>
  typeof content === "string" ? [{ type: "text", text: content }] : Array.isArray(content) ? content : [];

export function chatFault({ messages, tools }: WireBody): string | null {
  if (tools?.length === 0) return "tools must not be an empty array";
  if (tools?.some((tool) => !TOOL_NAME.test(tool.function?.name ?? "")))
    return "a function's name does not match the pattern";
  let open = new Set<string>();
  for (const { role, content, tool_call_id = "", tool_calls = [] } of messages) {
    if (role !== "user" && blocksOf(content).some(({ type }) => type === "image_url"))
      return "only a message with role user may hold an image";
    if (role === "tool") {
      if (!open.delete(tool_call_id)) return "a message with role tool must answer a preceding tool call";
      continue;
    }
    if (open.size > 0) break;
    if (role === "assistant" && !content && tool_calls.length === 0)
      return "an assistant message needs content or calls";
    open = new Set(tool_calls.map(({ id }) => id));
    if (open.size < tool_calls.length) return "duplicate tool call id in an assistant message";
  }
  return open.size > 0 ? "each tool call must be followed by its result" : null;
}

export function anthropicFault({
  messages,
  tools = [],
  max_tokens,
  thinking,
  temperature = 1,
}: WireBody): string | null {
  if (!max_tokens) return "max_tokens: Field required";
  const { type: mode = "disabled", budget_tokens = 0 } = thinking ?? {};
  if (mode === "enabled" && budget_tokens < 1024) return "thinking.budget_tokens must be at least 1024";
  if (budget_tokens >= max_tokens) return "max_tokens must be greater than thinking.budget_tokens";
  if (mode !== "disabled" && temperature !== 1) return "temperature may only be set to 1 when thinking is enabled";
  if (tools.some(({ name = "" }) => !TOOL_NAME.test(name))) return "a tool's name does not match the pattern";
  if (messages.at(-1)?.role !== "user") return "the conversation must end with a user message";
  const used = new Set<string>();
  const open = new Set<string>();
  for (const { content } of messages) {
    const blocks = blocksOf(content);
    if (blocks.length === 0) return "all messages must have non-empty content";
    for (const { type, tool_use_id = "" } of blocks.slice(0, open.size))
      if (type === "tool_result") open.delete(tool_use_id);
    if (open.size > 0) return "tool_use ids were found without tool_result blocks immediately after";
    for (const { type, id = "", text, tool_use_id = "" } of blocks) {
      if (type === "text" && !text?.trim()) return "text content blocks must contain non-whitespace text";
      if (type === "tool_result" && !used.has(tool_use_id)) return "unexpected tool_use_id in a tool_result block";
      if (type !== "tool_use") continue;
      if (used.has(id) || !/^[\w-]+$/.test(id)) return "tool_use ids must be unique, and match the pattern";
      used.add(id);
      open.add(id);
    }
  }
  return null;
}
