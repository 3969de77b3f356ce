import { digestOf } from "../../core/digest.ts";
import { type Json, parseObject, stringOf } from "./json.ts";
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

/**
 * The keys of a turn. Call ids alone will not do, as some servers start at call_0 in every turn. Nor will `exact` alone,
 * as some frameworks send the arguments back with defaults filled in.
 */
function keysOf(after: Seen | undefined, text: string, calls: readonly WireCall[]): { loose: string; exact: string } {
  const loose = digestOf([after?.text ?? "", calls.length > 0 ? calls.map(({ id }) => id) : text.replace(/\s/g, "")]);
  const made = calls.map(({ name, arguments: args }) => [name, parseObject(args) && JSON.parse(args)]);
  return { loose, exact: digestOf([loose, made]) };
}

/** For a framework that sends its calls back as text, as smolagents does. */
export const quotes = (text: string, id: string): boolean =>
  id !== "" && (text.includes(`'${id}'`) || text.includes(`"${id}"`));

/** Keeps the model's side of a conversation true, although the program sends back only what it was given. */
export class History {
  readonly #unshown = new Map<string, Unshown>();
  readonly #handed = new Set<string>();
  /** By the id of a reply or of a conversation. */
  readonly stored = new Map<string, Stored>();

  /** Takes note of every turn that is handed over. */
  remember(turn: Unshown, isWhole: boolean): void {
    const { text, calls, ids } = turn.given;
    const { loose, exact } = keysOf(turn.after, text, calls);
    const isFirst = !this.#handed.has(loose);
    this.#handed.add(loose);
    this.#unshown.delete(loose);
    if (!isWhole) for (const key of [exact, ...(isFirst ? [loose] : []), ...ids]) this.#unshown.set(key, turn);
  }

  /** Puts back what the program never saw. Returns the same list if there is nothing. */
  restore(wire: Wire, items: Json[], seen: Seen[][]): Json[] {
    if (this.#unshown.size === 0) return items;
    const restored: Json[] = [];
    // Each happened once, however often the conversation says the same.
    const used = new Set<Unshown>();
    for (let at = 0; at < items.length; ) {
      let end = at;
      while (seen[end]?.[0]?.role === "assistant") end += 1;
      const turn = items.slice(at, Math.max(end, at + 1));
      const [unshown, truth] =
        end > at ? this.#truthOf(wire, turn, seen.slice(at, end).flat(), seen[at - 1]?.at(-1)) : [];
      restored.push(...(unshown && truth && !used.has(unshown) ? truth : turn));
      if (unshown) used.add(unshown);
      at += turn.length;
    }
    return used.size > 0 ? restored : items;
  }

  #truthOf(wire: Wire, turn: Json[], seen: Seen[], after: Seen | undefined): [Unshown, Json[]] | [] {
    const text = seen.map((each) => each.text).join("");
    const calls = callsIn(seen);
    const { loose, exact } = keysOf(after, text, calls);
    const keys = [exact, loose, ...turn.map(({ id }) => stringOf(id))];
    const known = keys.map((key) => this.#unshown.get(key)).find(Boolean);
    if (known || calls.length > 0) return known ? [known, known.items] : [];
    const isQuoted = ({ id, name }: WireCall): boolean => quotes(text, id) && quotes(text, name);
    const quoted = [...this.#unshown.values()].find(({ given }) => given.calls.some(isQuoted));
    return quoted?.words ? [quoted, [wire.userItem(quoted.words), ...turn]] : [];
  }
}
