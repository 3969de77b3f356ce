import { randomInt } from "node:crypto";
import { toolsOf } from "../../agent/spec.ts";
import { briefing, EARLIER_ANSWERS_CHARS, type EarlierAnswer } from "../../plan/briefing.ts";
import type { Leaf } from "../../plan/leaves.ts";
import { noteForAgent } from "../../policy/approvals/note.ts";
import { leafCeilings, planCeilings, sharedCeilings } from "../../policy/budget/ceilings.ts";
import type { Conclusion } from "../conclusion.ts";
import { ConfinedTask } from "../confined-task.ts";
import type { Continuation } from "../continuing/continuation.ts";
import type { Past } from "../continuing/past.ts";
import { runProgramOn } from "../program.ts";
import { Task } from "../task.ts";
import { concludeWork } from "./review.ts";
import { type PlanRun, runAgentOn } from "./run-agent.ts";

/** What a task that starts again is told of its earlier attempts. With `past` it goes on from there instead. */
export type Recalled = ReturnType<Continuation["recall"]> & { past?: Past; follow_up?: string };

/** Takes one leaf from its start to its conclusion, in a run or in an item. */
export async function runLeaf(
  planRun: PlanRun,
  leaf: Leaf,
  earlier: readonly EarlierAnswer[],
  fingerprint: string,
  { notes, past, follow_up, ...attempts }: Recalled,
): Promise<Conclusion> {
  const { run, files } = planRun;
  const { agent, lineage } = leaf;
  const ceilings = [
    ...planCeilings(lineage),
    ...sharedCeilings(run.policy),
    ...leafCeilings(
      run.policy,
      agent,
      agent.program ? "calls" : toolsOf(agent).length > 0 ? "calls and files" : "nothing",
    ),
  ];
  const seed = past?.seed ?? randomInt(2 ** 32);
  const task = new Task(run, leaf, {
    ceilings,
    agent_type: agent.program ? "outside" : agent.agent_type,
    fingerprint,
    seed,
    past,
    follow_up,
    workspace: files.workspaceRoot(leaf),
  });
  const read = new Set(past?.turns.flatMap((turn) => turn.notes));
  for (const { text, person } of notes) if (!read.has(noteForAgent(text))) run.steering.carryNote(text, person);
  const { task: prompt, cut } = briefing(leaf, earlier, past ? { ...attempts, calls: [] } : attempts);
  if (cut)
    task.warn(
      `Earlier answers pass the cap of ${EARLIER_ANSWERS_CHARS} characters, so this agent sees only the latest.`,
    );
  const confined = new ConfinedTask(run, task, { root: files.workspaceRoot(leaf), ...files.copiesOf(leaf) });
  try {
    await planRun.dry?.task(planRun, task, prompt);
    await task.begin();
    return await concludeWork(run, task, (handIn) =>
      agent.program
        ? runProgramOn(planRun, task, confined, prompt, handIn)
        : runAgentOn(planRun, task, confined, prompt, seed, handIn),
    );
  } catch (error) {
    await confined.close();
    return await task.abandon(error);
  } finally {
    await confined.close();
  }
}
