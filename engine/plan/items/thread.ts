import { Thread } from "../../core/threads/thread.ts";
import type { PlanFiles } from "../files.ts";
import { batchesOf, type Leaf } from "../leaves.ts";
import type { ItemList, Listing, ListMode } from "./list.ts";

export function itemThread(mode: ListMode = "copies"): Thread<ItemList> {
  return new Thread({
    script: "plan/items/worker",
    argv: [mode],
    name: "The reader of items",
    code: "G6_E_AGENT_FAILED",
  });
}

/** By node, for each batch whose items can be read before the run. A task that comes first may yet write its CSV file. */
export async function countItems(leaves: readonly Leaf[], files: PlanFiles): Promise<Map<string, Listing>> {
  const counts = new Map<string, Listing>();
  const thread = itemThread();
  try {
    for (const batch of batchesOf(leaves)) {
      const found = files.itemSource(batch);
      const listing =
        found?.held === false &&
        (await thread
          .method("count")(found.source)
          .catch((error) => (batch.leaves[0] === leaves[0] ? Promise.reject(error) : null)));
      if (listing) counts.set(batch.whole.node_id, listing);
    }
    return counts;
  } finally {
    await thread.close();
  }
}
