import { randomInt } from "node:crypto";
import { digestOf } from "../core/digest.ts";
import { refusalOf } from "../core/halt.ts";
import { briefing, EARLIER_ANSWERS_CHARS, type EarlierAnswer } from "../plan/briefing.ts";
import type { Leaf } from "../plan/leaves.ts";
import { leafCeilings, planCeilings, sharedCeilings } from "../policy/budget/ceilings.ts";
import { NO_USAGE } from "../policy/budget/gauge.ts";
import { reportMetrics } from "./answers/reader.ts";
import {
  type Conclusion,
  concludeFromAnswer,
  concludeFromRefusal,
  judgeAnswer,
  SELF_REPORTED,
  type WorkJudge,
} from "./conclusion.ts";
import { ConfinedTask } from "./confined-task.ts";
import { askConsent } from "./consent.ts";
import { fingerprintOf } from "./continuation.ts";
import type { EarlierDraft } from "./earlier.ts";
import { copiesFolder, removeCopies } from "./input-copies.ts";
import type { Finished } from "./live-run.ts";
import { concludeWork } from "./review.ts";
import { type PlanRun, runAgentOn } from "./run-agent.ts";
import { Task } from "./task.ts";

/** Asks for all that the job needs, reads its inputs, and records a digest of all that the run rests on. */
async function freeze({ run, files }: PlanRun, leaves: readonly Leaf[]): Promise<void> {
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

async function runLeaf(
  planRun: PlanRun,
  leaf: Leaf,
  earlier: EarlierAnswer[],
  fingerprint: string,
): Promise<Conclusion> {
  const { run, files, continuation } = planRun;
  const { agent, lineage } = leaf;
  const ceilings = [
    ...planCeilings(lineage),
    ...sharedCeilings(run.policy),
    ...leafCeilings(run.policy, agent, agent.tools.length > 0 ? "calls and files" : "nothing"),
  ];
  const seed = randomInt(2 ** 32);
  const task = new Task(run, leaf, {
    ceilings,
    agent_type: agent.agent_type,
    fingerprint,
    seed,
    workspace: files.workspaceRoot(leaf),
  });
  const { notes, ...attempts } = continuation.recall(leaf);
  for (const { text, person } of notes) run.steering.carryNote(text, person);
  const { task: prompt, cut } = briefing(leaf, earlier, attempts);
  if (cut)
    task.warn(
      `Earlier answers pass the cap of ${EARLIER_ANSWERS_CHARS} characters, so this agent sees only the latest.`,
    );
  const confined = new ConfinedTask(run, task, { root: files.workspaceRoot(leaf), ...files.copiesOf(leaf) });
  try {
    await task.begin();
    return await concludeWork(run, task, (handIn) => runAgentOn(planRun, task, confined, prompt, seed, handIn));
  } catch (error) {
    await confined.close();
    return await task.abandon(error);
  } finally {
    await confined.close();
  }
}

/** Takes over a draft from an earlier run, with its label and what went wrong on the way to it. */
async function keepDraft({ run, model, resumesScript }: PlanRun, leaf: Leaf, draft: EarlierDraft): Promise<Conclusion> {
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

async function runLeaves(planRun: PlanRun, leaves: readonly Leaf[]): Promise<Conclusion> {
  const { run, files, continuation } = planRun;
  const earlier: (EarlierAnswer & { fingerprint: string })[] = [];
  for (const leaf of leaves) {
    run.signal.throwIfAborted();
    const fingerprint = fingerprintOf(leaf, files, earlier.at(-1));
    const kept = continuation.keptDraft(fingerprint, files.workspaceRoot(leaf));
    const conclusion = await (kept ? keepDraft(planRun, leaf, kept) : runLeaf(planRun, leaf, earlier, fingerprint));
    if (conclusion.status !== "draft") return conclusion;
    earlier.push({ goal: leaf.goal, output: conclusion.output, fingerprint });
  }
  return { status: "draft", output: earlier.at(-1)?.output ?? "", checks: [], ...SELF_REPORTED };
}

/** Does the leaves in order, until one is blocked. It never rejects: every way of ending is recorded and returned. */
export async function walk(planRun: PlanRun, leaves: readonly Leaf[]): Promise<Finished> {
  const { run, toolbox } = planRun;
  const ending = await freeze(planRun, leaves)
    .then(() =>
      toolbox.reachAhead(
        leaves.map(({ agent }) => agent.tools),
        run,
      ),
    )
    .then(() => runLeaves(planRun, leaves))
    .catch((error: unknown) => concludeFromRefusal(refusalOf(error)));
  await Promise.all([toolbox.close(), removeCopies(run.dataFolder, run.id)]);
  return run.finish(ending);
}
