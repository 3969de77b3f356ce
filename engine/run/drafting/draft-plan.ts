import { BadInput, Halt, messageOf } from "../../core/halt.ts";
import { untilAborted } from "../../core/until-aborted.ts";
import { layOut } from "../../plan/leaves.ts";
import type { Plan } from "../../plan/load.ts";
import { knownEffects } from "../../plan/outline/known-effects.ts";
import type { QuickTask } from "../../plan/quick-task.ts";
import type { PlanReader } from "../../plan/reader.ts";
import { missingPermission } from "../../policy/gate/built-in.ts";
import { LIMITS } from "../../sandbox/rules.ts";
import { requireSettings } from "../../settings/store.ts";
import type { Toolbox } from "../../tools/toolbox.ts";
import type { Engine, StartOptions } from "../engine.ts";
import type { Objection } from "../leaf/run-agent.ts";
import { choicesInWords, GUIDE } from "./guide.ts";

/** The first draft, and two more after its problems are sent back. */
export const MOST_DRAFTS = 3;
const MOST_PROBLEMS = 10;

/** Models put a fence around a plan, and words around the fence. A fence within the plan is indented. */
function planTextIn(answer: string): string {
  const lines = answer.split(/\r?\n/);
  const [open = -1, close] = lines.flatMap((line, index) => (line.startsWith("```") ? index : []));
  return `${lines
    .slice(open + 1, close)
    .join("\n")
    .trimEnd()}\n`;
}

/** What a plan that is valid as a file would still fail on. */
function faultsOf(plan: Plan, { task, files }: QuickTask, toolbox: Toolbox): string[] {
  const { leaves, unrunnable, gaps } = layOut(plan);
  const faults = new Set([unrunnable ?? gaps ?? []].flat().map(({ message }) => message));
  for (const { agent, inputs } of leaves) {
    for (const path of Object.values(inputs))
      if (!files.includes(path) && !task.includes(path))
        faults.add(`The input ${path} is not a file that the person gave.`);
    for (const tool of agent.tools)
      try {
        const missing = missingPermission(toolbox.describe(tool), agent.permissions);
        if (missing) faults.add(`The tool ${tool.name} needs ${missing}: true in its agent's permissions.`);
      } catch (error) {
        faults.add(messageOf(error));
      }
  }
  return [...faults];
}

/**
 * Has the person's model write a plan for their task. That is a run like any other, of one agent with no tools, so it
 * is on record, metered and under the kill switch. Nothing of the plan that it writes is run, read or trusted.
 */
export async function draftPlan(
  engine: Engine,
  reader: PlanReader,
  asked: QuickTask,
  model: StartOptions["model"],
): Promise<{ run_id: string; text: Promise<string> }> {
  const budget = asked.budget === null ? undefined : { max_cost_usd: asked.budget };
  const drafting = await reader.fromValue({
    goal: `Draft a plan: ${asked.task}`,
    context: choicesInWords(asked, knownEffects(requireSettings(engine.home))),
    budget,
    // The spare turns are for replies that are empty or cut off.
    agent: { instructions: GUIDE, max_steps: MOST_DRAFTS + 2 },
  });
  const preparation = await engine.prepare(drafting, { model });
  const problemsIn = (answer: string): Promise<string[]> =>
    answer.length > LIMITS.answer_chars
      ? Promise.resolve(["The plan is too long."])
      : reader.parse({ text: planTextIn(answer), path: null }).then(
          (plan) => faultsOf(plan, asked, preparation.toolbox),
          (error: unknown) => {
            if (!(error instanceof BadInput)) throw error;
            return error.problems.map(({ line, message }) => (line ? `Line ${line}: ${message}` : message));
          },
        );
  let drafts = 0;
  const objection: Objection = async (answer, signal) => {
    const problems = (await untilAborted(problemsIn(answer), signal)).slice(0, MOST_PROBLEMS).join("\n");
    if (problems === "") return null;
    if (++drafts < MOST_DRAFTS)
      return `Holdpoint cannot use this plan. Write all of it again, with this mended:\n${problems}`;
    const message = `The model wrote no valid plan in ${MOST_DRAFTS} tries. In its last:\n${problems}`;
    throw new Halt("G6_E_HARNESS_CHECK_FAILED", message, "Say more about the job, or choose another model.");
  };
  const { run, finished } = await engine.start(preparation, { objection });
  const text = finished.then(async (end) => {
    if (end.status !== "draft") throw Halt.of(end);
    const draft = { text: planTextIn(end.output), path: null };
    return budget ? reader.withBudget(draft, budget.max_cost_usd) : draft.text;
  });
  // Its caller may never ask, and the run's record tells of the failure.
  text.catch(() => {});
  return { run_id: run.id, text };
}
