import { sep } from "node:path";
import { type AgentSpec, reachOf, toolsOf } from "../../agent/spec.ts";
import { refusalOf } from "../../core/halt.ts";
import type { Leaf } from "../../plan/leaves.ts";
import { cappedLimits, type LeafLimits } from "../../policy/budget/room.ts";
import { missingPermission } from "../../policy/gate/built-in.ts";
import { decide } from "../../policy/gate/decide.ts";
import type { Ruling, Verdict } from "../../policy/gate/decision.ts";
import { type Effect, effectsOf, gravestEffect, isOutwardTool, type ToolFacts } from "../../policy/gate/effects.ts";
import { type Permissions, PLAIN_FACTS } from "../../policy/gate/facts.ts";
import { namesTool } from "../../policy/gate/match.ts";
import { ruleName } from "../../policy/gate/rule-words.ts";
import { NO_RULES } from "../../policy/gate/rules.ts";
import { describeFullPython, describeSandbox } from "../../sandbox/describe.ts";
import { allowedImports } from "../../sandbox/rules.ts";
import type { Settings } from "../../settings/schema.ts";
import type { ToolSpec } from "../../tools/spec.ts";
import type { Preparation } from "../preparation.ts";

export interface ToolCheck {
  name: string;
  effect: Effect;
  /** What the gate does with an ordinary call, in words. */
  does: string;
  /** By permissions alone. */
  permitted: boolean;
  gated: true;
  outward: boolean;
  verdict: Verdict;
  code: string;
  /** Null when there is no such tool. */
  facts: ToolFacts | null;
}

export interface AgentCheck {
  agent_type: AgentSpec["agent_type"] | "outside";
  /** For a task whose agent is a program. Its tools are its own, so `tools` is empty. */
  program?: { name: string; confined: boolean; does: string };
  limits: LeafLimits;
  tools: Omit<ToolCheck, "facts">[];
  sandbox: Record<string, unknown> | null;
  allowed_imports: string[];
  /** Whether a Python was found, for a code agent. */
  smolagents_installed: boolean;
}

/** The built-in verdict on a call that names a new, harmless file. */
function ordinaryVerdict(name: string, facts: ToolFacts, permissions: Permissions, { policy }: Settings): Ruling {
  const call = { call_id: "", tool: name, arguments: {} };
  const folder = permissions.workspace === null ? null : sep;
  const paths = folder === null ? [] : [{ path: "", real: folder, use: "unknown" } as const];
  const allowed = policy.allowed_tools.length === 0 || policy.allowed_tools.includes(name);
  return decide(call, { ...PLAIN_FACTS, tool: facts, permissions, allowed, folder, paths }, NO_RULES, () => 0);
}

export function checkTool(
  { toolbox, settings, frozen }: Preparation,
  { agent, lineage }: Leaf,
  spec: ToolSpec,
): ToolCheck {
  const { permissions } = agent;
  const planRules = lineage.flatMap(({ node_id }) => frozen.extras[node_id]?.rules ?? []);
  const { name } = spec;
  let facts: ToolFacts;
  try {
    facts = toolbox.describe(spec);
  } catch (error) {
    const { code, message } = refusalOf(error);
    const declared = { known: spec.effect, declared: spec.effect, online: spec.online };
    const permitted = missingPermission(declared, permissions) === null;
    return {
      name,
      effect: spec.effect,
      does: message,
      permitted,
      gated: true,
      outward: isOutwardTool(declared),
      verdict: "refused",
      code,
      facts: null,
    };
  }
  const { verdict, code, reason } = ordinaryVerdict(name, facts, permissions, settings);
  const effects = effectsOf(facts);
  const unless = effects.includes("write")
    ? " An overwrite or a secret-looking path is held."
    : effects.includes("read")
      ? " A secret-looking path is held."
      : "";
  const named = [...settings.rules, ...planRules].filter(({ tool }) => namesTool(tool, name, null)).map(ruleName);
  const ruled =
    named.length > 0 && verdict !== "refused"
      ? ` These rules may decide otherwise: ${named.slice(0, 5).join("; ")}.`
      : "";
  const does =
    {
      run: `It runs.${unless}`,
      hold: `Each call is held for a person. ${reason}`,
      refused: `Each call is refused. ${reason}`,
    }[verdict] + ruled;
  const permitted = missingPermission(facts, permissions) === null;
  return {
    name,
    effect: gravestEffect(facts),
    does,
    permitted,
    gated: true,
    outward: isOutwardTool(facts),
    verdict,
    code,
    facts,
  };
}

export function limitsOf({ settings }: Preparation, { agent, lineage }: Leaf): LeafLimits {
  const bounds = lineage.map(({ spec }) => spec.resource_bounds?.max_execution_seconds ?? Infinity);
  return cappedLimits(settings.policy, { ...agent, wall_clock_s: Math.min(...bounds) });
}

function checkFullPython(
  { isolation, environment }: NonNullable<Preparation["fullPython"]>,
  { permissions, code_timeout_s }: AgentSpec,
): AgentCheck["sandbox"] {
  const { readable, writable } = reachOf(permissions);
  const reach = `It ${writable ? "reads and writes the" : readable ? "only reads the" : "sees no"} workspace.`;
  const limits = {
    timeout_s: code_timeout_s,
    mem_mb: null,
    network: permissions.network ? "gated" : "refused",
  } as const;
  return describeFullPython(isolation, limits, reach, environment);
}

export function checkProgram({ program: name, permissions }: AgentSpec): AgentCheck["program"] {
  if (!name) return undefined;
  const confined = permissions.workspace !== null;
  const where = confined ? "confined to its workspace" : "unconfined: what it does without a tool call is not gated";
  return {
    name,
    confined,
    does: `The program ${name} does the work, ${where}. Each of its tool calls is held, unless a rule passes it.`,
  };
}

/** A leaf's agent as it would run here. */
export function checkAgent(preparation: Preparation, leaf: Leaf): AgentCheck {
  const { agent } = leaf;
  const full = agent.syntax === "full" ? preparation.fullPython : null;
  const sandbox = agent.agent_type === "code" && !full ? preparation.sandbox : null;
  return {
    agent_type: agent.program ? "outside" : agent.agent_type,
    ...(agent.program && { program: checkProgram(agent) }),
    limits: limitsOf(preparation, leaf),
    tools: toolsOf(agent)
      .map((spec) => checkTool(preparation, leaf, spec))
      .map(({ facts: _internal, ...tool }) => tool),
    sandbox: full ? checkFullPython(full, agent) : sandbox && describeSandbox(sandbox, agent.code_timeout_s),
    allowed_imports: sandbox ? allowedImports(agent.syntax) : [],
    smolagents_installed: full ? full.found : sandbox?.python !== null,
  };
}
