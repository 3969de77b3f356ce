import { resolve } from "node:path";
import { onOwnThread } from "../../core/threads/once.ts";
import type { Thread } from "../../core/threads/thread.ts";
import type { RunEvent } from "../../ledger/events.ts";
import type { RunView } from "../../ledger/folds/run-view.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { PlanFiles } from "../../plan/files.ts";
import { INPUT_THREAD } from "../../plan/inputs/inputs.ts";
import type { InputWork } from "../../plan/inputs/worker.ts";
import type { ListedItem } from "../../plan/items/for-each.ts";
import { itemThread } from "../../plan/items/thread.ts";
import { type Batch, batchesOf, type Leaf, tasksOf } from "../../plan/leaves.ts";
import type { Plan } from "../../plan/load.ts";
import { realLocation } from "../../workspace/paths.ts";
import { readAnswers } from "../batch/run-batch.ts";

const PAGE = 1000;

interface RecordedTask {
  ledger: Ledger;
  home: string;
  view: RunView;
  plan: Plan;
  leaves: Leaf[];
  leaf: Leaf;
  item: ListedItem | undefined;
}

/** An input as it is today. `same`: its bytes are those that the run had. */
type Found = { text: string; same: boolean } | null;

export async function listedItem(ledger: Ledger, run_id: string, batch_item: number): Promise<ListedItem | undefined> {
  const view = await ledger.view(run_id);
  for (const node_id of Object.keys(view?.started.plan.extras ?? {}).filter(
    (id) => view?.started.plan.extras[id]?.for_each,
  ))
    for (let after: number | undefined = 0; after !== undefined; ) {
      const pages: RunEvent[] = await ledger.taskEvents({ run_id, node_id }, ["items_listed"], after, 10);
      for (const page of pages) {
        const item = page.kind === "items_listed" ? page.items[batch_item - page.from] : undefined;
        if (item) return item;
      }
      after = pages.at(-1)?.seq;
    }
  return undefined;
}

/** The answer of the task before this one, and whether that was a batch. */
async function answerBefore(
  { ledger, view, leaves }: RecordedTask,
  task: Leaf,
): Promise<{ text: string; ofBatch: boolean }> {
  const tasks = tasksOf(leaves);
  const before = tasks[tasks.indexOf(task) - 1];
  if (before && batchesOf(leaves).some(({ whole }) => whole === before))
    return { text: await readAnswers({ id: view.started.run_id, ledger }, before.node_id), ofBatch: true };
  return { text: view.nodes[before?.node_id ?? ""]?.finished?.output ?? "", ofBatch: false };
}

async function itemAgain(
  task: RecordedTask,
  files: PlanFiles,
  batch: Batch,
  { name, digest }: ListedItem,
): Promise<Found> {
  const place = files.itemSource(batch);
  const source = place?.source ?? {
    answer: (await answerBefore(task, batch.whole)).text,
    at: batch.for_each.answer ?? "",
  };
  const thread = itemThread("digests");
  try {
    const { count } = await thread.method("freeze")(source, "", [name]);
    for (let at = 0; at < count; at += PAGE) {
      const index = (await thread.method("page")(at, PAGE)).findIndex((each) => each.name === name);
      if (index < 0) continue;
      const found = await thread.method("take")(at + index, true);
      const text = "json" in found.given ? found.given.json : found.text;
      const same = found.digest === digest;
      return text === null || (place?.held && !same) ? null : { text, same };
    }
    return null;
  } finally {
    await thread.close();
  }
}

async function fileAgain(
  { view, plan }: RecordedTask,
  files: PlanFiles,
  path: string,
  signal: AbortSignal,
): Promise<Found> {
  const real = realLocation(resolve(plan.dir ?? "", path));
  const read = await onOwnThread(INPUT_THREAD, signal, (thread: Thread<InputWork>) =>
    thread.method("readInput")(real, { text: true, digest: true, copyTo: null }),
  );
  if (!read.ok || read.value.text === null) return null;
  const same = view.frozen?.inputs.find((input) => input.path === path)?.sha256 === read.value.digest?.sha256;
  // A person approved such a file as it was then.
  return !same && files.unread.includes(real) ? null : { text: read.value.text, same };
}

/** The record holds each input's digest and not its text, so they are read again, and any that differs is named. */
export async function inputsAgain(
  task: RecordedTask,
  signal: AbortSignal,
): Promise<{ inputs: Record<string, string>; differences: string[] }> {
  const { plan, leaves, leaf, home, item } = task;
  const inputs = new Map<string, string>();
  const differences: string[] = [];
  const give = async (name: string, find: (files: PlanFiles) => Promise<Found>): Promise<void> => {
    const found = await Promise.resolve()
      .then(() => find(new PlanFiles(plan, leaves, home)))
      .catch(() => null);
    signal.throwIfAborted();
    if (found) inputs.set(name, found.text);
    if (!found) differences.push(`The input ${name} can no longer be had as it was, so it is not defined.`);
    else if (!found.same) differences.push(`The input ${name} has changed since the run. This is today's text.`);
  };
  for (const [name, path] of Object.entries(leaf.inputs))
    await give(name, (files) => fileAgain(task, files, path, signal));
  const { batch } = leaf;
  if (batch && item) await give("item", (files) => itemAgain(task, files, batch, item));
  if (!batch && !Object.hasOwn(leaf.inputs, "answers")) {
    const { text, ofBatch } = await answerBefore(task, leaf);
    if (ofBatch) inputs.set("answers", text);
  }
  return { inputs: Object.fromEntries(inputs), differences };
}
