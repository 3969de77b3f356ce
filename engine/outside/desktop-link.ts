import { z } from "zod";
import type { StreamChunk } from "../ledger/events.ts";
import { Answer } from "../policy/approvals/answer.ts";
import type { AskPerson, EditFault } from "../policy/approvals/desk.ts";
import { SteeringCommand } from "../policy/approvals/steering-command.ts";
import type { Engine } from "../run/engine.ts";
import { AppConnection } from "./socket/connection.ts";

const STREAM_MS = 100;
const RETRY_MS = 1000;

const Person = z.strictObject({ by: z.string(), via: z.literal("window") });
const Attended = Person.extend({ answer: Answer }).nullable();
const Order = z.discriminatedUnion("event", [
  z.object({ event: z.literal("kill"), run_id: z.string(), reason: z.string() }),
  z.object({ event: z.literal("steer"), run_id: z.string(), command: SteeringCommand, person: Person }),
  z.object({ event: z.literal("check_edit"), request_id: z.string(), arguments: z.record(z.string(), z.json()) }),
  z.object({ event: z.literal("revoke"), grant_id: z.string(), person: Person }),
]);

/** Puts the runs of a process that has no window into the app's, whenever the app is open. */
export class DesktopLink {
  #engine: Engine | null = null;
  #connection: Promise<AppConnection | null> = Promise.resolve(null);
  #unsent: StreamChunk[] = [];
  readonly #editFaults = new Map<string, EditFault>();
  #timers: NodeJS.Timeout[] = [];

  attach(engine: Engine): void {
    this.#engine = engine;
    engine
      .on("change", () => void this.#announce())
      .on("stream", ({ ...chunk }) => {
        const last = this.#unsent.at(-1);
        if (last?.run_id === chunk.run_id && last.item === chunk.item) last.text += chunk.text;
        else this.#unsent.push(chunk);
      });
    this.#timers = [
      setInterval(() => void this.#sendStream(), STREAM_MS).unref(),
      setInterval(() => void this.#announce(), RETRY_MS).unref(),
    ];
  }

  /** Null when the app is not open, or closes before anyone answers. */
  readonly attend: AskPerson = async ({ run_id, request_id }, closed, editFault) => {
    const connection = await this.#announce();
    if (!connection || closed.aborted) return null;
    this.#editFaults.set(request_id, editFault);
    closed.addEventListener("abort", () => {
      this.#editFaults.delete(request_id);
      connection.request("dismiss", { request_id }).catch(() => {});
    });
    return connection.request("attend", { run_id, request_id, checks_edits: true }).then(Attended.parse, () => null);
  };

  async close(): Promise<void> {
    for (const timer of this.#timers) clearInterval(timer);
    this.#engine = null;
    (await this.#connection)?.close();
  }

  async #announce(): Promise<AppConnection | null> {
    const engine = this.#engine;
    if (!engine || engine.runs.size === 0) return null;
    this.#connection = this.#connection.then((known) => (known?.alive ? known : this.#connect(engine)));
    const connection = await this.#connection;
    for (const run_id of engine.runs.keys()) {
      connection
        ?.request("host", { run_id, grants: engine.grants.list().filter((grant) => grant.run_id === run_id) })
        .catch(() => {});
    }
    return connection;
  }

  async #connect(engine: Engine): Promise<AppConnection | null> {
    const connection = await AppConnection.open(engine.home).catch(() => null);
    if (!connection) return null;
    connection.onNotice = (notice) => {
      const order = Order.parse(notice);
      if (order.event === "check_edit") {
        const { request_id } = order;
        const fault = this.#editFaults.get(request_id)?.(order.arguments) ?? null;
        connection.request("edit_checked", { request_id, fault }).catch(() => {});
      } else if (order.event === "revoke") engine.revokeGrant(order.grant_id, order.person);
      else if (order.event === "kill") engine.runs.get(order.run_id)?.kill(order.reason);
      else {
        try {
          engine.runs.get(order.run_id)?.steering.apply(order.command, order.person);
        } catch {
          // The run has just ended, which the window shows. The connection is still needed.
        }
      }
    };
    return connection;
  }

  async #sendStream(): Promise<void> {
    const connection = await this.#connection;
    // Live text is a courtesy: the ledger gets all of it when the step ends.
    for (const chunk of this.#unsent.splice(0).slice(-10)) connection?.request("stream", chunk).catch(() => {});
  }
}
