import { AgentSpec } from "../agent/spec.ts";
import type { Refusal } from "../core/halt.ts";
import type { Check } from "../goal/checks.ts";
import { buildPlanTree, type DroppedNode, type GoalSpec, type PlanNode, specDigest } from "../goal/index.ts";
import type { Ancestor } from "../policy/budget/ceilings.ts";
import { TrustedPolicy } from "../policy/budget/trusted-policy.ts";
import type { ForEach } from "./items/for-each.ts";
import type { Plan, WrittenLimits } from "./load.ts";
import type { NodeExtras } from "./node-extras.ts";

const PLAIN_AGENT = AgentSpec.parse({});

export interface FrozenPlan {
  path: string | null;
  /** The file as it was. */
  text: string;
  spec: GoalSpec;
  spec_digest: string;
  extras: Record<string, NodeExtras>;
  nodes: PlanNode[];
  dropped: DroppedNode[];
}

/** A node that does work, with all that it inherits. */
export interface Leaf {
  node_id: string;
  goal: string;
  /** From the root down to the leaf itself. */
  lineage: Ancestor[];
  agent: AgentSpec;
  agent_declared_by: string;
  /** Paths as declared, by variable name. */
  inputs: Record<string, string>;
  /** Its own, and those of each parent whose last leaf it is. */
  checks: Check[];
  /** The topmost node that asks for a review and ends with this leaf. */
  reviewed_as?: string;
  batch?: Batch;
}

/** A node with `for_each`. */
export interface Batch {
  for_each: ForEach;
  parallel: number;
  on_failure: "stop" | "continue";
  /** What each item goes through. */
  leaves: Leaf[];
  /** The batch as one task, whose answer is all of its items'. Its checks and review are those of the nodes above it. */
  whole: Leaf;
}

export interface Layout {
  frozen: FrozenPlan;
  leaves: Leaf[];
  /** Why nothing in the plan can run. */
  unrunnable: Refusal | null;
  /** What the person must accept before a live run. */
  gaps: Refusal | null;
}

/** An AgentSpec's defaults suit our own small loops. A program that is given no limits gets the policy's usual ones. */
function agentAt(agent: AgentSpec, written: WrittenLimits | undefined): AgentSpec {
  if (!agent.program) return agent;
  const { max_steps, max_tool_calls } = TrustedPolicy.parse({});
  return { ...agent, max_steps, max_tool_calls, ...written };
}

function leavesOf({ spec, extras, nodes }: FrozenPlan, limits: Plan["written_limits"]): Leaf[] {
  const kept = new Set(nodes.map((node) => node.node_id));
  const leaves: Leaf[] = [];
  const visit = (node_id: string, node: GoalSpec, above: Omit<Leaf, "node_id" | "goal" | "checks">): void => {
    if (!kept.has(node_id)) return;
    const own = extras[node_id] ?? {};
    const inherited = {
      lineage: [...above.lineage, { node_id, spec: node, max_cost_usd: own.budget?.max_cost_usd ?? null }],
      agent: own.agent ? agentAt(own.agent, limits?.[node_id]) : above.agent,
      agent_declared_by: own.agent ? node_id : above.agent_declared_by,
      inputs: own.inputs ? { ...above.inputs, ...own.inputs } : above.inputs,
    };
    const before = leaves.length;
    // A parent whose subtasks were all dropped stays a parent: doing their work itself would escape their controls.
    if (node.subtasks.length === 0) leaves.push({ node_id, goal: node.goal, checks: [], ...inherited });
    for (const [index, subtask] of node.subtasks.entries()) visit(`${node_id}.${index}`, subtask, inherited);
    const last = leaves.length > before ? leaves.at(-1) : undefined;
    if (!last) return;
    const judged = last.batch?.whole ?? last;
    judged.checks.push(...(own.checks ?? []));
    if (own.review) judged.reviewed_as = node_id;
    const { for_each, parallel = 1, on_failure = "stop" } = own;
    if (!for_each) return;
    const whole = { node_id, goal: node.goal, checks: [], ...inherited, agent: last.agent };
    const batch = { for_each, parallel, on_failure, leaves: leaves.slice(before), whole };
    for (const leaf of batch.leaves) leaf.batch = batch;
  };
  visit("root", spec, { lineage: [], agent: PLAIN_AGENT, agent_declared_by: "root", inputs: {} });
  return leaves;
}

export function layOut({ path, text, spec, extras, written_limits }: Plan): Layout {
  const tree = buildPlanTree(spec);
  const dropped = [...tree.rejected, ...tree.truncated];
  const frozen = { path, text, spec, spec_digest: specDigest(spec), extras, nodes: [...tree.nodes], dropped };
  const leaves = leavesOf(frozen, written_limits);
  const { code, message, suggested_action } = tree.warning_card;
  const listed = dropped.slice(0, 5).map((node) => `${node.node_id}: ${node.reason}`);
  const gaps = {
    code,
    message: [
      `${dropped.length === 1 ? "One part" : `${dropped.length} parts`} of the plan cannot run.`,
      ...listed,
    ].join("\n"),
    suggested_action: "Mend the plan, or accept the gaps (--accept-gaps on the command line) to run the rest.",
  };
  return {
    frozen,
    leaves,
    unrunnable: leaves.length > 0 ? null : { code, message: [message, ...listed].join("\n"), suggested_action },
    gaps: dropped.length > 0 ? gaps : null,
  };
}

/** What the runs of one plan share: its file, or its digest where it has none. */
export const planKeyOf = ({ path, spec_digest }: FrozenPlan): string => path ?? spec_digest;

export function titleOf({ goal }: Pick<GoalSpec, "goal">): string {
  return goal.trim().split("\n", 1)[0]?.slice(0, 200).toWellFormed() ?? "";
}

/** Whether an agent runs programs of its own choosing, which the operating system must confine. */
export function isConfined({ tools, syntax, program, permissions }: AgentSpec): boolean {
  if (program) return permissions.workspace !== null;
  return syntax === "full" || tools.some(({ name }) => name === "shell");
}

export const batchesOf = (leaves: readonly Leaf[]): Batch[] => [...new Set(leaves.flatMap(({ batch }) => batch ?? []))];

/** What a run does one after another: each leaf outside a batch, and each batch as a whole. */
export const tasksOf = (leaves: readonly Leaf[]): Leaf[] => [
  ...new Set(leaves.map((leaf) => leaf.batch?.whole ?? leaf)),
];
