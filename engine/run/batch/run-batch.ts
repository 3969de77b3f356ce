import { toolsOf } from "../../agent/spec.ts";
import { Halt, type Refusal } from "../../core/halt.ts";
import { plural } from "../../core/plural.ts";
import type { BatchItem } from "../../ledger/folds/batch.ts";
import type { EarlierAnswer } from "../../plan/briefing.ts";
import { sourceWords } from "../../plan/items/for-each.ts";
import { itemThread } from "../../plan/items/thread.ts";
import type { Batch } from "../../plan/leaves.ts";
import { planCeilings, sharedCeilings } from "../../policy/budget/ceilings.ts";
import { LIMITS } from "../../sandbox/rules.ts";
import { FILE_TOOLS } from "../../tools/files.ts";
import { readRecord } from "../changes/record.ts";
import { SideBySide } from "../changes/side-by-side.ts";
import { mayWrite } from "../changes/task-changes.ts";
import { snapshotThread } from "../changes/thread.ts";
import { type Conclusion, concludeFromRefusal } from "../conclusion.ts";
import { ConfinedTask } from "../confined-task.ts";
import { concludeWork } from "../leaf/review.ts";
import { judgeOfWork } from "../leaf/run-agent.ts";
import type { LiveRun } from "../live-run.ts";
import { Task } from "../task.ts";
import type { Walk } from "../walk.ts";
import { type Listing, listItems } from "./listing.ts";
import { Pace } from "./pace.ts";
import { Places } from "./places.ts";
import { schedule, type Tally } from "./schedule.ts";

const MOST_ANSWER_CHARS = 100_000_000;
const PAGE = 200;

/** The finished items' answers as a JSON list, in their order. It stops once it has passed `most` characters. */
export async function readAnswers(
  run: Pick<LiveRun, "id" | "ledger">,
  node_id: string,
  most = MOST_ANSWER_CHARS,
): Promise<string> {
  const lines: string[] = [];
  let length = 0;
  for (let after: number | undefined = -1; after !== undefined && length <= most; ) {
    const query = { run_id: run.id, node_id, states: ["done" as const], limit: PAGE };
    const items: BatchItem[] = (await run.ledger.batchItems({ ...query, after })).items;
    after = items.at(-1)?.batch_item;
    for (const { label, output } of items) lines.push(JSON.stringify({ item: label, answer: output }));
    length += items.reduce((sum, { output }) => sum + output.length, 0);
  }
  return `[${lines.join(",\n")}]`;
}

function writesUnnamed({ toolbox }: Walk, { leaves }: Batch): boolean {
  const others = leaves
    .flatMap(({ agent }) => toolsOf(agent))
    .filter(({ name }) => !FILE_TOOLS.some((tool) => tool.name === name));
  return (
    others.some((spec) => mayWrite(toolbox.describe(spec))) ||
    leaves.some(({ checks }) => checks.some((check) => "command" in check))
  );
}

function troubleOf({ failed, parked, unstarted, cause }: Tally, count: number): Refusal | null {
  if (failed + parked === 0) return null;
  const parts = [
    failed > 0 && `${failed.toLocaleString("en-US")} of ${plural(count, "item")} failed`,
    parked > 0 && `${plural(parked, "item")} ${parked === 1 ? "waits" : "wait"} for a person`,
    unstarted > 0 && `${unstarted.toLocaleString("en-US")} did not start`,
  ];
  const message = `${parts.filter(Boolean).join(", and ")}.${cause ? ` ${cause.label}: ${cause.message}` : ""}`;
  const advice = "Continue the run to do only those. Finished items and completed calls are not repeated.";
  if (parked > 0) return { code: "G6_E_PARKED", message, suggested_action: advice };
  if (cause?.code === "G6_E_RESOURCE_LIMIT")
    return { code: cause.code, message, suggested_action: cause.suggested_action };
  return { code: "G6_E_ITEMS_FAILED", message, suggested_action: advice };
}

/** Does a node once for each item. `answers` has them all, where the conclusion's output may be cut. */
export async function runBatch(
  walk: Walk,
  batch: Batch,
  { earlier, fingerprint, ...listing }: { earlier: readonly EarlierAnswer[]; fingerprint: string } & Listing,
): Promise<Conclusion & { answers?: string }> {
  const { run, files, continuation } = walk;
  const { whole, parallel } = batch;
  const ceilings = [...planCeilings(whole.lineage), ...sharedCeilings(run.policy)];
  const workspace = files.workspaceRoot(whole);
  const task = new Task(run, whole, { ceilings, agent_type: whole.agent.agent_type, fingerprint, workspace });
  for (const { text, person } of continuation.recall(whole).notes) run.steering.carryNote(text, person);
  const confined = new ConfinedTask(run, task, { root: workspace, ...files.copiesOf(whole) });
  const [items, snapshots] = [walk.dry?.items(batch) ?? itemThread(), snapshotThread(run.dataFolder)];
  try {
    await task.watchTime();
    const toDo = await listItems(walk, batch, task, items, listing);
    if (toDo.count === 0) task.warn(`There are no items in ${sourceWords(batch.for_each)}.`);
    // A call that died with an earlier run is settled before an item changes the same files.
    if (workspace !== null && !walk.dry)
      await readRecord(
        { ledger: run.ledger, thread: snapshots, limits: run.settings.snapshots },
        run.continues.at(-1) ?? "",
      );
    const pace = new Pace(parallel, (message) => task.record({ kind: "notice", level: "info", message }));
    const shared = {
      run,
      task,
      places: new Places(parallel),
      snapshots: new SideBySide(snapshots, writesUnnamed(walk, batch)),
    };
    const trouble = troubleOf(await schedule({ walk, batch, items, pace, earlier }, shared, toDo), toDo.count);
    run.signal.throwIfAborted();
    await run.written();
    const answers = await readAnswers(run, whole.node_id, trouble ? LIMITS.answer_chars : MOST_ANSWER_CHARS);
    if (trouble)
      return await task.conclude({
        ...concludeFromRefusal(trouble),
        output: answers.slice(0, LIMITS.answer_chars).toWellFormed(),
      });
    if (answers.length > MOST_ANSWER_CHARS)
      throw new Halt(
        "G6_E_RESOURCE_LIMIT",
        `The answers pass the limit of ${MOST_ANSWER_CHARS} characters in all.`,
        "Export the batch's table.",
      );
    if (walk.dry) return { ...(await walk.dry.conclude(task, answers)), answers };
    const conclusion = await concludeWork(run, task, async (handIn) => {
      const reason = await handIn(answers, judgeOfWork(walk, task, confined));
      if (reason !== null) throw new Halt("G6_E_APPROVAL_REJECTED", `The batch's work was turned down: ${reason}`);
    });
    return { ...conclusion, answers };
  } catch (error) {
    await confined.close();
    return await task.abandon(error);
  } finally {
    await Promise.all([confined.close(), items.close(), snapshots.close(snapshots.busy ? undefined : "close")]);
  }
}
