import { reachOf, toolsOf } from "../../agent/spec.ts";
import { type ControlResult, evaluateMeasured } from "../../goal/index.ts";
import { lineageOf } from "../../goal/subtree.ts";
import { limitWords } from "../../ledger/folds/consent.ts";
import { batchesOf, type Leaf, titleOf } from "../../plan/leaves.ts";
import { PERIODS, planCeilings, sharedCeilings } from "../../policy/budget/ceilings.ts";
import { NO_USAGE } from "../../policy/budget/gauge.ts";
import { isOwnMetric, Meter } from "../../policy/budget/meter.ts";
import { actionsOf } from "../../policy/gate/effects.ts";
import { consentCard } from "../consent.ts";
import { redoneWords } from "../forecast.ts";
import type { Preparation } from "../preparation.ts";
import { checkTool } from "./agent-check.ts";
import { batchFindings } from "./batches.ts";
import { needsFindings } from "./needs.ts";
import type { Finding, PlanPreview, Preflight } from "./types.ts";

const SEVERITIES: Finding["severity"][] = ["stops", "warns", "notes"];
const NOTHING_SPENT = {
  execution_seconds: 0,
  disk_bytes: 0,
  ...Object.fromEntries(PERIODS.map((period) => [`tokens_per_${period}`, 0])),
};

type Found = Omit<Finding, "node_id">;

const found = (severity: Finding["severity"], code: string, message: string, suggested_action = ""): Found => ({
  severity,
  code,
  message,
  suggested_action,
});

function metricFinding({ frozen, leaves }: Preparation, leaf: Leaf, { name, declared_by }: ControlResult): Found[] {
  const metric = lineageOf(frozen.spec, declared_by)
    ?.at(-1)
    ?.spec.guardrails.find((each) => each.name === name)?.params.metric;
  if (typeof metric !== "string" || isOwnMetric(metric)) return [];
  const before = leaves.slice(0, leaves.indexOf(leaf));
  if (before.some(({ lineage, checks }) => JSON.stringify([lineage.at(-1)?.spec, checks]).includes(metric))) return [];
  const why = before.length === 0 ? "no task comes before it to report that" : "no earlier task mentions it";
  const advice = `Have an earlier task answer in JSON with the number "${metric}", and put the guardrail on a later one.`;
  return [
    found(
      before.length === 0 ? "stops" : "warns",
      "G6_E_GOAL_GUARDRAIL_UNKNOWN",
      `The guardrail ${name} reads the metric ${metric}, and ${why}.`,
      advice,
    ),
  ];
}

/** Reads the guardrails as they would be with nothing spent. `tool` names a tool whose calls are this action. */
function guardrailFindings(preparation: Preparation, leaf: Leaf, action: string, tool?: string): Found[] {
  const observation = { action, usage: NOTHING_SPENT, metrics: new Meter().metrics(NO_USAGE) };
  const { results } = evaluateMeasured(preparation.frozen.spec, leaf.node_id, () => observation);
  return results.flatMap((result) => {
    if (result.kind !== "guardrail" || result.verdict === "pass") return [];
    if (result.verdict === "unknown") return action === "llm_call" ? metricFinding(preparation, leaf, result) : [];
    if (result.predicate !== "csf_hazard" && action !== "llm_call") return [];
    const when = tool ? `will end the run if ${tool} is called` : "must fail";
    return [
      found(
        tool ? "warns" : "stops",
        result.code,
        `The guardrail ${result.name} ${when}: ${result.reason}.`,
        "Change the guardrail, or the agent under it.",
      ),
    ];
  });
}

function fullPythonFindings({ fullPython }: Preparation, { agent }: Leaf): Found[] {
  const { permissions, max_steps, max_tool_calls } = agent;
  return [
    fullPython?.environment === null &&
      found(
        "warns",
        "G6_E_PYTHON_ENV",
        "The Python environment is not ready, so packages such as pandas may be missing.",
        "Make one in Settings, under Python environment.",
      ),
    permissions.workspace !== null &&
      !reachOf(permissions).readable &&
      found(
        "warns",
        "G6_E_AGENT_PERMISSION",
        "This agent's Python cannot see its workspace.",
        "Give it read_files or write_files.",
      ),
    max_tool_calls < max_steps &&
      found(
        "warns",
        "G6_E_AGENT_TOOL_LIMIT",
        `Each step of full Python is a tool call, so only ${max_tool_calls} can run.`,
        "Raise max_tool_calls.",
      ),
  ].filter((finding) => finding !== false);
}

function leafFindings(preparation: Preparation, leaf: Leaf): Found[] {
  const { agent, lineage } = leaf;
  const { model, settings } = preparation;
  const findings = ["llm_call", ...(agent.agent_type === "code" ? ["code_execute"] : [])].flatMap((action) =>
    guardrailFindings(preparation, leaf, action),
  );
  for (const { name, facts, verdict, code, does } of toolsOf(agent).map((spec) => checkTool(preparation, leaf, spec))) {
    if (!facts) continue;
    if (verdict === "refused")
      findings.push(found("warns", code, `${name}: ${does}`, "Give the permission, or remove the tool."));
    else findings.push(...actionsOf(facts).flatMap((action) => guardrailFindings(preparation, leaf, action, name)));
  }
  if (agent.syntax === "full") findings.push(...fullPythonFindings(preparation, leaf));
  const money = [...planCeilings(lineage), ...sharedCeilings(settings.policy)].find(({ unit }) => unit === "usd");
  if (money && model?.info.price === null) {
    const message = `${model.info.name} has no price, so ${money.name} cannot be kept.`;
    findings.push(
      found("stops", "G6_E_PRICE_UNKNOWN", message, "Enter its price in Settings, or mark it as local and free."),
    );
  }
  if (agent.agent_type === "toolcalling" && agent.tools.length === 0 && !agent.program) {
    findings.push(
      found(
        "notes",
        "G6_E_AGENT_NO_TOOLS",
        "This task's agent has no tools, so it can only write text.",
        "If it must act or compute, give it an agent.",
      ),
    );
  }
  return findings;
}

export function preflight(preparation: Preparation): Preflight {
  const { leaves, obstacles, gaps, files, frozen, settings } = preparation;
  const byMessage = new Map<string, Finding & { leaves: number }>();
  // Leaves under the same controls and agent have the same findings, and a plan may have thousands.
  const known = new Map<string, Found[]>();
  const heldTools = new Set<string>();
  const question = files && consentCard(frozen, leaves, files, settings)?.question;
  const asked_limits = question?.kind === "consent" ? question.limits.map(limitWords) : [];
  let approvals = question ? 1 : 0;
  for (const leaf of leaves) {
    const controlled = leaf.lineage.findLast(
      ({ spec, max_cost_usd }) => spec.guardrails.length > 0 || max_cost_usd !== null,
    );
    const key = `${controlled?.node_id} ${leaf.agent_declared_by}`;
    if (!known.has(key)) {
      known.set(key, leafFindings(preparation, leaf));
      for (const spec of toolsOf(leaf.agent))
        if (checkTool(preparation, leaf, spec).verdict === "hold") heldTools.add(spec.name);
    }
    for (const finding of known.get(key) ?? []) {
      const entry = byMessage.get(finding.message) ?? { ...finding, node_id: leaf.node_id, leaves: 0 };
      byMessage.set(finding.message, { ...entry, leaves: entry.leaves + 1 });
    }
    const times = (leaf.batch && preparation.counts.get(leaf.batch.whole.node_id)?.count) ?? 1;
    if (leaf.reviewed_as) approvals += times;
    for (const { spec } of leaf.lineage) approvals += times * spec.breakpoints.filter(({ active }) => active).length;
  }
  const findings: Finding[] = [
    ...obstacles.map(({ code, message, suggested_action }) => ({
      ...found("stops", code, message, suggested_action),
      node_id: null,
    })),
    ...redoneWords(files && preparation.continuation.forecast(leaves, files)).map((message) => ({
      ...found("warns", "G6_E_AGENT_TASK_REDONE", message),
      node_id: null,
    })),
    ...batchesOf(leaves).flatMap((batch) => batchFindings(preparation, batch)),
    ...needsFindings(preparation),
    ...(gaps && leaves.length > 0 ? [{ ...gaps, severity: "warns" as const, node_id: null }] : []),
    ...[...byMessage.values()].map(({ leaves: count, ...finding }) =>
      count > 1 ? { ...finding, message: `${finding.message} The same goes for ${count - 1} more.` } : finding,
    ),
  ];
  findings.sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
  const price = preparation.model?.info.price;
  return {
    findings: findings.slice(0, 200),
    approvals,
    ...(asked_limits.length > 0 && { asked_limits }),
    held_tools: [...heldTools],
    leaves: leaves.length,
    ...(price?.list && { list_price: price }),
  };
}

export function previewOf(preparation: Preparation): PlanPreview {
  const { frozen, model, obstacles, continuation, leaves, files } = preparation;
  return {
    title: titleOf(frozen.spec),
    plan: frozen,
    model: model?.info ?? null,
    can_start: obstacles.length === 0,
    forecast: files && continuation.forecast(leaves, files),
    preflight: preflight(preparation),
  };
}
