import { delimiter } from "node:path";
import type { AgentSpec } from "../agent/spec.ts";
import { Halt, refusalOf } from "../core/halt.ts";
import { isAnswerCheck } from "../goal/checks.ts";
import type { Model } from "../models/types.ts";
import { PlanFiles } from "../plan/files.ts";
import type { Listing } from "../plan/items/list.ts";
import { countItems } from "../plan/items/thread.ts";
import { batchesOf, isConfined, type Layout, layOut } from "../plan/leaves.ts";
import type { Plan } from "../plan/load.ts";
import { CONFINED_BY, confinementProblem } from "../sandbox/confinement/probe.ts";
import { type SandboxFacts, sandboxFacts } from "../sandbox/describe.ts";
import { findPython } from "../sandbox/find-python.ts";
import { isolationRefusal } from "../sandbox/sandbox.ts";
import type { Isolation } from "../sandbox/types.ts";
import { pythonEnvOf } from "../settings/python-env.ts";
import type { Settings } from "../settings/schema.ts";
import { requireSettings } from "../settings/store.ts";
import type { Vault } from "../tools/mcp/secrets.ts";
import { Toolbox } from "../tools/toolbox.ts";
import type { Tool } from "../tools/types.ts";
import { trustedPath } from "../workspace/confined/toolchains.ts";
import {
  chooseModel,
  earlierModel,
  earlierModelGone,
  type KeyLookup,
  keyFromEnvironment,
  noModel,
} from "./choose-model.ts";
import { Continuation } from "./continuing/continuation.ts";
import type { Earlier } from "./continuing/earlier.ts";
import type { Carried } from "./continuing/forecast.ts";
import { whatIsMissing } from "./missing.ts";
import { launchFor } from "./program.ts";

export interface RunChoices {
  /** A model, or the id of one in settings. Without it, that of the run which is continued, or else the default. */
  model?: Model | string | null;
  /** The caller's own, besides the built-in ones and those of MCP servers. */
  tools?: readonly Tool[];
  /** What a continuation does not take along. */
  drop?: readonly Carried[];
}

/** A plan held against this machine and its settings. Making it asks no model and runs no code. */
export interface Preparation extends Layout {
  plan: Plan;
  settings: Settings;
  model: Model | null;
  toolbox: Toolbox;
  continuation: Continuation;
  /** Whether the model is the one that the earlier run had. */
  sameModel: boolean;
  /** Null when a path is refused, which is then among the obstacles. */
  files: PlanFiles | null;
  /** Null when no leaf writes restricted code. */
  sandbox: SandboxFacts | null;
  /** Null when none writes full Python. With no `environment`, that is the base Python. */
  fullPython: { environment: string | null; found: boolean; isolation: Isolation } | null;
  /** By node: the items that each batch would have now. One is absent if that cannot be known before the run. */
  counts: ReadonlyMap<string, Listing>;
  /** What keeps the run from starting, in the order of precedence. */
  obstacles: Halt[];
}

export async function prepare(
  plan: Plan,
  home: string,
  { earlier = null, ...choices }: RunChoices & { earlier?: Earlier | null },
  keyOf: KeyLookup = keyFromEnvironment,
  vault?: Vault,
): Promise<Preparation> {
  const settings = requireSettings(home);
  const layout = layOut(plan);
  const sameModel = earlier !== null && !choices.model;
  const model = sameModel ? earlierModel(earlier, settings, keyOf) : chooseModel(settings, choices.model, keyOf);
  const continuation = new Continuation(earlier, layout.frozen.nodes, choices.drop);
  const toolbox = new Toolbox(settings, choices.tools, vault);
  const agents: AgentSpec[] = [...new Set(layout.leaves.map(({ agent }) => agent))];
  const coders = agents.filter(({ agent_type, syntax }) => agent_type === "code" && syntax !== "full");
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
  if (!model) note(sameModel ? earlierModelGone(earlier) : noModel(choices.model));
  if (process.env.G6_DISABLE_LLM)
    note(new Halt("G6_E_LLM_DISABLED", "G6_DISABLE_LLM is set.", "Unset it to let agents ask a model."));
  const declared = agents.flatMap(({ tools, program }) => (program ? [] : tools));
  for (const tool of declared) attempt(() => toolbox.describe(tool));
  const servers = toolbox.serversOf(declared);
  for (const leaf of layout.leaves.filter(({ agent }) => files && agent.program)) {
    const place = { workspace: files?.workspaceRoot(leaf) ?? null, written: files?.workspaceRoots ?? [] };
    await launchFor(leaf, settings, model, place).catch(note);
  }
  const variables = Object.values(plan.extras).flatMap(({ needs }) => needs?.variables ?? []);
  const missing = await whatIsMissing(
    { model, servers, variables, workspaces: files?.workspaceRoots ?? [] },
    home,
    vault,
  );
  if (missing) note(missing);
  for (const { syntax } of coders) {
    const refusal =
      sandbox?.problem === null &&
      isolationRefusal(sandbox.isolation, { syntax, allowUnconfined: settings.allow_unconfined_code });
    if (refusal) note(refusal);
  }
  const isOurs = (agent: AgentSpec): boolean =>
    agent.syntax === "full" || (isConfined(agent) && !choices.tools?.some(({ name }) => name === "shell"));
  const judged = [...layout.leaves, ...batchesOf(layout.leaves).map(({ whole }) => whole)];
  const homeless = judged.find(({ agent, checks }) => !agent.permissions.workspace && !checks.every(isAnswerCheck));
  if (homeless) {
    const message = `A check of a file or a command needs a workspace, and the agent of ${homeless.node_id} has none.`;
    note(new Halt("G6_E_AGENT_WORKSPACE", message, "Name one in the agent's permissions."));
  }
  const checksRun = judged.some(({ checks }) => checks.some((check) => "command" in check));
  const unconfinable =
    checksRun || agents.some(isOurs)
      ? await confinementProblem(trustedPath(files?.workspaceRoots ?? []).join(delimiter))
      : null;
  if (unconfinable) note(unconfinable);
  let fullPython: Preparation["fullPython"] = null;
  if (agents.some(({ syntax }) => syntax === "full")) {
    const environment = attempt(() => pythonEnvOf(settings, home));
    const found = environment !== null || Boolean(await findPython().catch(note));
    fullPython = {
      environment,
      found,
      isolation: unconfinable ? { backend: null, why: unconfinable.message } : CONFINED_BY,
    };
  }
  await files?.check({ digests: earlier !== null }).catch(note);
  const counts = (files && (await countItems(layout.leaves, files).catch(note))) || new Map();
  return {
    ...layout,
    counts,
    plan,
    settings,
    model,
    sameModel,
    continuation,
    toolbox,
    files,
    sandbox,
    fullPython,
    obstacles,
  };
}
