import { Halt } from "../../core/halt.ts";
import type { BatchItem } from "../folds/batch.ts";
import { batchesOf } from "../folds/batch-view.ts";
import type { Ledger } from "../ledger.ts";
import { type Cell, csv } from "./csv.ts";

/** Small, as an answer may be long. */
const PAGE = 50;
const COLUMNS = ["item", "state", "answer", "tokens", "cost_usd", "problem", "code", "node_id", "kept_from"];

async function* itemsOf(ledger: Ledger, run_id: string, node_id: string): AsyncGenerator<BatchItem> {
  for (let after: number | undefined = -1; after !== undefined; ) {
    const items: BatchItem[] = (await ledger.batchItems({ run_id, node_id, after, limit: PAGE })).items;
    yield* items;
    after = items.at(-1)?.batch_item;
  }
}

/** A row for each item of the run's batches. An apostrophe goes before whatever could be taken for a formula. */
export async function* batchCsv(ledger: Ledger, runId: string): AsyncGenerator<string> {
  const batches = batchesOf((await ledger.view(runId)) ?? { nodes: {} });
  if (batches.length === 0)
    throw new Halt("G6_E_INPUT_VALIDATION", "That run has no batch, so it has no table.", "Export it in another form.");
  async function* rows(): AsyncGenerator<Cell[]> {
    for (const node_id of batches)
      for await (const { label, state, output, tokens, cost_usd, message, code, kept_from } of itemsOf(
        ledger,
        runId,
        node_id,
      ))
        yield [label, state, output, tokens, cost_usd, message, code, node_id, kept_from];
  }
  yield* csv(COLUMNS, rows());
}
