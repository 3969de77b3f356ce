import { sentBackWords, toolTask } from "../agent/prompts.ts";
import { Halt, messageOf } from "../core/halt.ts";
import { lastLineOf } from "../ledger/folds/wording.ts";
import type { Model } from "../models/types.ts";
import type { Leaf } from "../plan/leaves.ts";
import type { Spawned } from "../sandbox/process.ts";
import { McpServerSettings, type ModelSettings, type Settings } from "../settings/schema.ts";
import type { KeyLookup } from "./choose-model.ts";
import type { ConfinedTask } from "./confined-task.ts";
import type { Lane } from "./lane.ts";
import type { HandIn } from "./leaf/review.ts";
import { judgeOfWork, type PlanRun } from "./leaf/run-agent.ts";
import type { Task } from "./task.ts";

export interface ProgramLaunch {
  command: string;
  args: string[];
  cwd: string;
  /** Besides what it gets of Holdpoint's own environment. */
  env: Record<string, string>;
}

/** Someone else's agent, as the work of one task. */
export interface ProgramJob {
  run: Lane;
  task: Task;
  confined: ConfinedTask;
  /** The real folder that it is confined to, if any. */
  workspace: string | null;
  launch: ProgramLaunch;
  /** Null leaves the choice to the program. */
  model: ModelSettings | null;
  keyOf: KeyLookup;
  /** Null gives it Holdpoint's own input and outputs. */
  input: string | null;
  onStart?(child: Spawned): void;
}

export interface ProgramEnd {
  exit_status: number;
  ended_by: string;
  output: string;
  errors: string;
  /** The model's last words to it. */
  said: string;
}

/** The gateway lies below this folder, so a run's host hands it in. */
export type RunProgram = (job: ProgramJob) => Promise<ProgramEnd>;

export function programFailure({ ended_by, errors }: ProgramEnd): Halt {
  const last = lastLineOf(errors).slice(0, 500).toWellFormed();
  return new Halt(
    "G6_E_AGENT_FAILED",
    `The program ended with ${ended_by}${last ? `: ${last}` : "."}`,
    "Read its error output.",
  );
}

export function requireGatewayReach(): void {
  if (process.platform === "linux") return;
  const message = "A confined program can reach the gateway only on Linux.";
  throw new Halt("G6_E_ISOLATION_UNAVAILABLE", message, "Leave the workspace out, to run it unconfined.");
}

/** How a leaf's program is started, which is by the rules for an MCP server. Throws why it cannot be. */
export async function launchFor(
  { agent }: Leaf,
  { programs = {} }: Settings,
  model: Model | null,
  place: { workspace: string | null; written: readonly string[] },
): Promise<ProgramLaunch> {
  const { program: name = "" } = agent;
  const fail = (why: string, advice: string): Halt =>
    new Halt("G6_E_PROGRAM_MISSING", `The program ${name} cannot be used: ${why}.`, advice);
  if (!Object.hasOwn(programs, name)) throw fail("settings do not name it", "Add it under Programs in Settings.");
  if (model && !(model.origin && "endpoint" in model.origin))
    throw fail(
      "it needs a model on a server, and this run's is not",
      "Choose a model from Settings, or pass --model-url.",
    );
  if (place.workspace !== null) requireGatewayReach();
  const settings = McpServerSettings.parse(programs[name]);
  const { launchOf, requireProgram } = await import("../tools/mcp/launch.ts");
  try {
    requireProgram(settings, place.written);
    const { command, args, cwd = process.cwd(), env } = launchOf(settings, place);
    const lookUp = place.workspace ? [] : ["PATH", "NoDefaultCurrentDirectoryInExePath"];
    const own = [...Object.keys(settings.env ?? {}), ...settings.pass_env, ...lookUp];
    return { command, args, cwd, env: Object.fromEntries(own.flatMap((key) => (env[key] ? [[key, env[key]]] : []))) };
  } catch (error) {
    throw fail(messageOf(error), "Check it under Programs in Settings.");
  }
}

/** Sets a leaf's program to work, with the task as its input. Work that is sent back starts it again. */
export async function runProgramOn(
  planRun: PlanRun,
  task: Task,
  confined: ConfinedTask,
  prompt: string,
  settle: HandIn,
): Promise<void> {
  const { run, files, settings, model, programs } = planRun;
  const { leaf } = task;
  if (!programs) throw new Halt("G6_E_PROGRAM_MISSING", "This host cannot run programs.");
  const workspace = files.workspaceOf(leaf)?.root ?? null;
  const launch = await launchFor(leaf, settings, model, { workspace, written: files.workspaceRoots });
  const endpoint = model.origin && "endpoint" in model.origin ? model.origin.endpoint : null;
  const job = { run, task, confined, workspace, launch, model: endpoint, keyOf: programs.keyOf };
  for (let input = toolTask(prompt, files.inputsOf(leaf, "text"), [], true); ; ) {
    await admitProgram(task, launch);
    const end = await programs.run({ ...job, input: `${input}\n` });
    run.signal.throwIfAborted();
    if (end.exit_status !== 0) throw programFailure(end);
    const answer = end.output.trim();
    const reason = await settle(answer, judgeOfWork(planRun, task, confined));
    if (reason === null) return;
    input += `\n\nYour earlier answer: ${answer}\n\n${sentBackWords(reason)}`;
  }
}

/** A paused run starts no program. */
async function admitProgram(task: Task, { command, args }: ProgramLaunch): Promise<void> {
  const call = { call_id: "", tool: "program", arguments: { command: [command, ...args].join(" ") } };
  const why = await task.admit("llm_call", {}, { type: "tool", call }, "The run ends, blocked.");
  if (why !== null) throw new Halt("G6_E_APPROVAL_REJECTED", `The program's start was ${why}`);
}
