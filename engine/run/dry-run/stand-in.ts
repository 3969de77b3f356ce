import { accessSync, constants, existsSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { type CodeRunner, runCodeAgent } from "../../agent/code-agent.ts";
import type { Gate, LoopContext } from "../../agent/gate.ts";
import { toolsOf } from "../../agent/spec.ts";
import { runToolAgent } from "../../agent/tool-agent.ts";
import { Halt } from "../../core/halt.ts";
import { isAnswerCheck } from "../../goal/checks.ts";
import { pauseScope } from "../../goal/index.ts";
import { itemThread } from "../../plan/items/thread.ts";
import type { Batch, FrozenPlan, Leaf } from "../../plan/leaves.ts";
import { concludeFromAnswer } from "../conclusion.ts";
import { type DryWork, dateOf, givenTo, type PlanRun, sinkFor } from "../leaf/run-agent.ts";
import type { Task } from "../task.ts";
import type { Walk } from "../walk.ts";

/** The two ways in which a dry run comes to its end with nothing against the run. Both throw. */
export interface Ends {
  reached(leaf: Leaf, inputTokens: number): never;
  /** `why` says what the run would do first, which a dry run may not. */
  cannotSee(leaf: Leaf, why: string): never;
}

/** The scopes of the plan's breakpoints that hold a leaf. */
export function breakpointsAt({ spec_digest }: FrozenPlan, { node_id, lineage }: Leaf): string[] {
  return lineage.flatMap((node) =>
    node.spec.breakpoints
      .filter(({ active }) => active)
      .map(({ name }) => pauseScope(spec_digest, node_id, node.node_id, name)),
  );
}

/** Digests tell which items are done, and take a read of every file. */
export function dryItemThread({ continuation }: Walk, { for_each }: Batch): ReturnType<typeof itemThread> {
  return itemThread(for_each.skip_done || continuation.earlier ? "digests" : "names");
}

/** Where the run would create the folder. */
function requireCreatable(workspace: string): void {
  let above = workspace;
  while (!existsSync(above) && above !== dirname(above)) above = dirname(above);
  if (above === workspace) return;
  try {
    if (!statSync(above).isDirectory()) throw new Error();
    accessSync(above, constants.W_OK);
  } catch {
    const message = `The workspace ${workspace} cannot be created in ${above}.`;
    throw new Halt("G6_E_AGENT_FAILED", message, "Name a folder that you may write to.");
  }
}

/** Takes a task's own loop as far as its first request, under its own controls, through a gate that lets nothing act. */
async function openTask(
  { run, model, files, toolbox }: PlanRun,
  task: Task,
  prompt: string,
  ends: Ends,
): Promise<never> {
  const { leaf, controls, replay } = task;
  const { agent } = leaf;
  run.breakpoints.leaveBehind(breakpointsAt(run.start.plan, leaf));
  await task.begin();
  const workspace = files.workspaceRoot(leaf);
  if (workspace !== null) requireCreatable(workspace);
  if (agent.program)
    ends.cannotSee(
      leaf,
      `The program ${agent.program} writes its own prompts, so it is not known whether they fit the ceilings.`,
    );
  const { declared, inputs, calls } = givenTo(leaf, files, await toolbox.open(toolsOf(agent), run, workspace));
  // Only a task that goes on from inside gets here before it has asked its model.
  const acts = (): never =>
    ends.cannotSee(
      leaf,
      "The task first goes on from the request at which it was parked, so its next prompt is not known.",
    );
  const gate: Gate = {
    replay,
    beginTurn: async () => [...run.steering.notes],
    async admitModelCall(item, inputTokens, maxOutputTokens) {
      await controls.admit("llm_call", { model: { item, inputTokens, maxOutputTokens } });
      return ends.reached(leaf, inputTokens);
    },
    turnSent: acts,
    admitRetry: acts,
    admitCode: acts,
    limitTime: acts,
    keepChanges: acts,
    openCall: acts,
    handIn: acts,
    toolContext: acts,
  };
  const recorded: CodeRunner = { readAhead() {}, run: async () => replay.turn?.code?.result ?? acts() };
  const sink = sinkFor(run, task);
  const context: LoopContext = {
    agent,
    task: prompt,
    date: dateOf(run),
    inputs,
    model,
    sink,
    signal: run.signal,
    gate,
  };
  if (agent.agent_type === "toolcalling")
    await runToolAgent({ ...context, pictures: files.picturesOf(leaf) }, declared);
  else await runCodeAgent(context, agent.syntax === "full" ? null : recorded, calls);
  return acts();
}

export function standIn(walk: Walk, ends: Ends): DryWork {
  return {
    task: (planRun, task, prompt) => openTask(planRun, task, prompt, ends),
    items(batch) {
      if (walk.files.itemSource(batch)?.held)
        ends.cannotSee(
          batch.whole,
          "The batch's items are read only once you approve, so its first prompt is not known.",
        );
      return dryItemThread(walk, batch);
    },
    async conclude(task, answers) {
      const unseen = (): never =>
        ends.cannotSee(task.leaf, "The batch has nothing to do, and its checks of files and commands were not made.");
      if (!task.leaf.checks.every(isAnswerCheck)) unseen();
      return task.conclude(concludeFromAnswer(answers, await task.judge(answers, unseen)));
    },
  };
}
