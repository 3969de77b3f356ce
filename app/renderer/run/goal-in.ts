import { lineageOf } from "../../../engine/goal/subtree.ts";
import type { RunView } from "../../../engine/ledger/folds/run-view.ts";

export function goalIn(view: RunView, nodeId: string): string {
  return lineageOf(view.started.plan.spec, nodeId)?.at(-1)?.spec.goal ?? nodeId;
}
