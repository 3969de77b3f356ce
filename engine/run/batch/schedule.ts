import { type Deferred, deferred } from "../../core/deferred.ts";
import { untilAborted } from "../../core/until-aborted.ts";
import type { WorkingClock } from "../../policy/budget/working-clock.ts";
import { ItemLane, type Shared } from "./item-lane.ts";
import type { ToDo } from "./listing.ts";
import { type BatchRun, type ItemEnd, runItem } from "./run-item.ts";

/** Each item that waits for a person holds memory, and may hold a Python. With this many, no more start. */
const MOST_WAITING = 200;
/** The next item would meet the same end. */
const FOR_ALL = ["G6_E_PRICE_UNKNOWN", "G6_E_ISOLATION_UNAVAILABLE", "G6_E_AGENT_SMOLAGENTS_TOOL_MISSING"];
/** So many failures of the model in a row say that it is the provider, and not the items. */
const MOST_MODEL_FAILURES = 20;

export interface Tally {
  failed: number;
  parked: number;
  unstarted: number;
  /** The first failure, or the one that stopped the batch. */
  cause: (ItemEnd & { label: string }) | null;
}

/** Stops the run's clock while every item that has begun is waiting. */
function clockOf(clock: WorkingClock): (working: number, begun: number) => void {
  let idle: Deferred<void> | null = null;
  return (working, begun) => {
    if (working === 0 && begun > 0 && !idle) {
      const wait = deferred<void>();
      idle = wait;
      void clock.excluding(() => wait.promise);
    } else if (working > 0 || begun === 0) {
      idle?.resolve();
      idle = null;
    }
  };
}

/** Starts items in order, as places come free, and returns when all that started have ended. */
export async function schedule(
  batchRun: BatchRun,
  shared: Omit<Shared, "itemsLeft">,
  { indices, from, begun, elsewhere, failed }: ToDo,
): Promise<Tally> {
  const { batch, items } = batchRun;
  const { run, places } = shared;
  const asText = batch.leaves.some(({ agent }) => agent.agent_type === "code" && agent.syntax !== "full");
  const cause = failed[0] ? ({ ...failed[0], state: "failed", suggested_action: "" } as const) : null;
  const tally: Tally = { failed: failed.length, parked: 0, unstarted: indices.length, cause };
  const active = new Set<Promise<void>>();
  const setClock = clockOf(run.clock);
  let [working, lanes, modelFailures, stopped] = [0, 0, 0, false];
  const count = (moreWorking: number, moreLanes: number): void => {
    working += moreWorking;
    lanes += moreLanes;
    setClock(working, lanes);
  };

  const note = (end: ItemEnd, label: string): void => {
    modelFailures = end.code === "G6_E_AGENT_SMOLAGENTS_AGENT_FAILED" ? modelFailures + 1 : 0;
    if (end.state === "parked") tally.parked += 1;
    stopped ||= run.raises.parkedAll;
    if (end.state !== "failed") return;
    tally.failed += 1;
    const forAll = run.raises.spentForAll || FOR_ALL.includes(end.code) || modelFailures >= MOST_MODEL_FAILURES;
    const stops = batch.on_failure === "stop" || forAll;
    if (!tally.cause || (stops && !stopped)) tally.cause = { ...end, label };
    stopped ||= stops;
  };

  try {
    for (const index of indices) {
      // Asked for before there is a place, so that none stands empty meanwhile.
      const item = await untilAborted(items.method("take")(index, asText), run.signal);
      // After a failure that stopped the batch, only the items that had begun go on.
      if (failed.length > 0 && batch.on_failure === "stop" && !begun.has(item.name)) continue;
      while (active.size >= batch.parallel + MOST_WAITING) await Promise.race(active);
      await places.take("starting");
      if (stopped || run.signal.aborted) {
        places.give();
        break;
      }
      tally.unstarted -= 1;
      const lane = new ItemLane(
        { ...shared, itemsLeft: () => tally.unstarted },
        { batch_item: from + index, label: item.label },
      );
      lane.clock.onWait = (waiting) => count(waiting ? -1 : 1, 0);
      count(1, 1);
      const history = { begun: begun.has(item.name), elsewhere: elsewhere.get(item.name) ?? [] };
      const done = runItem(batchRun, lane, item, history).then((end) => {
        note(end, item.label);
        lane.close();
        count(-1, -1);
        active.delete(done);
        places.give();
      });
      active.add(done);
    }
  } finally {
    await Promise.all(active);
  }
  return tally;
}
