import { join } from "node:path";
import { digestOf } from "../../core/digest.ts";
import { plural } from "../../core/plural.ts";
import type { Thread } from "../../core/threads/thread.ts";
import { untilAborted } from "../../core/until-aborted.ts";
import type { EventOf } from "../../ledger/events.ts";
import type { BatchPlace, EarlierItem } from "../../ledger/store/batches.ts";
import { sourceWords } from "../../plan/items/for-each.ts";
import type { ItemList } from "../../plan/items/list.ts";
import type { Batch } from "../../plan/leaves.ts";
import { copiesFolder } from "../leaf/input-copies.ts";
import type { Task } from "../task.ts";
import type { Walk } from "../walk.ts";

const PAGE = 200;

type Listed = EventOf<"items_listed">["items"][number];

/** The items that this run must do. */
export interface ToDo {
  /** Their places in the frozen list, which are their numbers in the run less `from`. */
  indices: number[];
  from: number;
  count: number;
  /** The names of those that an earlier run began. */
  begun: Set<string>;
  /** By name: where runs outside this one's chain began an item. Only `skip_done` looks at those. */
  elsewhere: Map<string, BatchPlace[]>;
  /** The failures that this run leaves as they are. */
  failed: { label: string; code: string; message: string }[];
}

/** By name. An item that any of the runs finished stays finished. */
async function readEarlierItems({ run }: Walk, places: BatchPlace[]): Promise<Map<string, EarlierItem>> {
  const items = new Map<string, EarlierItem>();
  for (const { run_id, node_id } of places)
    for (let after: number | undefined = -1; after !== undefined; ) {
      const page: EarlierItem[] = await run.ledger.earlierItems({ run_id, node_id }, after, PAGE);
      after = page.at(-1)?.id;
      for (const item of page) {
        const known = items.get(item.name);
        if (known?.state !== "done") items.set(item.name, { ...item, begun: item.begun || (known?.begun ?? 0) });
      }
    }
  return items;
}

export interface Listing {
  /** The last answer. */
  last: string;
  /** Counts the plan's batches. It names this one in every run, even if tasks have been put before it since. */
  nth: number;
  /** Whether the batch is behind us, as in a follow-up, so that it takes no new item. */
  closed: boolean;
}

/** Freezes a batch's items and puts them on record, with those that are done already. */
export async function listItems(
  walk: Walk,
  batch: Batch,
  task: Task,
  thread: Thread<ItemList>,
  { last, nth, closed }: Listing,
): Promise<ToDo> {
  const { run, files, continuation } = walk;
  const { for_each, parallel, whole } = batch;
  const { node_id } = whole;
  const source = sourceWords(for_each);
  const places = continuation.batchesAt(node_id);
  const earlier = await readEarlierItems(walk, places);
  // Files that have come since belong to a later run. One that was cut short while it listed has no such list.
  const isFrozen = places.at(-1)?.source === source && places.some(({ count }) => count <= earlier.size);
  const only = for_each.files && isFrozen ? [...earlier.keys()] : null;
  const folder = join(copiesFolder(run.dataFolder, run.id), node_id);
  const from = files.itemSource(batch)?.source ?? { answer: last, at: for_each.answer ?? "" };
  const { count, left_out } = closed
    ? { count: 0, left_out: [] }
    : await untilAborted(thread.method("freeze")(from, folder, only), run.signal);
  if (left_out.length > 0) task.warn(leftOutWords(left_out));

  const toDo: ToDo = {
    indices: [],
    from: run.itemsListed,
    count: 0,
    begun: new Set(),
    elsewhere: new Map(),
    failed: [],
  };
  const keptOf = ({ state, run_id, output, code, message }: EarlierItem): Listed["kept"] => {
    if (state === "failed" && walk.keepsFailed) return { run_id, output, failure: { code, message } };
    return state === "done" ? { run_id, output } : undefined;
  };
  const pages: Listed[][] = [];
  for (let at = 0; at < count; at += PAGE) {
    const page = await untilAborted(thread.method("page")(at, PAGE), run.signal);
    pages.push(
      page.map((item, index) => {
        const before = earlier.get(item.name);
        earlier.delete(item.name);
        const kept = before && keptOf(before);
        if (!kept) toDo.indices.push(at + index);
        if (!kept && before?.begun) toDo.begun.add(item.name);
        const key = kept ? before.key : digestOf([run.start.plan_key, nth, item.name, item.digest]).slice(0, 32);
        return { ...item, key, ...(kept && { kept }) };
      }),
    );
  }
  // A finished item's file has often been moved away.
  const gone = [...earlier.values()];
  const finished = gone.flatMap((item) =>
    keptOf(item) ? { name: item.name, label: item.label, key: item.key, digest: "", kept: keptOf(item) } : [],
  );
  for (let at = 0; at < finished.length; at += PAGE) pages.push(finished.slice(at, at + PAGE));
  const dropped = gone.filter((item) => !keptOf(item) && item.state !== "skipped");
  if (dropped.length > 0)
    task.warn(
      `${plural(dropped.length, "unfinished item")} of the earlier run, such as ${dropped[0]?.label}, changed or went.`,
    );

  toDo.count = count + finished.length;
  task.record({ kind: "batch_started", count: toDo.count, parallel, source });
  for (const items of pages.splice(0)) {
    task.record({ kind: "items_listed", from: run.itemsListed, items });
    run.itemsListed += items.length;
    for (const { label, kept } of items) if (kept?.failure) toDo.failed.push({ label, ...kept.failure });
    await run.flush();
  }
  if (!for_each.skip_done) return toDo;
  const here = { run_id: run.id, node_id };
  const taken = await run.ledger.takenItems(here, run.continues);
  if (taken.length > 0) task.record({ kind: "items_skipped", batch_items: taken });
  await run.flush();
  toDo.elsewhere = Map.groupBy(await run.ledger.otherAttempts(here, run.continues), ({ name }) => name);
  const skipped = new Set(taken);
  return { ...toDo, indices: toDo.indices.filter((index) => !skipped.has(toDo.from + index)) };
}

export function leftOutWords(paths: string[]): string {
  const more = paths.length > 3 ? ` and ${paths.length - 3} more` : "";
  return `Left out of the batch, as each looks secret or leads out of its folder: ${paths.slice(0, 3).join(", ")}${more}.`;
}
