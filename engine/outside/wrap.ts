import { existsSync, mkdirSync } from "node:fs";
import { basename, delimiter, isAbsolute, resolve } from "node:path";
import { Halt, refusalOf } from "../core/halt.ts";
import { isAnswerCheck } from "../goal/checks.ts";
import type { NewEvent } from "../ledger/events.ts";
import { planFromValue } from "../plan/from-value.ts";
import { type Leaf, layOut, titleOf } from "../plan/leaves.ts";
import type { Plan } from "../plan/load.ts";
import { personAt } from "../policy/approvals/person.ts";
import { planCeilings, sharedCeilings, wrapCeilings } from "../policy/budget/ceilings.ts";
import { keyFromEnvironment, priceOfEndpoint } from "../run/choose-model.ts";
import { type Conclusion, concludeFromRefusal } from "../run/conclusion.ts";
import { ConfinedTask } from "../run/confined-task.ts";
import { askConsent } from "../run/consent.ts";
import type { Engine } from "../run/engine.ts";
import type { Finished, LiveRun } from "../run/live-run.ts";
import { type ProgramJob, programFailure, requireGatewayReach } from "../run/program.ts";
import { Task } from "../run/task.ts";
import { confinementProblem } from "../sandbox/confinement/probe.ts";
import type { ModelSettings } from "../settings/schema.ts";
import { requireSettings } from "../settings/store.ts";
import { trustedPath } from "../workspace/confined/toolchains.ts";
import { isInside, realLocation } from "../workspace/paths.ts";
import { Workspace } from "../workspace/workspace.ts";
import { keyReplacer } from "./program/environment.ts";
import { commandLine } from "./program/launch.ts";
import { Providers } from "./program/providers.ts";
import { runProgram } from "./program/run-program.ts";

export interface Wrapping extends Pick<ProgramJob, "onStart"> {
  command: [string, ...string[]];
  plan: Plan | null;
  /** Null leaves the choice to the program. */
  model: ModelSettings | null;
  maxCost?: number;
  workspace?: string;
  /** What else a confined program may read, and which variables it gets. */
  read: string[];
  variables: string[];
  onEvent(event: NewEvent): void;
}

/** `exit_status` is the program's own, or null if Holdpoint ended it or never started it. */
export type Wrapped = Finished & { exit_status: number | null };

const usage = (message: string, advice = ""): Halt => new Halt("G6_E_INPUT_VALIDATION", message, advice);

/** The plan's one task, as the program's. Its workspace is the one that the person typed, and never the plan's. */
function leafFor(plan: Plan, workspace: string | null): Leaf {
  const { leaves, unrunnable, gaps } = layOut(plan);
  const [leaf, second] = leaves;
  if (!leaf || gaps) throw usage((unrunnable ?? gaps)?.message ?? "", "Mend the plan.");
  const advice = "Name the program in Settings, give the plan agent: { program: NAME }, and use holdpoint run.";
  if (second) throw usage(`A wrapped program is one task, and this plan has ${leaves.length}.`, advice);
  if (leaf.batch || leaf.reviewed_as || !leaf.checks.every(isAnswerCheck))
    throw usage("A wrapped program cannot have a batch, a review, or a check of a file or a command.", advice);
  const { workspace: named, network } = leaf.agent.permissions;
  if (named !== null && workspace === null)
    throw usage(
      "The plan names a workspace, and without --workspace the program would run unconfined.",
      "Give --workspace DIR.",
    );
  const permissions = {
    workspace,
    read_files: true,
    write_files: true,
    shell: true,
    network: named === null || network,
  };
  return { ...leaf, agent: { ...leaf.agent, program: "wrapped", permissions } };
}

async function workspaceFor({ workspace, read }: Wrapping, home: string): Promise<string | null> {
  if (workspace === undefined) return null;
  requireGatewayReach();
  const { root } = new Workspace(resolve(workspace), home);
  const closed = read.find((path) => isInside(realLocation(home), path));
  if (closed) throw usage(`${closed} is in Holdpoint's data folder, which no agent may read.`);
  const problem = await confinementProblem(trustedPath([root]).join(delimiter));
  if (problem) throw problem;
  mkdirSync(root, { recursive: true });
  return root;
}

async function work(
  run: LiveRun,
  leaf: Leaf,
  plan: Plan,
  wrapping: Wrapping,
): Promise<Conclusion & { exit_status?: number }> {
  const {
    command: [command, ...args],
    model,
    maxCost,
    read,
    variables,
    onStart,
  } = wrapping;
  const { workspace } = leaf.agent.permissions;
  await askConsent(run, null, []);
  run.allowed = { read, variables, limits: [] };
  if (read.length + variables.length > 0)
    run.record(null, { kind: "consent_given", ...run.allowed, ...personAt("terminal") });
  const ceilings = [
    ...planCeilings(leaf.lineage),
    ...sharedCeilings(run.policy),
    ...wrapCeilings(maxCost, plan.written_limits?.[leaf.agent_declared_by]),
  ];
  const task = new Task(run, leaf, { ceilings, workspace });
  const confined = new ConfinedTask(run, task, { root: workspace, read: [] });
  const launch = { command, args, cwd: process.cwd(), env: {} };
  let exit_status: number | undefined;
  try {
    await task.begin();
    const end = await runProgram({
      run,
      task,
      confined,
      workspace,
      launch,
      model,
      keyOf: keyFromEnvironment,
      input: null,
      onStart,
    });
    run.signal.throwIfAborted();
    exit_status = end.exit_status;
    if (exit_status !== 0) throw programFailure(end);
    return { ...(await task.answer(end.said)), exit_status };
  } catch (error) {
    return { ...(await task.abandon(error)), exit_status };
  }
}

const lastPart = (word: string): string => (isAbsolute(word) && existsSync(word) && basename(word)) || word;

/** Runs any command behind the gateway, as a run of one task. Throws if it may not start. */
export async function wrap(engine: Engine, wrapping: Wrapping): Promise<Wrapped> {
  const { model, onEvent } = wrapping;
  const settings = requireSettings(engine.home);
  if (process.env.G6_DISABLE_LLM)
    throw new Halt("G6_E_LLM_DISABLED", "G6_DISABLE_LLM is set.", "Unset it to let agents ask a model.");
  const workspace = await workspaceFor(wrapping, engine.home);
  const replaceKeys = keyReplacer(new Providers(settings, model, keyFromEnvironment).all, keyFromEnvironment);
  const titled = (words: string[]): string => titleOf({ goal: replaceKeys(commandLine(words), "[key]") });
  const plan = wrapping.plan ?? planFromValue({ goal: titled(wrapping.command) });
  const leaf = leafFor(plan, workspace);
  const start = {
    title: wrapping.plan ? titleOf(plan.spec) : titled(wrapping.command.map(lastPart)),
    source: "gateway",
    plan: layOut(plan).frozen,
    plan_key: plan.path ?? `wrap:${process.cwd()}:${plan.spec.goal}`,
    model: model && {
      name: model.model,
      provider: model.provider,
      scripted: false,
      price: priceOfEndpoint(settings, model),
    },
    confined: workspace !== null,
    continues: null,
  } as const;
  const run = await engine.begin(start, { leaves: [leaf], settings }, { onEvent });
  const { exit_status = null, ...conclusion } = await work(run, leaf, plan, wrapping).catch((error: unknown) => ({
    ...concludeFromRefusal(refusalOf(error)),
    exit_status: undefined,
  }));
  const suggested_action = conclusion.suggested_action.replace("continue the run", "start the program again");
  return { ...(await run.finish({ ...conclusion, suggested_action })), exit_status };
}
