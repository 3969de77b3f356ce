import { Halt } from "../../core/halt.ts";
import type { BatchItem } from "../folds/batch.ts";
import { batchesOf } from "../folds/batch-view.ts";
import type { Ledger } from "../ledger.ts";

/** Small, as an answer may be long. */
const PAGE = 50;
const PART_CHARS = 65_536;
const COLUMNS = ["item", "state", "answer", "tokens", "cost_usd", "problem", "code", "node_id", "kept_from"];
/** Without it, Excel reads the file in the system's old code page. */
const BOM = "\uFEFF";

/**
 * Where a spreadsheet could see a formula begin. One that is set to split at semicolons or tabs misreads our quotes,
 * and starts a cell at each of those and at each line break.
 */
const FORMULA = /(^|[;\t\r\n])(?=(?:[^\S\t\r\n]|")*[=+\-@＝＋－＠])/g;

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
  const { stringify } = await import("csv-stringify/sync");
  const line = (cells: (string | number | null)[]): string =>
    stringify([cells.map((cell) => (typeof cell === "string" ? cell.replace(FORMULA, "$1'") : cell))], {
      escape_formulas: true,
      quoted_string: true,
      record_delimiter: "windows",
    });
  let part = BOM + line(COLUMNS);
  for (const node_id of batches) {
    for await (const item of itemsOf(ledger, runId, node_id)) {
      const { label, state, output, tokens, cost_usd, message, code, kept_from } = item;
      part += line([label, state, output, tokens, cost_usd, message, code, node_id, kept_from]);
      if (part.length < PART_CHARS) continue;
      yield part;
      part = "";
    }
  }
  yield part;
}
