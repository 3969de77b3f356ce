import { reachOf, toolsOf } from "../../agent/spec.ts";
import { type ControlResult, evaluateMeasured } from "../../goal/index.ts";
import { isWithin, lineageOf } from "../../goal/subtree.ts";
import { limitWords } from "../../ledger/folds/consent.ts";
import { batchesOf, type Leaf, titleOf } from "../../plan/leaves.ts";
import { PERIODS, planCeilings, sharedCeilings } from "../../policy/budget/ceilings.ts";
import { NO_USAGE } from "../../policy/budget/gauge.ts";
import { isOwnMetric, Meter } from "../../policy/budget/meter.ts";
import { actionsOf } from "../../policy/gate/effects.ts";
import { consentCard } from "../consent.ts";
import { redoneWords } from "../continuing/forecast.ts";
import type { Preparation } from "../preparation.ts";
import { checkProgram, checkTool } from "./agent-check.ts";
import { batchFindings } from "./batches.ts";
import { type Trial, tryFirstCall } from "./first-call.ts";
import type { DryHost } from "./host.ts";
import { needsFindings } from "./needs.ts";
import { likelyApprovals } from "./rerun.ts";
import { serverFindings, serversOf } from "./servers.ts";
import { type Finding, NOT_CHECKED, type PlanPreview, type Preflight } from "./types.ts";
import { workLeft } from "./work-left.ts";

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
    // Earlier tasks and earlier runs add to the figures that it reads, so only the trial can be sure.
    const hasHistory =
      preparation.continuation.earlier !== null ||
      preparation.leaves.find(({ node_id }) => isWithin(node_id, result.declared_by)) !== leaf;
    const isSure = !tool && (result.predicate === "csf_hazard" || !hasHistory);
    const when = tool ? `will end the run if ${tool} is called` : isSure ? "must fail" : "fails while nothing is used";
    return [
      found(
        isSure ? "stops" : "warns",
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
  const program = checkProgram(agent);
  if (program)
    findings.push(
      found("notes", "G6_E_AGENT_PROGRAM", program.does, program.confined ? "" : "Give it a workspace to confine it."),
    );
  else if (agent.agent_type === "toolcalling" && agent.tools.length === 0) {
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

/** Leaves under the same controls and agent have the same findings, and a plan may have thousands. */
function ofLeaves(preparation: Preparation, leaves: readonly Leaf[]): { findings: Finding[]; held_tools: string[] } {
  const byMessage = new Map<string, Finding & { leaves: number }>();
  const known = new Map<string, Found[]>();
  const heldTools = new Set<string>();
  for (const leaf of leaves) {
    const controlled = leaf.lineage.findLast(
      ({ spec, max_cost_usd }) => spec.guardrails.length > 0 || max_cost_usd !== null,
    );
    const key = `${controlled?.node_id} ${leaf.agent_declared_by}`;
    if (!known.has(key)) {
      known.set(key, leafFindings(preparation, leaf));
      if (leaf.agent.program) heldTools.add(`${leaf.agent.program}'s tools`);
      for (const spec of toolsOf(leaf.agent))
        if (checkTool(preparation, leaf, spec).verdict === "hold") heldTools.add(spec.name);
    }
    for (const finding of known.get(key) ?? []) {
      const entry = byMessage.get(finding.message) ?? { ...finding, node_id: leaf.node_id, leaves: 0 };
      byMessage.set(finding.message, { ...entry, leaves: entry.leaves + 1 });
    }
  }
  const findings = [...byMessage.values()].map(({ leaves: count, ...finding }) =>
    count > 1 ? { ...finding, message: `${finding.message} The same goes for ${count - 1} more.` } : finding,
  );
  return { findings, held_tools: [...heldTools] };
}

/** A server that is not on this machine usually wants a key, and only a call would tell. */
function keyFindings({ model, obstacles }: Preparation): Finding[] {
  const endpoint = model?.keyless && model.origin && "endpoint" in model.origin ? model.origin.endpoint : null;
  if (!endpoint || endpoint.local || obstacles.length > 0) return [];
  const { hostname } = new URL(endpoint.base_url);
  if (/^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname)) return [];
  const message = `The model has no key, and ${hostname} has not been asked whether it wants one.`;
  return [
    { ...found("warns", NOT_CHECKED, message, "Enter its key, or test the connection in Settings."), node_id: null },
  ];
}

export async function preflight(preparation: Preparation, host: DryHost): Promise<Preflight> {
  const { leaves, obstacles, gaps, files, frozen, settings } = preparation;
  const question = files && consentCard(frozen, leaves, files, settings)?.question;
  const asked_limits = question?.kind === "consent" ? question.limits.map(limitWords) : [];
  const refusals = [...(host.refusal ? [host.refusal] : []), ...obstacles];
  const left = await workLeft(preparation, host);
  const { findings: foreseen, held_tools } = ofLeaves(preparation, left.leaves);
  const trial: Trial = refusals[0]
    ? { first_call: { outcome: "stopped", node_id: null, code: refusals[0].code }, findings: [], unpriced_models: [] }
    : await tryFirstCall(preparation, host);
  const ofServers = refusals.length > 0 ? [] : await serverFindings(preparation, host, left.leaves);
  // What was foreseen has the better advice, where the trial only ran into the same thing.
  const isNews = ({ severity, code, node_id }: Finding): boolean =>
    severity !== "stops" ||
    trial.unpriced_models.length > 0 ||
    ![...foreseen, ...ofServers].some(
      (each) => each.severity === "stops" && each.code === code && each.node_id === node_id,
    );
  const findings: Finding[] = [
    ...refusals.map(({ code, message, suggested_action }) => ({
      ...found("stops", code, message, suggested_action),
      node_id: null,
    })),
    ...trial.findings.filter(isNews),
    ...ofServers,
    ...keyFindings(preparation),
    ...redoneWords(files && preparation.continuation.forecast(leaves, files)).map((message) => ({
      ...found("warns", "G6_E_AGENT_TASK_REDONE", message),
      node_id: null,
    })),
    ...batchesOf(leaves).flatMap((batch) => batchFindings(preparation, batch, left.items.get(batch))),
    ...needsFindings(preparation),
    ...(gaps && leaves.length > 0 ? [{ ...gaps, severity: "warns" as const, node_id: null }] : []),
    ...foreseen,
  ];
  findings.sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
  const atGaps = refusals.length === 0 && !host.acceptsGaps && gaps;
  const first_call = atGaps ? ({ outcome: "stopped", node_id: null, code: atGaps.code } as const) : trial.first_call;
  const price = preparation.model?.info.price;
  return {
    all_clear:
      ["reached", "none"].includes(first_call.outcome) && findings.every(({ severity }) => severity === "notes"),
    first_call,
    findings: findings.slice(0, 200),
    approvals: (question ? 1 : 0) + left.approvals,
    likely_approvals: await likelyApprovals(preparation, host, left.afresh, held_tools),
    ...(asked_limits.length > 0 && { asked_limits }),
    held_tools,
    leaves: leaves.length,
    leaves_to_do: left.leaves.length,
    servers: [...serversOf(preparation, left.leaves).keys()],
    unpriced_models: trial.unpriced_models,
    ...(price?.list && { list_price: price }),
  };
}

export async function previewOf(preparation: Preparation, host: DryHost): Promise<PlanPreview> {
  const { frozen, model, obstacles, continuation, leaves, files } = preparation;
  return {
    title: titleOf(frozen.spec),
    plan: frozen,
    model: model?.info ?? null,
    can_start: obstacles.length === 0,
    forecast: files && continuation.forecast(leaves, files),
    preflight: await preflight(preparation, host),
  };
}
