// The model of our own agents. Each call waits until the sequence gives it a reply.
import { type Deferred, deferred } from "../../engine/core/deferred.ts";
import { untilAborted } from "../../engine/core/until-aborted.ts";
import type { NewEvent } from "../../engine/ledger/events.ts";
import type { Model, ModelReply, ModelRequest } from "../../engine/models/types.ts";
import { callsOf, type Line } from "./script.ts";
import { notesIn, type World } from "./world.ts";

function replyOf(line: Line): ModelReply {
  const silent = line.reply === "answer" || line.reply === "nonsense";
  const calls = silent ? [] : callsOf(line);
  return {
    ok: true,
    text: line.reply === "answer" ? `Answer ${line.ticket}` : "",
    tool_calls: calls.map(({ tool, ticket }) => ({ id: ticket, name: tool, arguments: { ticket } })),
    cut_off: false,
    usage: { input: 10, output: 10 },
  };
}

export class Puppet {
  readonly #world: World;
  #turn = { run_id: "", item: 0, task: "" };
  #next: Deferred<Line> | null = null;

  constructor(world: World) {
    this.#world = world;
  }

  get waiting(): boolean {
    return this.#next !== null;
  }

  /** A request does not say whose it is. */
  hear({ kind, run_id, item, node_id }: NewEvent): void {
    if (kind === "model_called") this.#turn = { run_id, item: item ?? 0, task: node_id ?? "" };
  }

  /** Holdpoint chooses the model, and only its replies are ours. */
  voice(model: Model): Model {
    return { ...model, complete: (request) => this.#complete(model.info.name, request) };
  }

  say(line: Line): void {
    this.#next?.resolve(line);
    this.#next = null;
  }

  async #complete(model: string, { messages, signal, beforeRetry }: ModelRequest): Promise<ModelReply> {
    const notes = notesIn(messages.map(({ text }) => text).join("\n"));
    for (let again = false; ; again = true) {
      this.#world.act({ did: again ? "retry" : "model call", ...this.#turn, model, notes });
      this.#next = deferred();
      const line = await untilAborted(this.#next.promise, signal);
      if (line.reply !== "overloaded") return replyOf(line);
      await beforeRetry?.();
    }
  }
}
