import type { GoalSpec } from "./spec.ts";

/** Whether `nodeId` is `topId` or lies under it. */
export function isWithin(nodeId: string, topId: string): boolean {
  return nodeId === topId || nodeId.startsWith(`${topId}.`);
}

/** The ids from the root down to `nodeId`, itself included. */
export function pathTo(nodeId: string): string[] {
  return nodeId.split(".").map((_, index, parts) => parts.slice(0, index + 1).join("."));
}

/** The declared nodes from the root down to `nodeId`, or null when there is no such node. */
export function lineageOf<Node extends { subtasks: readonly Node[] }>(
  root: Node,
  nodeId: string,
): { node_id: string; spec: Node }[] | null {
  if (!/^root(\.(0|[1-9]\d*))*$/.test(nodeId)) return null;
  let parent = { node_id: "root", spec: root };
  const lineage = [parent];
  for (const index of nodeId.split(".").slice(1)) {
    const spec = parent.spec.subtasks[Number(index)];
    if (!spec) return null;
    parent = { node_id: `${parent.node_id}.${index}`, spec };
    lineage.push(parent);
  }
  return lineage;
}

/** The node's goal, or its id where there is no such node. */
export function goalAt(root: GoalSpec | undefined, nodeId: string): string {
  return (root && lineageOf(root, nodeId)?.at(-1)?.spec.goal) ?? nodeId;
}
