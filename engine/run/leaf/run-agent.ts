import { runCodeAgent } from "../../agent/code-agent.ts";
import { CodeCalls } from "../../agent/code-calls.ts";
import type { EventSink } from "../../agent/events.ts";
import type { Gate, LoopContext } from "../../agent/gate.ts";
import { signaturesOf } from "../../agent/signatures.ts";
import { toolsOf } from "../../agent/spec.ts";
import { runToolAgent } from "../../agent/tool-agent.ts";
import { Halt } from "../../core/halt.ts";
import type { Thread } from "../../core/threads/thread.ts";
import type { Model } from "../../models/types.ts";
import type { TaskFiles } from "../../plan/files.ts";
import type { ItemList } from "../../plan/items/list.ts";
import type { Batch, Leaf } from "../../plan/leaves.ts";
import { Sandbox } from "../../sandbox/sandbox.ts";
import type { Settings } from "../../settings/schema.ts";
import { profileOf } from "../../tools/profile.ts";
import type { DeclaredTool, Toolbox } from "../../tools/toolbox.ts";
import type { ToolContext } from "../../tools/types.ts";
import type { KeyLookup } from "../choose-model.ts";
import type { Conclusion, WorkJudge } from "../conclusion.ts";
import type { ConfinedTask } from "../confined-task.ts";
import type { Lane } from "../lane.ts";
import type { RunProgram } from "../program.ts";
import type { Task } from "../task.ts";
import { type Turns, turnsFor } from "../turns.ts";
import { PythonTask } from "./python-task.ts";
import type { HandIn } from "./review.ts";
import { CHECK_TOOLS, workJudge } from "./work-checks.ts";

/** Why an answer must be written again, which its agent then reads. Null lets it be handed in; a throw ends the task. */
export type Objection = (answer: string, signal: AbortSignal) => Promise<string | null>;

/** A run that our own agents execute, with what they need. */
export interface PlanRun {
  run: Lane;
  model: Model;
  settings: Settings;
  files: TaskFiles;
  toolbox: Toolbox;
  objection?: Objection;
  programs?: { run: RunProgram; keyOf: KeyLookup };
  /** Set in a dry run. */
  dry?: DryWork;
}

/** What a dry run does at each place where the run would begin to act. */
export interface DryWork {
  /** In place of a task's agent. It never returns, so nothing after it runs. */
  task(planRun: PlanRun, task: Task, prompt: string): Promise<never>;
  /** In place of the thread that copies a batch's items. */
  items(batch: Batch): Thread<ItemList>;
  /** In place of the checks and the review of a batch that had nothing to do. */
  conclude(task: Task, answers: string): Promise<Conclusion>;
}

const dates = new WeakMap<Date, string>();

/** Formatting is slow, and all items of a batch have the same date. */
export function dateOf({ began }: Lane): string {
  const words = dates.get(began) ?? began.toLocaleDateString("en-GB", { dateStyle: "full" });
  dates.set(began, words);
  return words;
}

function gateFor(
  { run, files }: PlanRun,
  task: Task,
  confined: ConfinedTask,
  tools: ReadonlyMap<string, DeclaredTool>,
  turns: Turns,
  python: PythonTask | null,
): Omit<Gate, "handIn"> {
  const { signal } = run;
  const check = tools === CHECK_TOOLS || undefined;
  const { agent, agent_declared_by } = task.leaf;
  const workspace = files.workspaceOf(task.leaf);
  const resolve = (path: string): string => {
    if (!workspace) throw new Halt("G6_E_AGENT_PERMISSION", "The agent has no workspace.");
    return workspace.resolve(path);
  };
  const place: ToolContext = { workspace: workspace?.root ?? null, signal, approved: false, resolve };
  return {
    ...turns,
    replay: task.replay,
    limitTime: (seconds, onReached) => confined.limitTime(seconds, onReached),
    async admitCode(code) {
      const ifRejected = "It does not run, and the model reads your note.";
      const why = await task.admit("code_execute", {}, { type: "code", code }, ifRejected);
      return why === null ? { verdict: "run" } : { verdict: "refused", told: `The code did not run. It was ${why}` };
    },
    keepChanges: (tool, perform) => confined.changes.around(tools.get(tool), perform),
    openCall(call, step, keeper) {
      const declared = tools.get(call.tool);
      const tool = declared ? profileOf(declared, place, agent_declared_by) : null;
      // A check's command needs no permission of the agent's, and a person cannot edit what was frozen.
      const permissions = check ? { ...agent.permissions, shell: true } : agent.permissions;
      const request = { call, tool: tool && check ? { ...tool, editFault: undefined } : tool, step, check, keeper };
      return task.openCall(request, { folder: workspace?.root ?? null, permissions });
    },
    toolContext: (call) => ({
      ...place,
      approved: call.by !== "default",
      runCommand: (command, timeoutS) => confined.command(call, command, timeoutS),
      runPython: python ? (code) => python.step(call, code) : undefined,
      room: call.room,
    }),
  };
}

/** Judges a task's checks of files and commands. */
export function judgeOfWork(planRun: PlanRun, task: Task, confined: ConfinedTask): WorkJudge {
  const gate = gateFor(planRun, task, confined, CHECK_TOOLS, turnsFor(planRun.run, task), null);
  return workJudge({ gate, signal: planRun.run.signal }, planRun.files.workspaceOf(task.leaf));
}

export function sinkFor(run: Lane, task: Task): EventSink {
  return {
    newItem: () => run.newItem(),
    record: (event, item) => task.record(event, item),
    commit(event, item) {
      task.record(event, item);
      return run.flush();
    },
    stream: (item, text) => run.stream(item, text),
  };
}

/** What a task's agent has to work with. */
export function givenTo(
  leaf: Leaf,
  files: Pick<TaskFiles, "inputsOf">,
  tools: ReadonlyMap<string, Pick<DeclaredTool, "tool">>,
) {
  const { agent } = leaf;
  const declared = agent.tools.flatMap(({ name }) => tools.get(name)?.tool ?? []);
  const inputs = files.inputsOf(leaf, agent.syntax === "full" ? "path" : "text");
  // Python reads every name in this normal form.
  const variables = Object.fromEntries(Object.entries(inputs).map(([name, text]) => [name.normalize("NFKC"), text]));
  const calls = new CodeCalls(agent.agent_type === "code" ? signaturesOf(declared, Object.keys(variables)) : []);
  return { declared, inputs, variables, calls };
}

/** Sets one of our own agents to work on a task. Returns its answer, or throws why there is none. */
export async function runAgentOn(
  planRun: PlanRun,
  task: Task,
  confined: ConfinedTask,
  prompt: string,
  seed: number,
  settle: HandIn,
): Promise<string> {
  const { run, model, settings, files, toolbox } = planRun;
  const { leaf } = task;
  const { agent } = leaf;
  const sink = sinkFor(run, task);
  const turns = turnsFor(run, task);
  // A paused run starts no server and no Python either.
  if (!task.replay.hasTurns) await turns.beginTurn(1);
  // Before any server starts, since one may be given this folder as its root.
  const workspace = files.workspaceOf(leaf);
  const tools = await toolbox.open(toolsOf(agent), run, workspace?.root);
  // The confinement starts while the model thinks. Its first program reports a failure.
  if ([...tools.values()].some(({ facts }) => facts.confined)) confined.workspace().catch(() => {});
  const { declared, inputs, variables, calls } = givenTo(leaf, files, tools);
  const python = new PythonTask({ run, task, confined, calls, variables });
  const handIn = async (answer: string): Promise<string | null> => {
    const objection = await planRun.objection?.(answer, run.signal);
    if (objection) task.warn(objection);
    return objection ?? settle(answer, judgeWork);
  };
  const gate = { ...gateFor(planRun, task, confined, tools, turns, python), handIn };
  const date = dateOf(run);
  const context: LoopContext = { agent, task: prompt, date, inputs, model, sink, signal: run.signal, gate };
  const judgeWork = judgeOfWork(planRun, task, confined);
  if (agent.agent_type === "toolcalling")
    return runToolAgent({ ...context, pictures: files.picturesOf(leaf) }, declared);
  if (agent.syntax === "full") return runCodeAgent(context, null, calls);

  const sandbox = await Sandbox.open({
    syntax: agent.syntax,
    variables,
    tools: calls.names,
    seed,
    allowUnconfined: settings.allow_unconfined_code,
    signal: run.signal,
    onChild: (child) => run.children.track(child, "Python"),
  });
  return runCodeAgent(context, sandbox, calls).finally(() => sandbox.close());
}
