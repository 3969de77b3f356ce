import { Halt } from "../core/halt.ts";
import type { Person } from "../policy/approvals/requests.ts";
import type { NodeView } from "./folds/run-view.ts";
import type { Ledger } from "./ledger.ts";

// What a person may add to a run's record, also once it has ended.

export async function reviewDraft(
  ledger: Ledger,
  { run_id, node_id, accepted, reason }: { run_id: string; node_id: string; accepted: boolean; reason: string },
  person: Person,
): Promise<void> {
  const node = async (): Promise<NodeView | undefined> => (await ledger.view(run_id))?.nodes[node_id];
  if ((await node())?.finished?.status !== "draft")
    throw new Halt("G6_E_INPUT_VALIDATION", `${node_id} has no draft in that run.`);
  try {
    await ledger.append([
      { kind: "draft_reviewed", accepted, reason, ...person, run_id, node_id, item: null, at: Date.now() },
    ]);
  } catch (error) {
    // The ledger takes one review of a draft. The same one again, as from a double click, is no fault.
    if ((await node())?.review?.accepted !== accepted) throw error;
  }
}

export async function settleCall(
  ledger: Ledger,
  { run_id, item, happened }: { run_id: string; item: number; happened: boolean },
  person: Person,
): Promise<void> {
  const [row] = (await ledger.startedCalls(run_id)).filter((call) => call.item === item && call.happened === null);
  if (!row?.ended) throw new Halt("G6_E_INPUT_VALIDATION", "That run has no such call of unknown outcome.");
  await ledger.append([
    { kind: "call_settled", happened, ...person, run_id, node_id: row.node_id, item, at: Date.now() },
  ]);
}
