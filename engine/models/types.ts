import type { Price, TokenCount } from "../policy/budget/spend.ts";
import type { ModelSettings } from "../settings/schema.ts";

type Json = null | string | number | boolean | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

/** A `tool_use` marks the place of the turn's next call. */
export type CarriedBlock =
  | { type: "thinking"; thinking: string; signature: string }
  | { type: "redacted_thinking"; data: string }
  | { type: "text"; text: string }
  | { type: "tool_use" };

/** A `call` marks the place of the turn's next call. `metadata` is by provider, under its SDK's names. */
export interface CarriedPiece {
  type: "text" | "reasoning" | "call";
  text: string;
  metadata: Record<string, Record<string, string>>;
}

/** What a provider wants back of its own turn, under the wire's names. It is never read for calls or answers. */
export interface Carried {
  reasoning_content?: string;
  reasoning_details?: JsonObject[];
  extra_content?: JsonObject;
  /** Anthropic's turn, when it holds thinking. */
  blocks?: CarriedBlock[];
  /** A turn of the Responses API or of Gemini, when it holds encrypted reasoning, a phase or a signature. */
  pieces?: CarriedPiece[];
}

export interface ModelToolCall {
  /** Only pairs the call with its result on the wire. */
  id: string;
  name: string;
  /** Whatever the model sent, not yet validated: raw text when it was not JSON. */
  arguments: unknown;
  /** Why the arguments cannot be taken exactly as they were sent. Such a call is never made. */
  fault?: string;
  /** Goes back with the call. Gemini keeps its thought signature here. */
  extra_content?: JsonObject;
}

/** Within `PICTURE_LIMITS`. */
export interface ModelPicture {
  mime_type: string;
  base64: string;
  width: number;
  height: number;
}

export type Message =
  | { role: "user"; text: string; pictures?: ModelPicture[] }
  | { role: "assistant"; text: string; tool_calls?: ModelToolCall[]; carried?: Carried }
  | { role: "tool"; call_id: string; name: string; text: string; pictures?: ModelPicture[] };

export interface ModelTool {
  name: string;
  description: string;
  /** JSON Schema of the arguments. */
  parameters: Record<string, unknown>;
}

export interface ModelRequest {
  system: string;
  messages: readonly Message[];
  /** Offered through the provider's native tool calls; empty when there are none. */
  tools: readonly ModelTool[];
  maxOutputTokens: number;
  signal: AbortSignal;
  onText?: (text: string) => void;
  /** Awaited before each further attempt. If it rejects, so does the call. */
  beforeRetry?: () => Promise<void>;
  /** Set by a caller that retries a 429 itself. */
  pacesItself?: boolean;
  onRetry?: (notice: string) => void;
}

export interface ModelReply {
  ok: true;
  text: string;
  tool_calls: ModelToolCall[];
  carried?: Carried;
  /** True when the reply ended because it reached `maxOutputTokens`. */
  cut_off: boolean;
  /** True when the provider says that the model called a tool, and gave no call. */
  call_lost?: boolean;
  /** Null when the provider reported none. */
  usage: TokenCount | null;
  /** With no `usage`: an estimate of all that the model wrote, reasoning included. */
  estimated_output?: number;
}

export interface ModelFailure {
  ok: false;
  message: string;
  suggested_action: string;
  /** What had arrived before the failure. */
  text: string;
  /** False when the provider cannot have done any work, as with a refused key or a dead server. */
  maybe_charged: boolean;
  /**
   * `no_answer`: a reply came, and was refused, filtered or stopped short. `too_long`: the prompt does not fit the
   * model's context. `reply_too_long`: `maxOutputTokens` is more than the model allows.
   */
  cause?: "no_answer" | "too_long" | "reply_too_long" | "rate_limited";
  /** How long a provider that limits requests asks to be left alone. */
  retry_after_ms?: number;
  /** The provider's count, where it gave one. */
  usage?: TokenCount | null;
  estimated_output?: number;
}

export interface ModelInfo {
  name: string;
  provider: string;
  scripted: boolean;
  /** Null is unknown, never free. */
  price: Price | null;
}

/** How to have the same model again when a run is continued. It holds no key. */
export type ModelOrigin = { endpoint: ModelSettings } | { script: ScriptedReplyInput[]; pace_ms: number };

export type ScriptedReplyInput =
  string | { text?: string; tool_calls?: { id?: string; name: string; arguments?: unknown }[] };

export interface Model {
  info: ModelInfo;
  origin?: ModelOrigin;
  /** True for an endpoint that was given no key. */
  keyless?: boolean;
  /** For a script: passes over the replies that went into an answer which is kept. */
  skip?(turns: number): void;
  /** False when tools must be described in the prompt and called in text. */
  nativeTools: boolean;
  /** Without it, no message has pictures. */
  seesPictures?: boolean;
  maxOutputTokens: number;
  /** In tokens: the person's figure, else the price list's. Null or absent is unknown. */
  contextWindow?: number | null;
  /** The most room that a reply is given after one was cut off. */
  longestReply?: number;
  /** A failure is a value. Rejects only when the signal aborts or `beforeRetry` rejects, with that reason. */
  complete(request: ModelRequest): Promise<ModelReply | ModelFailure>;
}
