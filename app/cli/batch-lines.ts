import { type BatchItem, ITEM_STATES } from "../../engine/ledger/folds/batch.ts";
import { batchWords, ITEM_LOOKS } from "../../engine/ledger/folds/batch-view.ts";
import type { RunView } from "../../engine/ledger/folds/run-view.ts";
import type { Ledger, RunSummary } from "../../engine/ledger/ledger.ts";
import { rowLine } from "./progress.ts";
import { oneLine } from "./terminal.ts";

const MOST_LINES = 50;
const NOTABLE = ITEM_STATES.filter((state) => state !== "done" && state !== "queued" && state !== "skipped");

function itemLine({ label, state, output, message }: BatchItem): string {
  const { tone, words } = ITEM_LOOKS[state];
  const said = oneLine((message || output).slice(0, 400));
  return `  ${rowLine({ tone, label: `${words}: ${label}`, detail: said, target: "", body: "" })}`;
}

/** A line for each item of a small batch. Of a large one, those that went wrong or are under way come first. */
export async function batchLines(ledger: Ledger, run: RunSummary, view: RunView, node_id: string): Promise<string[]> {
  const query = { run_id: run.run_id, node_id, limit: MOST_LINES, chars: 400 };
  const all = await ledger.batchItems(query);
  const notable = all.total > MOST_LINES ? (await ledger.batchItems({ ...query, states: NOTABLE })).items : [];
  const items = [
    ...notable,
    ...all.items.filter(({ state }) => notable.length === 0 || !NOTABLE.some((each) => each === state)),
  ].slice(0, MOST_LINES);
  const rest = all.total - items.length;
  return [
    ...items.map(itemLine),
    `    ${batchWords(view, node_id, run.batch)}. ${rest > 0 ? `For the other ${rest.toLocaleString("en-US")}, and` : "For"} whole answers: holdpoint export ${run.run_id.slice(0, 8)} --csv`,
  ];
}
