import { hash } from "node:crypto";
import { textFault, valueFault } from "../../core/json/faults.ts";
import type { Message } from "../../models/types.ts";
import { quotes } from "./history.ts";
import { isJson } from "./json.ts";
import type { ReadCall, Result, WireCall } from "./oversight.ts";
import { callsIn, type Seen } from "./wires/wire.ts";

/** What is kept of one message, and how many of one request. The provider gets it all. */
const RECORDED = { chars: 100_000, total_chars: 2_000_000, messages: 1000 };
const MAX_ARGUMENT_CHARS = 2_000_000;
const MAX_NAME_CHARS = 200;

export function recorded(text: string, most = RECORDED.chars): string {
  if (text.length <= most) return text.toWellFormed();
  const half = Math.floor(most / 2);
  return `${text.slice(0, half)}\n[${text.length - half * 2} characters are not on record]\n${text.slice(-half)}`.toWellFormed();
}

export function readCall(call: WireCall): ReadCall {
  const named = {
    id: call.id.slice(0, MAX_NAME_CHARS).toWellFormed(),
    name: call.name.slice(0, MAX_NAME_CHARS).toWellFormed(),
  };
  const faulty = (fault: string): ReadCall => ({ ...named, arguments: {}, fault });
  if (call.name === "" || call.name !== named.name) return faulty("The call names no tool.");
  if (call.arguments.length > MAX_ARGUMENT_CHARS) return faulty(`Arguments may have ${MAX_ARGUMENT_CHARS} characters.`);
  try {
    const inText = textFault(call.arguments);
    const value: unknown = inText ? {} : JSON.parse(call.arguments);
    const fault = inText ?? valueFault(value);
    if (fault) return faulty(fault);
    if (isJson(value)) return { ...named, arguments: value };
  } catch {
    // Said below, as for JSON that is no object.
  }
  return faulty("The arguments are not a JSON object.");
}

export interface News {
  system: string | null;
  messages: Message[];
  results: Result[];
}

/** A program sends its whole conversation with every turn. This finds the part that the record does not have. */
export class Transcript {
  readonly #known = new Set<string>();
  /** The ids of the calls that were handed over, and have no result yet. */
  readonly #open = new Set<string>();
  /** The ids of all that were. The result of any other is no news for the main thread. */
  readonly #handed = new Set<string>();
  #system = "";

  expect(calls: readonly WireCall[]): void {
    for (const { id } of calls) for (const ids of [this.#open, this.#handed]) ids.add(id);
  }

  read(system: string, seen: readonly Seen[]): News {
    const prompt = [system, ...seen.flatMap(({ role, text }) => (role === "system" ? text : []))]
      .filter(Boolean)
      .join("\n\n");
    const isNew = prompt !== this.#system;
    this.#system = prompt;
    const lastTurn = seen.findLastIndex(({ role }) => role === "assistant");
    const unknown = this.#unknown(seen);
    // What follows the model's last turn is this request's own, even if another has said the same.
    const fresh = seen.filter((each, at) => each.role !== "system" && (at > lastTurn || unknown.has(each)));
    const calls = new Map(callsIn(seen).map((call) => [call.id, call]));
    const kept = fresh.slice(-RECORDED.messages);
    const total = kept.reduce((sum, { text }) => sum + Math.min(text.length, RECORDED.chars), 0);
    const room = total > RECORDED.total_chars ? RECORDED.total_chars / kept.length : RECORDED.chars;
    const messages = kept.map((each): Message => {
      const text = recorded(each.text, room);
      if (each.role === "tool") return { role: "tool", call_id: each.id, name: calls.get(each.id)?.name ?? "", text };
      return { role: each.role === "assistant" ? "assistant" : "user", text };
    });
    const results = fresh.flatMap((each): Result[] => {
      if (each.role !== "tool" || !this.#handed.has(each.id)) return [];
      const call = calls.get(each.id);
      this.#open.delete(each.id);
      return [{ call: call ? readCall(call) : { id: each.id }, text: recorded(each.text), failed: each.failed }];
    });
    return {
      system: isNew ? recorded(prompt) : null,
      messages,
      results: [...results, ...this.#quoted(seen, lastTurn)],
    };
  }

  /** The model's own turns are on record as its replies, so only those that a conversation opens with are unknown. */
  #unknown(seen: readonly Seen[]): Set<Seen> {
    const opens = this.#known.size === 0;
    const times = new Map<string, number>();
    const unknown = seen.filter((each) => {
      if (each.role === "assistant") return opens;
      const digest = hash("sha1", `${each.role === "tool" ? each.id : each.role} ${each.text}`, "base64");
      times.set(digest, (times.get(digest) ?? 0) + 1);
      const key = `${digest} ${times.get(digest)}`;
      return !this.#known.has(key) && this.#known.add(key);
    });
    return new Set(unknown);
  }

  /** Where the last turn quotes a call, what follows it is that call's result. */
  #quoted(seen: readonly Seen[], lastTurn: number): Result[] {
    const next = seen[lastTurn + 1];
    if (next?.role !== "user") return [];
    const ids = [...this.#open].filter((id) => quotes(seen[lastTurn]?.text ?? "", id) && this.#open.delete(id));
    return ids.map((id) => ({ call: { id }, text: recorded(next.text), failed: false }));
  }
}
