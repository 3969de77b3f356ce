import type { TokenCount } from "../../../policy/budget/spend.ts";
import type { Json } from "../json.ts";
import type { Api, Upstream, WireCall } from "../oversight.ts";

/** A message of a conversation, whichever wire it came on. */
export type Seen =
  | { role: "system" | "user"; text: string }
  | { role: "assistant"; text: string; calls: WireCall[] }
  | { role: "tool"; text: string; id: string; failed: boolean };

/** One event of a stream. */
export type WireEvent = Json;

/** Makes one stream for the program out of the provider's, and out of each further one if the model is asked again. */
export interface Splice {
  /** Takes the provider's next event. Gives what the program gets at once, and the model's words in it. */
  take(event: WireEvent): { pass: WireEvent[]; text: string };
  /** The whole reply, as the wire gives it unstreamed. Null if the stream stopped short. `done` is a closing [DONE]. */
  endReply(done: boolean): Json | null;
  /** The events that end the program's stream, from the last reply with the calls that may be made. */
  finish(given: Json): WireEvent[];
}

/** What the gateway must know of one API. Each function leaves the fields that it does not know as they are. */
export interface Wire {
  api: Api;
  /** Why this request cannot be overseen, if it cannot. */
  unsupported(request: Json): string | null;
  /** The tools that the provider would run by itself. */
  providerTools(request: Json): Json[];
  items(request: Json): Json[];
  withItems(request: Json, items: Json[]): Json;
  see(item: Json): Seen[];
  /** What the request tells the model besides its items. */
  system(request: Json): string;
  /** The most tokens that the program wants in all, and the fewest that the request can be made with. */
  room(request: Json, fallback: number): { wanted: number; least?: number };
  /** The request as the provider gets it. A null `cap` leaves the reply's length to the program. */
  outgoing(request: Json, cap: number | null, upstream: Upstream): Json;
  userItem(text: string): Json;
  /** For an API whose provider can hold the conversation, so that a request has only what is new. */
  stored?: {
    /** The id of the reply that a request goes on from, or of a conversation that takes in every turn. */
    before(request: Json): { reply?: string; conversation?: string };
    after(request: Json, reply: string): Json;
  };

  /** A reply as items of the conversation. */
  said(reply: Json, request: Json): Json[];
  /** The calls that the program is to make. */
  callsOf(reply: Json): WireCall[];
  /** By each call's place in the reply: the JSON of its arguments, or null to leave it out. */
  withCalls(reply: Json, calls: readonly (string | null)[]): Json;
  /** The items that tell the model why these calls were not made. */
  refusals(refused: readonly { call: WireCall; told: string }[]): Json[];
  isCutOff(reply: Json): boolean;
  tokens(usage: unknown): TokenCount | null;

  splice(request: Json): Splice;
  frame(event: WireEvent): string;
  /** What follows a stream's last event. */
  lastFrame: string;
  isError(event: WireEvent): boolean;
  /** An error in the wire's own form, which serves as a body and as an event. */
  error(code: string, message: string): Json;
}

export const namedFrame = (event: WireEvent): string =>
  `event: ${String(event.type).replace(/\s/g, "")}\ndata: ${JSON.stringify(event)}\n\n`;

export function callsIn(seen: readonly Seen[]): WireCall[] {
  return seen.flatMap((each) => (each.role === "assistant" ? each.calls : []));
}
