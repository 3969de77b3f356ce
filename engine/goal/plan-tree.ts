import { specDigest } from "./digest.ts";
import { type Card, type Envelope, envelope, type Ids } from "./envelope.ts";
import { buildPredicate } from "./predicates.ts";
import { asGoalSpec, type GoalSpec, type GoalSpecInput } from "./spec.ts";

export const DEFAULT_MAX_DEPTH = 15;
export const SOURCE = "goal_engine";

export interface PlanNode {
  node_id: string;
  parent_id: string | null;
  depth: number;
  goal: string;
  children: string[];
}

/** The top of a subtree that was left out. */
export interface DroppedNode extends Omit<PlanNode, "children"> {
  code: string;
  reason: string;
  subtree_size: number;
}

export interface PlanTree extends Envelope {
  nodes: PlanNode[];
  rejected: DroppedNode[];
  truncated: DroppedNode[];
  depth: number;
  max_depth: number;
  spec_digest: string;
}

export function countNodes(spec: GoalSpec): number {
  return spec.subtasks.reduce((sum, subtask) => sum + countNodes(subtask), 1);
}

function problemWith(spec: GoalSpec): { code: string; reason: string } | null {
  if (spec.goal.trim() === "") return { code: "G6_E_GOAL_EMPTY", reason: "its goal is blank" };
  for (const control of [...spec.guardrails, ...spec.checkpoints]) {
    const built = buildPredicate(control);
    if ("code" in built) return { code: built.code, reason: `${control.name}: ${built.reason}` };
  }
  return null;
}

function cardFor({ nodes, rejected, truncated }: Pick<PlanTree, "nodes" | "rejected" | "truncated">): Card {
  const listed = (dropped: DroppedNode[]): string =>
    dropped
      .slice(0, 10)
      .map((node) => node.node_id)
      .join(", ");
  if (rejected.length > 0) {
    const message = `Part of the plan was rejected: ${listed(rejected)}.`;
    return {
      code: "G6_E_GOAL_PLAN_REJECTED",
      message,
      suggested_action: "Mend the rejected nodes, or go on without them.",
    };
  }
  if (truncated.length > 0) {
    const message = `Part of the plan lies too deep: ${listed(truncated)}.`;
    return { code: "G6_E_GOAL_PLAN_TRUNCATED", message, suggested_action: "Flatten the plan, or allow more depth." };
  }
  if (nodes.length === 1) {
    const message = "The goal has no subtasks.";
    return { code: "G6_E_GOAL_NOT_DECOMPOSED", message, suggested_action: "Add subtasks if it takes several steps." };
  }
  const message = `The plan has the ${nodes.length} nodes that were declared. Nothing checks that they achieve the goal.`;
  return { code: "G6_E_GOAL_PLAN_DECLARED", message, suggested_action: "Read the plan before it runs." };
}

/** Lists every declared node as kept, rejected or truncated. */
export function buildPlanTree(given: GoalSpec | GoalSpecInput, options: Ids & { maxDepth?: number } = {}): PlanTree {
  const { maxDepth = DEFAULT_MAX_DEPTH } = options;
  const spec = asGoalSpec(given);
  const tree: Omit<PlanTree, keyof Envelope> = {
    nodes: [],
    rejected: [],
    truncated: [],
    depth: 0,
    max_depth: Number.isInteger(maxDepth) ? maxDepth : -1,
    spec_digest: spec ? specDigest(spec) : "",
  };
  const blocked = (code: string, message: string): PlanTree => {
    const card = { code, message, suggested_action: "Mend that, and plan again." };
    return { ...tree, ...envelope("blocked-escalated", card, [{ code, message, source: SOURCE }], options) };
  };
  if (!spec) return blocked("G6_E_GOAL_INPUT_INVALID", "The spec is not a valid GoalSpec.");
  if (tree.max_depth < 0) return blocked("G6_E_GOAL_INPUT_INVALID", "max_depth must be a whole number, 0 or more.");
  const rootProblem = problemWith(spec);
  if (rootProblem) return blocked(rootProblem.code, `The root cannot be planned: ${rootProblem.reason}.`);

  const visit = (node: GoalSpec, node_id: string, parent: PlanNode | null): void => {
    const place = {
      node_id,
      parent_id: parent?.node_id ?? null,
      depth: parent ? parent.depth + 1 : 0,
      goal: node.goal,
    };
    const tooDeep = place.depth > maxDepth;
    const problem = tooDeep
      ? { code: "G6_E_GOAL_PLAN_TRUNCATED", reason: `it lies deeper than ${maxDepth} levels` }
      : problemWith(node);
    if (problem) {
      tree[tooDeep ? "truncated" : "rejected"].push({ ...place, ...problem, subtree_size: countNodes(node) });
      return;
    }
    const kept = { ...place, children: [] };
    tree.nodes.push(kept);
    parent?.children.push(node_id);
    tree.depth = Math.max(tree.depth, place.depth);
    for (const [index, subtask] of node.subtasks.entries()) visit(subtask, `${node_id}.${index}`, kept);
  };
  visit(spec, "root", null);

  const card = cardFor(tree);
  const evidence = [
    { code: card.code, message: card.message, source: SOURCE, nodes: tree.nodes.length },
    ...[...tree.rejected, ...tree.truncated].map(({ code, reason, node_id, subtree_size }) => {
      return { code, message: reason, source: SOURCE, node_id, subtree_size };
    }),
  ];
  return { ...tree, ...envelope("qualified-draft", card, evidence, options) };
}
