import { isJson, type Json, objectOf, objectsOf, stringOf } from "../json.ts";
import type { Splice, WireEvent } from "./wire.ts";

const ENDINGS = ["response.completed", "response.incomplete", "response.failed"];
/** The field that a kind of call streams, and the events that carry it. */
const STREAMED: Record<string, [field: string, event: string]> = {
  function_call: ["arguments", "response.function_call_arguments"],
  custom_tool_call: ["input", "response.custom_tool_call_input"],
};

/** Such an item is kept back. */
export const mayBeCall = (item: Json): boolean => Boolean(item.call_id) || Object.hasOwn(STREAMED, stringOf(item.type));

function eventsOf(item: Json, output_index: number): WireEvent[] {
  const [field, event] = STREAMED[stringOf(item.type)] ?? [];
  const done = { type: "response.output_item.done", output_index, item };
  if (!field) return [{ ...done, type: "response.output_item.added" }, done];
  const place = { item_id: item.id, output_index };
  return [
    { type: "response.output_item.added", output_index, item: { ...item, [field]: "", status: "in_progress" } },
    { type: `${event}.delta`, ...place, delta: item[field] },
    { type: `${event}.done`, ...place, name: item.name, [field]: item[field] },
    done,
  ];
}

/** Calls and the response's end are kept back. Other items pass, numbered on from those before them. */
export class ResponsesSplice implements Splice {
  /** SDKs hold a stream to the id that it began with. `History` knows which response that stands for. */
  #id: unknown;
  #events = 0;
  #shown = 0;
  /** What the program has had of the replies before the last one. */
  readonly #earlier: Json[] = [];
  #last: Json[] | null = null;
  /** By the provider's index: that in the program's stream, or null for an item that is kept back. */
  #places = new Map<unknown, number | null>();
  #done: Json[] = [];
  #ending: Json | null = null;

  take(event: WireEvent): ReturnType<Splice["take"]> {
    const text = event.type === "response.output_text.delta" ? stringOf(event.delta) : "";
    return { pass: this.#numbered(this.#pass(event)), text };
  }

  endReply(): Json | null {
    const ending = this.#ending;
    const response = objectOf(ending?.response);
    // Some servers do not repeat the items at the end.
    const output = objectsOf(response.output).length > 0 ? objectsOf(response.output) : this.#done;
    this.#earlier.push(...(this.#last ?? []));
    this.#last = output.filter((item) => !mayBeCall(item));
    [this.#places, this.#done, this.#ending] = [new Map(), [], null];
    return ending && { status: stringOf(ending.type).replace("response.", ""), ...response, output };
  }

  finish(given: Json): WireEvent[] {
    const calls = objectsOf(given.output).filter(mayBeCall);
    const response = {
      ...given,
      id: this.#id ?? given.id,
      output: [...this.#earlier, ...(this.#last ?? []), ...calls],
    };
    const type = ENDINGS.find((each) => each === `response.${given.status}`) ?? "response.completed";
    return this.#numbered([...calls.flatMap((item) => eventsOf(item, this.#shown++)), { type, response }]);
  }

  #numbered(events: WireEvent[]): WireEvent[] {
    return events.map((event) => ({ ...event, sequence_number: this.#events++ }));
  }

  #pass(event: WireEvent): WireEvent[] {
    const { type, item, response, output_index } = event;
    if (ENDINGS.includes(stringOf(type))) {
      this.#ending = event;
      return [];
    }
    this.#id ??= objectOf(response).id;
    if (isJson(response)) return this.#last ? [] : [{ ...event, response: { ...response, output: [] } }];
    if (isJson(item)) {
      if (type === "response.output_item.done") this.#done.push(item);
      if (mayBeCall(item)) this.#places.set(output_index, null);
      // Some servers give each item the same index, or none.
      else if (this.#places.get(output_index) === null && item.type === "message") this.#places.delete(output_index);
    }
    if (Object.values(STREAMED).some(([, name]) => stringOf(type).startsWith(name))) return [];
    if (!this.#places.has(output_index)) {
      if (output_index === undefined) return [event];
      this.#places.set(output_index, this.#shown++);
    }
    const place = this.#places.get(output_index);
    return place === null ? [] : [{ ...event, output_index: place }];
  }
}
