import { hash } from "node:crypto";
import { Halt } from "../../core/halt.ts";
import { lineageOf } from "../../goal/subtree.ts";
import type { EventOf } from "../events.ts";
import type { Db } from "./database.ts";

/** Usage outlives the runs that a person deletes, so it holds no text of theirs. */
export const keyOf = (text: string): string => hash("sha256", text).slice(0, 16);

/** Whose usage a row is, in the order of the columns. */
export type Payer = [plan_key: string, spec_digest: string, node_id: string, goals: string];

/** Remembers each live run's plan, which can be large, and the node that it last charged. */
export class Payers {
  readonly #db: Db;
  readonly #runs = new Map<string, { started: EventOf<"run_started">; payer: Payer }>();

  constructor(db: Db) {
    this.#db = db;
  }

  of(runId: string, nodeId: string): Payer {
    const known = this.#runs.get(runId);
    if (known?.payer[2] === nodeId) return known.payer;
    const started = known?.started ?? this.#db.events<EventOf<"run_started">>("WHERE run_id = ? AND seq = 1", runId)[0];
    if (!started) throw new Halt("G6_E_RUN_UNKNOWN", `The run ${runId} is not in the ledger.`);
    const goals = (lineageOf(started.plan.spec, nodeId) ?? []).map(({ spec }) => keyOf(spec.goal)).join(" ");
    const payer: Payer = [keyOf(started.plan_key), started.plan.spec_digest.slice(0, 16), nodeId, goals];
    this.#runs.set(runId, { started, payer });
    return payer;
  }

  forget(runId: string): void {
    this.#runs.delete(runId);
  }
}
