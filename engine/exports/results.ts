import { randomBytes } from "node:crypto";
import { BadInput, type Refusal, refusalOf } from "../core/halt.ts";
import { type Envelope, envelope } from "../goal/envelope.ts";
import type { NewEvent } from "../ledger/events.ts";
import type { BatchItem } from "../ledger/folds/batch.ts";
import { type CallCounts, countCalls, NO_CALLS } from "../ledger/folds/calls.ts";
import { tasksOf, titleOf } from "../plan/leaves.ts";
import type { Plan } from "../plan/load.ts";
import type { KillReceipt } from "../policy/approvals/requests.ts";
import { NO_USAGE, type Usage } from "../policy/budget/gauge.ts";
import { type AgentCheck, checkAgent, limitsOf } from "../run/dry-run/agent-check.ts";
import { dryHostOf } from "../run/dry-run/engine-host.ts";
import { preflight } from "../run/dry-run/preflight.ts";
import type { Preflight } from "../run/dry-run/types.ts";
import type { Engine, StartOptions } from "../run/engine.ts";
import { agentEnvelope, type LeafOutcome, leafOutcome, outcomeOf } from "./outcome.ts";

// What the command line, the MCP server and the library give back.

export interface RunResult extends Envelope {
  status: string;
  output: string;
  usage: Usage;
  calls: CallCounts;
  dry_run: boolean;
  scripted: boolean;
  nodes: LeafOutcome[];
  /** Every item of the run's batches, if it had any. */
  items?: BatchItem[];
  /** For a dry run. */
  preflight?: Preflight;
  receipt: KillReceipt | null;
}

export interface CheckResultOfPlan extends Envelope {
  nodes: (AgentCheck & { node_id: string; goal: string })[];
  preflight: Preflight;
}

const DRY_RUN: Refusal = {
  code: "G6_E_AGENT_DRY_RUN",
  message: "This was a dry run: no model was asked, and nothing ran.",
  suggested_action: "Run it live (--live on the command line).",
};

function unrun(status: string, why: Refusal, dry_run: boolean): RunResult {
  const wrapping = agentEnvelope({ ...why, status, run_id: randomBytes(16).toString("hex") });
  return {
    ...wrapping,
    status,
    output: "",
    usage: NO_USAGE,
    calls: NO_CALLS,
    dry_run,
    scripted: false,
    nodes: [],
    receipt: null,
  };
}

/** `listsServers`: whether it may start the MCP servers that the plan uses, to see what they offer. */
export async function checkPlan(
  engine: Engine,
  plan: Plan,
  options: StartOptions & { listsServers?: boolean } = {},
): Promise<CheckResultOfPlan> {
  const preparation = await engine.prepare(plan, options);
  const checked = {
    code: "G6_E_AGENT_SMOLAGENTS_CHECKED",
    message: "Nothing ran.",
    suggested_action: "Run the plan when this is what you want.",
  };
  const { unrunnable, leaves } = preparation;
  return {
    ...envelope(unrunnable ? "blocked-escalated" : "qualified-draft", unrunnable ?? checked, []),
    nodes: leaves.map((leaf) => ({ node_id: leaf.node_id, goal: leaf.goal, ...checkAgent(preparation, leaf) })),
    preflight: await preflight(preparation, await dryHostOf(engine, preparation, options)),
  };
}

export async function dryRun(engine: Engine, plan: Plan, options: StartOptions = {}): Promise<RunResult> {
  const preparation = await engine.prepare(plan, options);
  const obstacle = (await engine.stop.refusal()) ?? preparation.obstacles[0];
  if (obstacle instanceof BadInput) throw obstacle;
  const found = await preflight(preparation, await dryHostOf(engine, preparation, options));
  const willStop = found.findings.some(({ severity }) => severity === "stops");
  const advice = willStop ? "First mend what will stop it." : DRY_RUN.suggested_action;
  const [status, why] = obstacle
    ? ["blocked", refusalOf(obstacle)]
    : ["draft", { ...DRY_RUN, suggested_action: advice }];
  const result = unrun(status, why, true);
  const model = preparation.model?.info;
  const nodes = preparation.leaves.slice(0, obstacle ? 1 : undefined).map((leaf) => {
    const { node_id, agent } = leaf;
    const { agent_type, limits, tools, allowed_imports } = checkAgent(preparation, leaf);
    const planned = {
      agent_type,
      ...limits,
      model: model?.name ?? null,
      model_calls: 0,
      tools: tools.map(({ name, effect, outward }) => ({ name, effect, outward })),
      ...(agent_type === "code" && { code_timeout_s: agent.code_timeout_s, allowed_imports }),
    };
    const end = { ...why, node_id, run_id: result.run_id, status, output: "", checks: [], usage: NO_USAGE };
    return leafOutcome(end, limits, {
      decisions: [],
      events: [],
      detail: { agent_type, steps: [], code_runs: 0, dry_run: true, plan: planned },
    });
  });
  return { ...result, scripted: model?.scripted ?? false, nodes, preflight: found };
}

async function itemsOf({ ledger }: Engine, run_id: string, nodes: string[]): Promise<BatchItem[]> {
  const pages = await Promise.all(nodes.map((node_id) => ledger.batchItems({ run_id, node_id, limit: -1 })));
  return pages.flatMap(({ items }) => items);
}

/** Runs a plan to its end. Only a fault in a file is thrown; a run that may not start comes back blocked. */
export async function liveRun(engine: Engine, plan: Plan, options: StartOptions = {}): Promise<RunResult> {
  const nodes: LeafOutcome[] = [];
  const batches: string[] = [];
  let calls = NO_CALLS;
  let keptScripted = false;
  let recorded = false;
  let ofLeaf: NewEvent[] = [];
  try {
    const preparation = await engine.prepare(plan, options);
    const leaves = new Map(tasksOf(preparation.leaves).map((leaf) => [leaf.node_id, leaf]));
    const collect = (event: NewEvent): void => {
      recorded = true;
      calls = countCalls(calls, event);
      keptScripted ||= event.kind === "node_finished" && event.scripted === true;
      if (event.kind === "batch_started") batches.push(event.node_id ?? "root");
      const leaf =
        event.batch_item === undefined && event.kind !== "items_listed" ? leaves.get(event.node_id ?? "") : undefined;
      if (leaf && event.kind !== "controls_read") ofLeaf.push(event);
      if (leaf && event.kind === "node_finished") {
        nodes.push(outcomeOf(ofLeaf, event, limitsOf(preparation, leaf)));
        ofLeaf = [];
      }
      options.onEvent?.(event);
    };
    const finished = await (await engine.start(preparation, { ...options, onEvent: collect })).finished;
    const { status, output, usage, receipt } = finished;
    return {
      ...agentEnvelope(finished),
      status,
      output,
      usage,
      calls,
      dry_run: false,
      scripted: keptScripted || preparation.model?.info.scripted === true,
      nodes,
      ...(batches.length > 0 && { items: await itemsOf(engine, finished.run_id, batches) }),
      receipt,
    };
  } catch (error) {
    if (!recorded) engine.webhooks.refused(titleOf(plan.spec), error);
    if (error instanceof BadInput) throw error;
    return unrun("blocked", refusalOf(error), false);
  }
}
