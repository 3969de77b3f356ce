// What the gateway's thread asks of the one that has the gate, the ledger and the kill switch.
import type { Message } from "../../models/types.ts";
import type { TokenCount } from "../../policy/budget/spend.ts";

export type Api = "chat" | "responses" | "messages" | "embeddings";

/** Where a request goes. */
export interface Upstream {
  base: string;
  query: string;
  /** With the real key. */
  headers: Record<string, string>;
  key: string | null;
  model: string;
  /** The length of a reply that names none, where a ceiling needs one. */
  max_output_tokens: number;
  /** That length's name in Chat Completions. */
  limit_field: string;
}

export interface WireCall {
  id: string;
  name: string;
  /** JSON, as the model wrote it. */
  arguments: string;
  /** Its item's type, in the Responses API. */
  kind?: string;
}

/** A call as the gate takes it. One with a `fault` is never made. */
export interface ReadCall {
  id: string;
  name: string;
  arguments: Record<string, unknown>;
  fault?: string;
}

export interface TurnRequest {
  api: Api;
  model: string;
  input: number;
  wanted: number;
  least?: number;
  /** What the record does not have yet. */
  system: string | null;
  messages: Message[];
  takesNotes: boolean;
}

export interface Turn {
  item: number;
  step: number;
  /** Null where no ceiling limits the reply. */
  cap: number | null;
  /** A person's, for the model. */
  notes: string[];
}

/** `written` estimates the reply's tokens, for where there is no `usage`. */
export type TurnEnd = { usage: TokenCount | null; written?: number } & (
  | { text: string; calls: ReadCall[]; cut_off: boolean }
  /** `charged` is false where the provider cannot have done any work. */
  | { failure: string; charged: boolean }
);

/** `edited` are the arguments as a person left them. */
export type CallVerdict = { run: true; edited?: Record<string, unknown> } | { run: false; told: string };

/** A result that the program shows the model. */
export interface Result {
  call: Pick<WireCall, "id"> & Partial<Pick<ReadCall, "arguments">>;
  text: string;
  failed: boolean;
}

/** An `exchange` numbers one request of the program's, with its retries. What throws has ended the task, or the request. */
export interface Oversight {
  upstream(api: Api, model: string): Upstream;
  /** Resolves once the call is reserved and on record. */
  beginTurn(exchange: number, request: TurnRequest): Promise<Turn>;
  text(item: number, text: string): void;
  endTurn(item: number, end: TurnEnd): void;
  /** Null if the provider may run these tools by itself, or else why not. */
  allowProviderTools(exchange: number, tools: ReadCall[]): Promise<string | null>;
  decide(exchange: number, step: number, calls: ReadCall[]): Promise<CallVerdict[]>;
  /** Resolves if the calls that passed may still go to the program. */
  handOver(exchange: number): Promise<void>;
  /** The request is over. Its cards are withdrawn, and a call that was not handed over was never made. */
  endExchange(exchange: number): void;
  results(results: Result[]): void;
  warn(message: string): void;
}

/** The same, from the gateway's thread. */
export type Overseer = {
  [Name in keyof Oversight]: (...args: Parameters<Oversight[Name]>) => Promise<Awaited<ReturnType<Oversight[Name]>>>;
};
