import { Thread } from "../core/threads/thread.ts";
import { adoptDigest } from "../goal/digest.ts";
import { seal } from "../goal/spec.ts";
import type { Plan } from "./load.ts";
import type { PlanText, PlanWork, SentPlan } from "./worker.ts";

const OPTIONS = { script: "plan/worker", argv: [], name: "The plan reader", code: "G6_E_AGENT_FAILED", restarts: true };

function received({ plan, digest }: SentPlan): Plan {
  adoptDigest(seal(plan.spec), digest);
  return plan;
}

/** Parses and edits plans on a thread of its own, since a large one takes long enough to hold up the kill switch. */
export class PlanReader {
  readonly #thread = new Thread<PlanWork>(OPTIONS);
  readonly outline = this.#thread.method("outlineOf");
  readonly edit = this.#thread.method("editPlan");
  readonly withBudget = this.#thread.method("withBudget");
  readonly relocate = this.#thread.method("relocate");

  async parse(document: PlanText): Promise<Plan> {
    return received(await this.#thread.method("parse")(document));
  }

  async fromValue(value: unknown): Promise<Plan> {
    return received(await this.#thread.method("fromValue")(value));
  }

  close(): Promise<void> {
    return this.#thread.close();
  }
}
