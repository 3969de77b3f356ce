import { Halt } from "../core/halt.ts";
import type { EventOf } from "../ledger/events.ts";
import type { RunView } from "../ledger/folds/run-view.ts";
import type { Ledger, StartedCall } from "../ledger/ledger.ts";
import type { Leaf } from "../plan/leaves.ts";
import { combine, NO_USAGE, type Usage } from "../policy/budget/gauge.ts";
import type { Meter } from "../policy/budget/meter.ts";

const COUNTS = [
  "steps",
  "tool_calls",
  "refused_steps",
  "failed_steps",
  "tokens",
  "cost_usd",
  "disk_bytes",
  "elapsed_s",
] as const;
const MOST_CALLS_TOLD = 50;

interface Place {
  node_id: string;
  goal: string;
}

function beyond(total: Usage, counted: Usage): Usage {
  const rest = COUNTS.map((key) => [key, total[key] === null ? null : Math.max(0, total[key] - (counted[key] ?? 0))]);
  return { ...total, ...Object.fromEntries(rest) };
}

async function refuseUnlessContinuable(ledger: Ledger, runId: string): Promise<void> {
  const [run] = await ledger.findRuns(runId);
  if (run?.run_id !== runId) throw new Halt("G6_E_RUN_UNKNOWN", `There is no run ${runId}.`);
  const refuse = (message: string, advice: string): never => {
    throw new Halt("G6_E_CANNOT_CONTINUE", message, advice);
  };
  if (run.status === "killed") refuse("A killed run cannot be continued.", "Start a new run.");
  if (run.source !== "plan") refuse("That run belongs to an outside agent.", "Start the agent again.");
  if (run.finished_at === null) refuse("That run is still going.", "Wait for it to end.");
  if (run.continued_by)
    refuse("That run has been continued already.", `Continue ${run.continued_by.slice(0, 8)} instead.`);
}

/** What a run inherits from the runs that it continues: answers, usage, and the calls that they made. */
export class Continuation {
  readonly runIds: string[] = [];
  readonly #answers = new Map<string, EventOf<"node_finished">>();
  readonly #spent: (Place & { usage: Usage })[] = [];
  readonly #calls: (Place & StartedCall)[] = [];
  #total = NO_USAGE;

  static async of(ledger: Ledger, runId: string | null): Promise<Continuation> {
    const continuation = new Continuation();
    if (runId === null) return continuation;
    await ledger.recover();
    await refuseUnlessContinuable(ledger, runId);
    const views: RunView[] = [];
    for (let view = await ledger.view(runId); view; view = await ledger.view(view.started.continues ?? ""))
      views.unshift(view);
    for (const view of views) continuation.#absorb(view, await ledger.startedCalls(view.started.run_id));
    return continuation;
  }

  keptAnswer(fingerprint: string): EventOf<"node_finished"> | undefined {
    return this.#answers.get(fingerprint);
  }

  /** An edit may have moved a leaf, so its usage follows its goal where it can. */
  carryUsage(meter: Meter, leaves: readonly Leaf[]): void {
    const goalAt = new Map(leaves.map(({ node_id, goal }) => [node_id, goal]));
    const placeOf = new Map(leaves.map(({ node_id, goal }) => [goal, node_id]));
    for (const { node_id, goal, usage } of this.#spent) {
      meter.charge(goalAt.get(node_id) === goal ? node_id : (placeOf.get(goal) ?? node_id), usage);
    }
  }

  /** For the prompt of a leaf that starts again. */
  callsOf({ node_id, goal }: Leaf): string[] {
    return this.#calls
      .filter((call) => call.happened !== false && (call.goal === goal || call.node_id === node_id))
      .slice(-MOST_CALLS_TOLD)
      .map(
        ({ call, happened }) =>
          `${call.tool} ${JSON.stringify(call.arguments).slice(0, 300).toWellFormed()}: ${happened ? "completed" : "outcome unknown"}`,
      );
  }

  #absorb(view: RunView, calls: StartedCall[]): void {
    const goals = new Map(view.started.plan.nodes.map(({ node_id, goal }) => [node_id, goal]));
    const place = (nodeId: string | null): Place => ({
      node_id: nodeId ?? "root",
      goal: goals.get(nodeId ?? "root") ?? "",
    });
    const spend = (nodeId: string | null, usage: Usage): void => {
      this.#spent.push({ ...place(nodeId), usage });
      this.#total = combine(this.#total, usage);
    };
    for (const { finished, review } of Object.values(view.nodes)) {
      if (!finished) continue;
      if (finished.kept_from === null) spend(finished.node_id, finished.usage);
      if (review?.accepted === false) this.#answers.delete(finished.fingerprint);
      else if (finished.status === "draft") this.#answers.set(finished.fingerprint, finished);
    }
    // A leaf that was interrupted left no figure of its own.
    if (!view.nodes[view.current_node ?? ""]?.finished) spend(view.current_node, beyond(view.usage, this.#total));
    for (const call of calls) this.#calls.push({ ...call, ...place(call.node_id) });
    this.runIds.push(view.started.run_id);
  }
}
