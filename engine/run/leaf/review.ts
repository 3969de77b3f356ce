import { digestOf } from "../../core/digest.ts";
import { messageOf } from "../../core/halt.ts";
import { plural } from "../../core/plural.ts";
import { isWithin } from "../../goal/subtree.ts";
import { declined, type Person } from "../../policy/approvals/requests.ts";
import type { UndoResult } from "../../workspace/snapshots/types.ts";
import { undoOwnChanges } from "../changes/undo.ts";
import { type Conclusion, concludeFromAnswer, type WorkJudge } from "../conclusion.ts";
import type { Lane } from "../lane.ts";
import type { Task } from "../task.ts";

/** How a task ends, or why its agent must go on. */
type Reviewed = { conclusion: Conclusion; acceptedBy?: Person } | { sentBack: string };

const MOST_CONFLICTS_NAMED = 5;
const TRY_AGAIN = "Continue the run to try this task again. You can reword it first.";

/** It says what it did, and what to do next. */
type Undoer = (person: Person) => Promise<{ words: string; advice: string }>;

function undoWords({ restored, conflicts, reasons }: UndoResult): string {
  if (restored.length + conflicts.length === 0) return "There was nothing to undo.";
  return [
    `${plural(restored.length, "change")} undone.`,
    ...(conflicts.length > 0 ? [`${plural(conflicts.length, "conflict")}, left as found.`] : []),
    ...conflicts.slice(0, MOST_CONFLICTS_NAMED).map((path, index) => `${path.toWellFormed()}: ${reasons[index]}`),
  ].join(" ");
}

/** The way to undo all that was changed from this node's start, if anything may have been. */
async function undoerOf(run: Lane, nodeId: string): Promise<Undoer | null> {
  // Other items work in the same folder meanwhile.
  if (run.item) return null;
  await run.written();
  const chain = await Promise.all([...run.continues, run.id].map((id) => run.ledger.changeEvents(id)));
  const taken = chain.flatMap(({ events }) => events.filter(({ kind }) => kind === "snapshot_taken"));
  // An earlier run's attempt counts only if no other task has worked since, whose changes would go with it.
  const first = taken[taken.findLastIndex(({ node_id }) => !isWithin(node_id ?? "", nodeId)) + 1];
  if (!first) return null;
  return (person) =>
    undoOwnChanges(run, person, { since: { run_id: first.run_id, item: first.item ?? 0 } }).then(
      (result) => ({ words: undoWords(result), advice: TRY_AGAIN }),
      (error: unknown) => ({
        words: messageOf(error),
        advice: `Undo it later, under Changes or with: holdpoint undo ${run.id.slice(0, 8)}`,
      }),
    );
}

/** Waits for a person to accept a task's work, send it back, or undo it. */
async function review(run: Lane, { leaf }: Task, conclusion: Conclusion, undo: Undoer | null): Promise<Reviewed> {
  const { output, checks, status } = conclusion;
  const isWhole = !run.item && run.start.plan.extras[leaf.node_id]?.for_each !== undefined;
  const scope = `review:${leaf.node_id}:${digestOf(output)}`;
  const settlement = await run.approvals.ask({
    node: leaf,
    question: { kind: "review", output, checks, can_undo: undo !== null },
    scope,
    if_approved:
      status === "draft"
        ? "The work stays, and the run goes on."
        : "The work stays. A check failed, so the run ends, blocked.",
    if_rejected: isWhole
      ? "The run ends, blocked, with your reason."
      : "The agent reads your reason, and goes on from where it is.",
  });
  const { resolution } = settlement;
  const blocked = (code: string, message: string, suggested_action: string): Reviewed => ({
    conclusion: { ...conclusion, status: "blocked", code, message, suggested_action },
  });
  if (resolution.outcome === "answered") {
    const { answer, by, via } = resolution;
    if (answer.decision === "reject") return { sentBack: answer.reason.trim() || "No reason was given." };
    if (answer.decision === "undo") {
      const { words, advice } = (await undo?.({ by, via })) ?? { words: "", advice: TRY_AGAIN };
      return blocked("G6_E_APPROVAL_REJECTED", `The work was turned down by ${by}. ${words}`.trim(), advice);
    }
    if (run.approvals.redeem(settlement, scope)) return { conclusion, acceptedBy: { by, via } };
  }
  if (status !== "draft") return { conclusion };
  const advice = "Its changes stay until you undo them. Run it where a person can review it, or take review out.";
  return blocked("G6_E_GOAL_APPROVAL_REQUIRED", `The work was ${declined(resolution)}.`, advice);
}

/** Takes an answer, and how to judge the work behind it. Null ends the agent's work; a text is why it must go on. */
export type HandIn = (answer: string, judgeWork: WorkJudge) => Promise<string | null>;

/** Lets an agent `work` until an answer has been checked and, where the plan asks for that, reviewed. Ends the task. */
export async function concludeWork(
  run: Lane,
  task: Task,
  work: (handIn: HandIn) => Promise<unknown>,
): Promise<Conclusion> {
  const verdicts: Reviewed[] = [];
  await work(async (answer, judgeWork) => {
    const conclusion = concludeFromAnswer(answer, await task.judge(answer, judgeWork));
    const { reviewed_as } = task.leaf;
    const verdict = reviewed_as
      ? await review(run, task, conclusion, await undoerOf(run, reviewed_as))
      : { conclusion };
    verdicts.push(verdict);
    return "sentBack" in verdict ? verdict.sentBack : null;
  });
  const last = verdicts.at(-1);
  if (!last || "sentBack" in last) throw new Error("The agent ended with no answer.");
  const conclusion = await task.conclude(last.conclusion);
  if (last.acceptedBy && conclusion.status === "draft" && !run.item)
    task.record({ kind: "draft_reviewed", accepted: true, reason: "", ...last.acceptedBy });
  return conclusion;
}
