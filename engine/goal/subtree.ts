/** Whether `nodeId` is `topId` or lies under it. */
export function isWithin(nodeId: string, topId: string): boolean {
  return nodeId === topId || nodeId.startsWith(`${topId}.`);
}

/** The ids from the root down to `nodeId`, itself included. */
export function pathTo(nodeId: string): string[] {
  return nodeId.split(".").map((_, index, parts) => parts.slice(0, index + 1).join("."));
}
