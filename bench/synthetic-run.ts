import type { EventBody, NewEvent } from "../engine/ledger/events.ts";
import type { Ledger } from "../engine/ledger/ledger.ts";
import { planFromValue } from "../engine/plan/from-value.ts";
import { layOut } from "../engine/plan/leaves.ts";
import { NO_USAGE } from "../engine/policy/budget/gauge.ts";
import { TrustedPolicy } from "../engine/policy/budget/trusted-policy.ts";

export const PLAN_KEY = "benchmark";

/** Writes a run straight to the ledger, a model turn for every two events, so that large ones are quick to make. */
export class SyntheticRun {
  readonly #ledger: Ledger;
  readonly #id: string;
  #turns = 0;

  constructor(ledger: Ledger, id: string) {
    this.#ledger = ledger;
    this.#id = id;
  }

  start(title: string, at = Date.now()): Promise<void> {
    const about = {
      title,
      plan: layOut(planFromValue({ goal: title })).frozen,
      plan_key: PLAN_KEY,
      policy: TrustedPolicy.parse({}),
    };
    return this.#ledger.append([
      this.#event({ kind: "run_started", source: "plan", host: "cli", model: null, continues: null, ...about }, at),
    ]);
  }

  /** Each reply's text starts with the time at which it was handed to the ledger. */
  addTurns(count: number, at = Date.now()): Promise<void> {
    const spend = { input_tokens: 900, output_tokens: 60, basis: "measured", cost_usd: 0.001 } as const;
    const turn = (): NewEvent[] => {
      const step = ++this.#turns;
      const messages = [{ role: "user", text: `Output: ${step} rows were read, and none was out of range.` } as const];
      return [
        this.#event({ kind: "model_called", step, model: "m", system: null, messages, reserved: spend }, at, step),
        this.#event(
          {
            kind: "model_replied",
            text: `@${at} I will read the next rows.`,
            tool_calls: [],
            cut_off: false,
            spend,
            ms: 1,
          },
          at,
          step,
        ),
      ];
    };
    return this.#ledger.append(Array.from({ length: count }, turn).flat());
  }

  /** Each call as far as its decision, which is all that a rehearsal reads. */
  addDecisions(decided: Extract<EventBody, { kind: "tool_decided" }>[], at = Date.now()): Promise<void> {
    return this.#ledger.append(decided.map((body) => this.#event(body, at, ++this.#turns)));
  }

  /** Events that are given whole. Those in one list share an item. */
  addItems(items: EventBody[][], at = Date.now()): Promise<void> {
    const events = items.flatMap((bodies) => {
      const item = ++this.#turns;
      return bodies.map((body) => this.#event(body, at, item));
    });
    return this.#ledger.append(events);
  }

  finish(at = Date.now()): Promise<void> {
    const why = { code: "G6_E_AGENT_SELF_REPORTED", message: "The end.", suggested_action: "" };
    return this.#ledger.append([
      this.#event({ kind: "run_finished", status: "draft", output: "", usage: NO_USAGE, receipt: null, ...why }, at),
    ]);
  }

  #event(body: EventBody, at: number, item: number | null = null): NewEvent {
    return { ...body, run_id: this.#id, at, node_id: "root", item };
  }
}
