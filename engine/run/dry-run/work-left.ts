import { pauseScope } from "../../goal/index.ts";
import { isWithin } from "../../goal/subtree.ts";
import { type Batch, batchesOf, type Leaf, tasksOf } from "../../plan/leaves.ts";
import { ADDED } from "../../policy/approvals/breakpoints.ts";
import { type Listing, listItems } from "../batch/listing.ts";
import { earlierEvents } from "../batch/run-item.ts";
import { fingerprintOf } from "../continuing/continuation.ts";
import { canResume, type Past, pastOf } from "../continuing/past.ts";
import type { Preparation } from "../preparation.ts";
import { Task } from "../task.ts";
import { recall, type Walk } from "../walk.ts";
import { type DryHost, withDryRun } from "./host.ts";
import { breakpointsAt, dryItemThread } from "./stand-in.ts";

const PAGE = 1000;

/** What a run has still to do, once earlier runs are taken into account. */
export interface WorkLeft {
  leaves: Leaf[];
  /** Those outside batches that start from their beginning. */
  afresh: Leaf[];
  /** How many items each batch has to do, where that can be known. */
  items: Map<Batch, number>;
  /** Those that its tasks are sure to ask for. */
  approvals: number;
}

/** For one go at a leaf: from its beginning, or on from `past`. */
function approvalsAt({ frozen, continuation }: Preparation, leaf: Leaf, past?: Past): number {
  const added = continuation.addedBreakpoints
    .filter((top) => isWithin(leaf.node_id, top))
    .map((top) => pauseScope(frozen.spec_digest, leaf.node_id, top, ADDED));
  const ahead = [...breakpointsAt(frozen, leaf), ...added].filter((scope) => !past?.passed.includes(scope));
  return ahead.length + Number(leaf.reviewed_as !== undefined) + Number(past?.parked === true && past.parkedAtCall);
}

/** For an item that an earlier run began. It goes on from where it was parked, as in `runItem`. */
async function approvalsOfBegun(
  preparation: Preparation,
  walk: Walk,
  batch: Batch,
  item: { name: string; digest: string },
  lastOutput: string,
): Promise<number> {
  const places = walk.continuation.batchesAt(batch.whole.node_id);
  const events = (await earlierEvents(walk.run.ledger, places, item.name)).flat();
  const pasts = batch.leaves.map(({ node_id }) => pastOf(events.filter((event) => event.node_id === node_id)));
  const parkedAt = pasts.findIndex((past) => past?.parked);
  let [fingerprint, output, approvals] = [item.digest, lastOutput, 0];
  for (const [index, leaf] of batch.leaves.entries()) {
    fingerprint = fingerprintOf(leaf, walk.files, { fingerprint, output });
    const past = pasts[index] ?? null;
    output = past?.draft ?? "";
    if (index < parkedAt && past?.fingerprint === fingerprint && past.draft !== null) continue;
    const resumes = past && canResume(past, fingerprint, walk.files.workspaceRoot(leaf));
    approvals += approvalsAt(preparation, leaf, resumes ? past : undefined);
  }
  return approvals;
}

/** Lists a batch as the run would. `last` is the answer before it, if that is known. */
async function listToDo(
  preparation: Preparation,
  walk: Walk,
  batch: Batch,
  { last, ...listing }: Omit<Listing, "last"> & { last?: string },
) {
  const source = walk.files.itemSource(batch);
  const hasHistory = batch.for_each.skip_done || walk.continuation.batchesAt(batch.whole.node_id).length > 0;
  if (source ? source.held || !hasHistory : last === undefined) return null;
  const thread = dryItemThread(walk, batch);
  try {
    const task = new Task(walk.run, batch.whole, { ceilings: [] });
    const { indices, begun, count } = await listItems(walk, batch, task, thread, { ...listing, last: last ?? "" });
    const ofBegun: number[] = [];
    const toDo = new Set(indices);
    for (let at = 0; begun.size > 0 && at < count; at += PAGE)
      for (const [index, item] of (await thread.method("page")(at, PAGE)).entries())
        if (begun.has(item.name) && toDo.has(at + index))
          ofBegun.push(await approvalsOfBegun(preparation, walk, batch, item, last ?? ""));
    return { count: indices.length, ofBegun };
  } catch {
    // An earlier task may yet make its items. If none comes first, the trial reports this.
    return null;
  } finally {
    await thread.close();
  }
}

/** With no `walk`, nothing is known of earlier runs. */
async function tally(preparation: Preparation, walk: Walk | null): Promise<WorkLeft> {
  const { leaves, continuation, counts } = preparation;
  const batches = new Map(batchesOf(leaves).map((batch) => [batch.whole, batch]));
  const left: WorkLeft = { leaves: [], afresh: [], items: new Map(), approvals: 0 };
  let before: { fingerprint: string; output: string } | undefined;
  /** Whether every task so far keeps its answer. One that is done again may well give another. */
  let allKept = continuation.earlier !== null;
  for (const leaf of tasksOf(leaves)) {
    const batch = batches.get(leaf);
    const followUp = leaf === leaves.at(-1) ? continuation.earlier?.follow_up?.text : undefined;
    const fingerprint: string = walk && allKept ? fingerprintOf(leaf, walk.files, before) : "";
    const kept =
      walk && allKept && !followUp ? continuation.keptDraft(fingerprint, walk.files.workspaceRoot(leaf)) : undefined;
    if (batch) {
      const nth = [...batches.values()].indexOf(batch);
      const closed = kept !== undefined && continuation.isFollowedUp;
      const listed = walk && (await listToDo(preparation, walk, batch, { last: before?.output, nth, closed }));
      const { count = counts.get(leaf.node_id)?.count, ofBegun = [] } = listed ?? {};
      const each = batch.leaves.reduce((sum, own) => sum + approvalsAt(preparation, own), 0);
      left.approvals += ofBegun.reduce((sum, own) => sum + own, each * ((count ?? 1) - ofBegun.length));
      if (leaf.reviewed_as) left.approvals += 1;
      if (count !== undefined) left.items.set(batch, count);
      if (listed?.count !== 0) left.leaves.push(...batch.leaves);
    } else if (!kept) {
      const past = walk && allKept ? (await recall(walk, leaf, fingerprint, followUp)).past : undefined;
      left.approvals += approvalsAt(preparation, leaf, past);
      left.leaves.push(leaf);
      if (!past) left.afresh.push(leaf);
    }
    before = kept;
    allKept &&= kept !== undefined;
  }
  return left;
}

export async function workLeft(preparation: Preparation, host: DryHost): Promise<WorkLeft> {
  return (await withDryRun(preparation, host, (walk) => tally(preparation, walk))) ?? tally(preparation, null);
}
