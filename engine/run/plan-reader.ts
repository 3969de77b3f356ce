import { adoptDigest } from "../goal/digest.ts";
import { seal } from "../goal/spec.ts";
import { Thread } from "../threads/thread.ts";
import type { Plan } from "./plan/index.ts";
import type { PlanText, PlanWork, SentPlan } from "./plan-worker.ts";
import type { PlanPreview } from "./types.ts";

const OPTIONS = { script: "run/plan-worker", argv: [], name: "The plan reader", code: "G6_E_AGENT_FAILED" };

function received({ plan, digest }: SentPlan): Plan {
  adoptDigest(seal(plan.spec), digest);
  return plan;
}

/** Parses plans on a thread of its own, since a large one takes long enough to hold up the kill switch. */
export class PlanReader {
  #current = new Thread<PlanWork>(OPTIONS);

  async parse(document: PlanText): Promise<Plan> {
    return received(await this.#thread.method("parse")(document));
  }

  async fromValue(value: unknown): Promise<Plan> {
    return received(await this.#thread.method("fromValue")(value));
  }

  preview(document: PlanText, home: string, model: string | null): Promise<PlanPreview> {
    return this.#thread.method("preview")(document, home, model);
  }

  close(): Promise<void> {
    return this.#current.close();
  }

  get #thread(): Thread<PlanWork> {
    if (this.#current.crashed) this.#current = new Thread(OPTIONS);
    return this.#current;
  }
}
