import { digestOf } from "../../core/digest.ts";
import { type Json, stringOf } from "./json.ts";
import type { WireCall } from "./oversight.ts";
import { callsIn, type Seen, type Wire } from "./wires/wire.ts";

/** A reply of which the program got less than the model knows. */
export interface Unshown {
  /** What it answered, and the program's part in it. */
  after: Seen | undefined;
  given: { text: string; calls: WireCall[]; ids: string[] };
  /** What really came in its place: notes, turns that were asked again, refused calls and why. */
  items: Json[];
  /** The refusals in words. */
  words: string;
}

/** A conversation that its provider holds. */
export interface Stored {
  /** The reply that really ended it. */
  id: string;
  /** What it still lacks: the refusals of its last calls, and words on those that a person edited. */
  owed: Json[];
  edits: Json[];
  tokens: number;
}

/** Call ids alone will not do: some servers start at call_0 in every turn. */
function keyOf(after: Seen | undefined, text: string, calls: readonly WireCall[]): string {
  return digestOf([after?.text ?? "", calls.length > 0 ? calls.map(({ id }) => id) : text.replace(/\s/g, "")]);
}

/** For a framework that sends its calls back as text, as smolagents does. */
export const quotes = (text: string, id: string): boolean =>
  id !== "" && (text.includes(`'${id}'`) || text.includes(`"${id}"`));

/** Keeps the model's side of a conversation true, although the program sends back only what it was given. */
export class History {
  readonly #unshown = new Map<string, Unshown>();
  /** By the id of a reply or of a conversation. */
  readonly stored = new Map<string, Stored>();

  remember(unshown: Unshown): void {
    const { text, calls, ids } = unshown.given;
    for (const key of [keyOf(unshown.after, text, calls), ...ids]) this.#unshown.set(key, unshown);
  }

  /** Puts back what the program never saw. Returns the same list if there is nothing. */
  restore(wire: Wire, items: Json[], seen: Seen[][]): Json[] {
    if (this.#unshown.size === 0) return items;
    const restored: Json[] = [];
    let changed = false;
    for (let at = 0; at < items.length; ) {
      let end = at;
      while (seen[end]?.[0]?.role === "assistant") end += 1;
      const turn = items.slice(at, Math.max(end, at + 1));
      const truth = end > at ? this.#truthOf(wire, turn, seen.slice(at, end).flat(), seen[at - 1]?.at(-1)) : null;
      changed ||= truth !== null;
      restored.push(...(truth ?? turn));
      at += turn.length;
    }
    return changed ? restored : items;
  }

  #truthOf(wire: Wire, turn: Json[], seen: Seen[], after: Seen | undefined): Json[] | null {
    const text = seen.map((each) => each.text).join("");
    const calls = callsIn(seen);
    const keys = [keyOf(after, text, calls), ...turn.map(({ id }) => stringOf(id))];
    const known = keys.map((key) => this.#unshown.get(key)).find(Boolean);
    if (known || calls.length > 0) return known?.items ?? null;
    const quoted = [...this.#unshown.values()].find(({ given }) => given.calls.some(({ id }) => quotes(text, id)));
    return quoted?.words ? [wire.userItem(quoted.words), ...turn] : null;
  }
}
