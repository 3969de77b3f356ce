import type { AgentSpec } from "../agent/spec.ts";
import { Halt, refusalOf } from "../core/halt.ts";
import { priceOf, remoteModel } from "../models/remote.ts";
import type { Model } from "../models/types.ts";
import { PlanFiles } from "../plan/files.ts";
import { type Layout, layOut } from "../plan/leaves.ts";
import type { Plan } from "../plan/load.ts";
import type { Price } from "../policy/budget/spend.ts";
import { type SandboxFacts, sandboxFacts } from "../sandbox/describe.ts";
import { findPython } from "../sandbox/find-python.ts";
import { isolationRefusal } from "../sandbox/sandbox.ts";
import type { ModelSettings, Settings } from "../settings/schema.ts";
import { requireSettings } from "../settings/store.ts";
import { Toolbox } from "../tools/toolbox.ts";
import type { Tool } from "../tools/types.ts";

export type KeyLookup = (model: ModelSettings) => string | null;

export const keyFromEnvironment: KeyLookup = ({ api_key_env }) =>
  (api_key_env && process.env[api_key_env]?.trim()) || null;

export interface RunChoices {
  /** A model, or the id of one in settings. Without it, the default in settings. */
  model?: Model | string | null;
  /** The caller's own, besides the built-in ones and those of MCP servers. */
  tools?: readonly Tool[];
}

/** A plan held against this machine and its settings. Making it asks no model and runs no code. */
export interface Preparation extends Layout {
  plan: Plan;
  settings: Settings;
  model: Model | null;
  toolbox: Toolbox;
  /** Null when a path is refused, which is then among the obstacles. */
  files: PlanFiles | null;
  /** Null when no leaf writes code. */
  sandbox: SandboxFacts | null;
  /** What keeps the run from starting, in the order of precedence. */
  obstacles: Halt[];
}

export function priceIn({ models }: Settings, modelName: string): Price | null {
  return models.filter(({ model }) => model === modelName).map(priceOf)[0] ?? null;
}

/** The model with this id, else the default one, else the first. */
export function modelEntry({ models, default_model }: Settings, chosen?: string | null): ModelSettings | undefined {
  const id = chosen ?? default_model;
  return models.find((model) => id === null || model.id === id);
}

export function noModel(chosen: unknown): Halt {
  const message = typeof chosen === "string" ? `Settings have no model ${chosen}.` : "No model is set up.";
  const advice = "Add one in Settings, or pass --model-url and --model on the command line.";
  return new Halt("G6_E_AGENT_SMOLAGENTS_NO_MODEL", message, advice);
}

function chooseModel(settings: Settings, chosen: RunChoices["model"], keyOf: KeyLookup): Model | null {
  if (chosen && typeof chosen !== "string") {
    // Settings are the one place where a person enters prices, also for a model that was named on the command line.
    const price = chosen.info.price ?? priceIn(settings, chosen.info.name);
    return { ...chosen, info: { ...chosen.info, price }, complete: (request) => chosen.complete(request) };
  }
  const entry = modelEntry(settings, chosen);
  return entry ? remoteModel(entry, keyOf(entry)) : null;
}

export async function prepare(
  plan: Plan,
  home: string,
  choices: RunChoices,
  keyOf: KeyLookup = keyFromEnvironment,
): Promise<Preparation> {
  const settings = requireSettings(home);
  const layout = layOut(plan);
  const model = chooseModel(settings, choices.model, keyOf);
  const toolbox = new Toolbox(settings, choices.tools);
  const agents: AgentSpec[] = [...new Set(layout.leaves.map(({ agent }) => agent))];
  const coders = agents.filter(({ agent_type }) => agent_type === "code");
  const sandbox = coders.length > 0 ? await sandboxFacts() : null;

  const obstacles: Halt[] = layout.unrunnable ? [Halt.of(layout.unrunnable)] : [];
  const note = (error: unknown): void => {
    const halt = error instanceof Halt ? error : Halt.of(refusalOf(error, "G6_E_AGENT_WORKSPACE"));
    if (!obstacles.some(({ message }) => message === halt.message)) obstacles.push(halt);
  };
  const attempt = <T>(work: () => T): T | null => {
    try {
      return work();
    } catch (error) {
      note(error);
      return null;
    }
  };
  const files = attempt(() => new PlanFiles(plan, layout.leaves, home));
  if (sandbox && !sandbox.python) await findPython().catch(note);
  else if (sandbox?.problem)
    note(new Halt("G6_E_AGENT_SMOLAGENTS_AGENT_FAILED", sandbox.problem, "Run holdpoint doctor."));
  if (!model) note(noModel(choices.model));
  if (process.env.G6_DISABLE_LLM)
    note(new Halt("G6_E_LLM_DISABLED", "G6_DISABLE_LLM is set.", "Unset it to let agents ask a model."));
  for (const tool of agents.flatMap(({ tools }) => tools)) attempt(() => toolbox.describe(tool));
  for (const { syntax } of coders) {
    const refusal =
      sandbox?.problem === null &&
      isolationRefusal(sandbox.isolation, { syntax, allowUnconfined: settings.allow_unconfined_code });
    if (refusal) note(refusal);
  }
  attempt(() => files?.read({ approved: false }));
  return { ...layout, plan, settings, model, toolbox, files, sandbox, obstacles };
}
