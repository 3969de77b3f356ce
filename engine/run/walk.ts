import { followUpWords } from "../agent/prompts.ts";
import { digestOf } from "../core/digest.ts";
import { refusalOf } from "../core/halt.ts";
import type { EarlierAnswer } from "../plan/briefing.ts";
import type { PlanFiles } from "../plan/files.ts";
import { batchesOf, type Leaf, tasksOf } from "../plan/leaves.ts";
import { NO_USAGE } from "../policy/budget/gauge.ts";
import { reportMetrics } from "./answers/reader.ts";
import { withAnswers } from "./batch/given.ts";
import { runBatch } from "./batch/run-batch.ts";
import {
  type Conclusion,
  concludeFromAnswer,
  concludeFromRefusal,
  judgeAnswer,
  SELF_REPORTED,
  type WorkJudge,
} from "./conclusion.ts";
import { askConsent } from "./consent.ts";
import { type Continuation, fingerprintOf } from "./continuing/continuation.ts";
import type { EarlierDraft } from "./continuing/earlier.ts";
import { canResume, followedUp, readPast } from "./continuing/past.ts";
import { copiesFolder, removeCopies } from "./leaf/input-copies.ts";
import { dateOf, type PlanRun } from "./leaf/run-agent.ts";
import { type Recalled, runLeaf } from "./leaf/run-leaf.ts";
import type { Finished, LiveRun } from "./live-run.ts";

/** A run of a whole plan. */
export interface Walk extends PlanRun {
  run: LiveRun;
  files: PlanFiles;
  continuation: Continuation;
  /** Whether the model is the earlier run's own script, which goes on from the task that starts again. */
  resumesScript: boolean;
  /** Whether a batch's failed items stay failed. */
  keepsFailed?: boolean;
}

/** Asks for all that the job needs, reads its inputs, and records a digest of all that the run rests on. */
async function freeze({ run, files }: Walk, leaves: readonly Leaf[]): Promise<void> {
  const { plan } = run.start;
  await askConsent(run, files, leaves);
  await files.freeze(copiesFolder(run.dataFolder, run.id), run.signal);
  const inputs = files.frozen();
  const checks_digest = digestOf(Object.entries(plan.extras).map(([nodeId, { checks }]) => [nodeId, checks]));
  run.record(null, {
    kind: "run_frozen",
    digest: digestOf([plan.spec_digest, plan.extras, inputs]),
    checks_digest,
    inputs,
  });
}

/** Takes over a draft from an earlier run, with its label and what went wrong on the way to it. */
async function keepDraft({ run, model, resumesScript }: Walk, leaf: Leaf, draft: EarlierDraft): Promise<Conclusion> {
  const { fingerprint, output, run_id: kept_from, calls, workspace, scripted, turns } = draft;
  // Later tasks may have changed the workspace, and no command is run twice.
  const passedThen: WorkJudge = async () => ({ passed: true, reason: "it passed in the earlier run" });
  const conclusion = concludeFromAnswer(output, await judgeAnswer(output, leaf.checks, run.signal, passedThen));
  if (resumesScript && scripted) model.skip?.(turns);
  await reportMetrics(output, run.meter, run.signal);
  const own = { fingerprint, kept_from, usage: NO_USAGE, calls, workspace, scripted };
  run.record(leaf.node_id, { kind: "node_finished", ...conclusion, ...own });
  return conclusion;
}

/** A task goes on from where it was parked, or from its draft with a further request. Any other starts again. */
export async function recall(
  walk: Walk,
  leaf: Leaf,
  fingerprint: string,
  followUp: string | undefined,
): Promise<Recalled> {
  const { run, files, model, continuation } = walk;
  const recalled = continuation.recall(leaf);
  const attempts = continuation.attemptsAt(leaf.node_id);
  const { parked = false, undone = false } = attempts.at(-1) ?? {};
  // A program keeps its own conversation, and that has ended with it.
  const goesOn = !leaf.agent.program && (followUp !== undefined || (parked && !undone));
  const past = goesOn ? await readPast(run.ledger, attempts) : null;
  const date = dateOf(run);
  const follow_up = followUp && followUpWords(followUp, date, undone);
  if (past && (follow_up || canResume(past, fingerprint, files.workspaceRoot(leaf)))) {
    if (walk.resumesScript) model.skip?.(past.turns.length + past.summaries.length);
    return { ...recalled, past: follow_up ? followedUp(past, follow_up) : past, follow_up };
  }
  return { ...recalled, notes: [...recalled.notes, ...continuation.followUpsAt(leaf.node_id)] };
}

export async function runLeaves(planRun: Walk, leaves: readonly Leaf[]): Promise<Conclusion> {
  const { run, files, continuation } = planRun;
  const batches = new Map(batchesOf(leaves).map((batch) => [batch.whole, batch]));
  const earlier: (EarlierAnswer & { fingerprint: string })[] = [];
  /** All the answers of a batch, for the task that follows it. */
  let answers: string | null = null;
  for (const leaf of tasksOf(leaves)) {
    run.signal.throwIfAborted();
    const fingerprint = fingerprintOf(leaf, files, earlier.at(-1));
    const batch = batches.get(leaf);
    const followUp = leaf === leaves.at(-1) ? continuation.earlier?.follow_up?.text : undefined;
    const kept = !followUp && continuation.keptDraft(fingerprint, files.workspaceRoot(leaf));
    let conclusion: Conclusion & { answers?: string };
    if (batch)
      conclusion = await runBatch(planRun, batch, {
        earlier,
        last: answers ?? earlier.at(-1)?.output ?? "",
        fingerprint,
        nth: [...batches.values()].indexOf(batch),
        closed: Boolean(kept) && continuation.isFollowedUp,
      });
    else if (kept) conclusion = await keepDraft(planRun, leaf, kept);
    else {
      const given = answers === null ? { files, earlier } : withAnswers(files, leaf, earlier, answers);
      conclusion = await runLeaf(
        { ...planRun, files: given.files },
        leaf,
        given.earlier,
        fingerprint,
        await recall(planRun, leaf, fingerprint, followUp),
      );
    }
    if (conclusion.status !== "draft") return conclusion;
    answers = conclusion.answers ?? null;
    earlier.push({ goal: leaf.goal, output: conclusion.output, fingerprint });
  }
  return { status: "draft", output: earlier.at(-1)?.output ?? "", checks: [], ...SELF_REPORTED };
}

/** Does the leaves in order, until one is blocked. It never rejects: every way of ending is recorded and returned. */
export async function walk(planRun: Walk, leaves: readonly Leaf[]): Promise<Finished> {
  const { run, toolbox } = planRun;
  const ending = await freeze(planRun, leaves)
    .then(() =>
      toolbox.reachAhead(
        leaves.map(({ agent }) => (agent.program ? [] : agent.tools)),
        run,
      ),
    )
    .then(() => runLeaves(planRun, leaves))
    .catch((error: unknown) => concludeFromRefusal(refusalOf(error)));
  await Promise.all([toolbox.close(), removeCopies(run.dataFolder, run.id)]);
  return run.finish(ending);
}
