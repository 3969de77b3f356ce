import type { AgentSpec } from "../../agent/spec.ts";
import { refusalOf } from "../../core/halt.ts";
import type { Leaf } from "../../plan/leaves.ts";
import { cappedLimits, type LeafLimits } from "../../policy/budget/room.ts";
import { decideCall, missingPermission } from "../../policy/gate/decide.ts";
import { type Effect, effectsOf, gravestEffect, isOutwardTool, type ToolFacts } from "../../policy/gate/effects.ts";
import { describeSandbox } from "../../sandbox/describe.ts";
import { allowedImports } from "../../sandbox/rules.ts";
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
  verdict: "run" | "hold" | "refused";
  code: string;
  /** Null when there is no such tool. */
  facts: ToolFacts | null;
}

export interface AgentCheck {
  agent_type: AgentSpec["agent_type"];
  limits: LeafLimits;
  tools: Omit<ToolCheck, "facts">[];
  sandbox: Record<string, unknown> | null;
  allowed_imports: string[];
  /** Whether a Python was found, for a code agent. */
  smolagents_installed: boolean;
}

export function checkTool({ toolbox, settings }: Preparation, { permissions }: AgentSpec, spec: ToolSpec): ToolCheck {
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
  const { verdict, code, reason, outward } = decideCall({
    call_id: "",
    tool: name,
    facts,
    permissions,
    allowed_tools: settings.policy.allowed_tools,
    reused: false,
    stopped: false,
    ceiling: null,
    earlier: null,
    dry_run: false,
    paths: permissions.workspace === null ? [] : [{ path: "", inside: true, exists: false, secret: false }],
  });
  const effects = effectsOf(facts);
  const unless = effects.includes("write")
    ? " An overwrite or a secret-looking path is held."
    : effects.includes("read")
      ? " A secret-looking path is held."
      : "";
  const ruling = verdict === "hold" || verdict === "refused" ? verdict : "run";
  const does = {
    run: `It runs.${unless}`,
    hold: `Each call is held for a person. ${reason}`,
    refused: `Each call is refused. ${reason}`,
  }[ruling];
  const permitted = missingPermission(facts, permissions) === null;
  return { name, effect: gravestEffect(facts), does, permitted, gated: true, outward, verdict: ruling, code, facts };
}

export function limitsOf({ settings }: Preparation, { agent, lineage }: Leaf): LeafLimits {
  const bounds = lineage.map(({ spec }) => spec.resource_bounds?.max_execution_seconds ?? Infinity);
  return cappedLimits(settings.policy, { ...agent, wall_clock_s: Math.min(...bounds) });
}

/** A leaf's agent as it would run here. */
export function checkAgent(preparation: Preparation, leaf: Leaf): AgentCheck {
  const { agent } = leaf;
  const sandbox = agent.agent_type === "code" ? preparation.sandbox : null;
  return {
    agent_type: agent.agent_type,
    limits: limitsOf(preparation, leaf),
    tools: agent.tools.map((spec) => checkTool(preparation, agent, spec)).map(({ facts: _internal, ...tool }) => tool),
    sandbox: sandbox && describeSandbox(sandbox, agent.code_timeout_s),
    allowed_imports: sandbox ? allowedImports(agent.syntax) : [],
    smolagents_installed: sandbox?.python !== null,
  };
}
