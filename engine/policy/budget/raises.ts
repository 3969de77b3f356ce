import { untilAborted } from "../../core/until-aborted.ts";
import { ceilingScope } from "../approvals/requests.ts";
import type { Asking, RunApprovals } from "../approvals/run-approvals.ts";
import type { RunHandle, TaskName } from "../run-handle.ts";
import type { Gauge } from "./gauge.ts";

type Asker = RunHandle & { approvals: RunApprovals };
type Named = Pick<Gauge, "name" | "declared_by" | "limit">;

/** What is offered in place of a ceiling of nothing. */
const LEAST: Record<Gauge["unit"], number> = { tokens: 1000, seconds: 60, bytes: 1_000_000, usd: 0.01, count: 1 };

/** `need` is what the next action would add. The offer is a doubling, so that it is the same when it is made again. */
function askingFor(node: TaskName, gauge: Gauge, need: number): Asking {
  const { name, label, unit, declared_by, limit, spent } = gauge;
  let to = limit * 2 || LEAST[unit];
  while (to < (spent ?? 0) + need) to *= 2;
  return {
    node,
    question: { kind: "ceiling", name, label, unit, declared_by, limit, spent, to },
    scope: `${ceilingScope(gauge)}:${to}`,
    if_approved: "The work goes on under the higher ceiling, in this run alone.",
    if_rejected: "The ceiling stays, and what does not fit under it does not run.",
  };
}

/** The ceilings that a person has raised for one run. Its tasks and items share them, and one card for each. */
export class Raises {
  /** Without it, a ceiling is final. */
  readonly asks: boolean;
  /** Whether work was parked at a ceiling that binds every item of a batch. */
  parkedAll = false;
  /** Whether work was turned away at such a ceiling. */
  spentForAll = false;
  readonly #raised = new Map<string, number>();
  readonly #declined = new Set<string>();
  readonly #open = new Map<string, Promise<unknown>>();

  constructor(asks: boolean) {
    this.asks = asks;
  }

  limitOf(ceiling: Named): number {
    const limit = this.#raised.get(ceilingScope(ceiling));
    return limit === undefined ? ceiling.limit : this.limitOf({ ...ceiling, limit });
  }

  mayAsk(gauge: Gauge): boolean {
    return this.asks && !this.#declined.has(ceilingScope(gauge));
  }

  /** Returns once a person has answered. Read the ceilings again then. `shared`: other items count under it too. */
  async ask(run: Asker, node: TaskName, gauge: Gauge, need: number, shared: boolean): Promise<void> {
    const key = ceilingScope(gauge);
    const asking = { ...askingFor(node, gauge, need), keepsPlace: shared };
    const open = this.#open.get(key);
    try {
      if (open) return await this.#waitBehind(run, open, asking);
      const asked = this.#ask(run, key, asking).finally(() => this.#open.delete(key));
      this.#open.set(
        key,
        asked.catch(() => {}),
      );
      await asked;
    } finally {
      this.parkedAll ||= shared && run.signal.reason?.code === "G6_E_PARKED";
    }
  }

  /** Time runs out in mid-action, which cannot wait. The work is cut short, and the question is left for a person. */
  park(run: Asker, node: TaskName, gauge: Gauge): void {
    run.approvals.park(askingFor(node, gauge, 0));
  }

  async #waitBehind(run: Asker, open: Promise<unknown>, asking: Asking): Promise<void> {
    const leaveCard = (): void => {
      if (run.signal.reason?.code === "G6_E_PARKED") run.approvals.park(asking);
    };
    run.signal.addEventListener("abort", leaveCard);
    await run
      .whileAsking(() => untilAborted(open, run.signal), asking.keepsPlace === true)
      .finally(() => run.signal.removeEventListener("abort", leaveCard));
  }

  async #ask(run: Asker, key: string, asking: Asking): Promise<void> {
    const { question, scope, node } = asking;
    const settlement = await run.approvals.ask(asking);
    const { resolution } = settlement;
    if (question.kind !== "ceiling" || resolution.outcome !== "answered" || !run.approvals.redeem(settlement, scope)) {
      this.#declined.add(key);
      return;
    }
    const { kind: _kind, spent: _spent, ...raise } = question;
    const to = (resolution.answer.decision === "approve" && resolution.answer.raise_to) || question.to;
    run.record(node.node_id, { kind: "ceiling_raised", ...raise, to, by: resolution.by, via: resolution.via });
    this.#raised.set(key, to);
  }
}
