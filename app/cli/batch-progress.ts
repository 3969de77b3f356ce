import type { NewEvent } from "../../engine/ledger/events.ts";
import { advanceBatch, type BatchProgress, progressWords } from "../../engine/ledger/folds/batch.ts";
import { canRedraw, printAboveStatus, setStatus } from "./status-line.ts";
import { oneLine } from "./terminal.ts";

const BAR_CELLS = 24;
const REDRAW_MS = 100;
/** For a log file, or cron's mail. */
const PLAIN_LINE_MS = 30_000;
const MOST_NAMED = 100;

function bar({ total, done, failed, skipped }: BatchProgress): string {
  const filled = Math.floor(((done + failed) / Math.max(1, total - skipped)) * BAR_CELLS);
  return `[${"#".repeat(filled).padEnd(BAR_CELLS, "-")}]`;
}

/** Shows one batch on stderr, from its `batch_started` until `end`: how far it is, and each item that fails. */
export class BatchPrinter {
  readonly progress: BatchProgress;
  readonly #timer = setInterval(() => this.#show(), canRedraw() ? REDRAW_MS : PLAIN_LINE_MS).unref();
  #said = "";

  constructor(node_id: string, total: number) {
    this.progress = { node_id, total, done: 0, failed: 0, skipped: 0, waiting: 0 };
  }

  hear(event: NewEvent): void {
    const { progress } = this;
    advanceBatch(progress, event);
    if (event.kind !== "item_finished" || event.state !== "failed") return;
    if (progress.failed <= MOST_NAMED)
      printAboveStatus(`  ✕ ${oneLine(event.label)}: ${oneLine(event.message.slice(0, 300))}`);
    else if (progress.failed === MOST_NAMED + 1)
      printAboveStatus(`  ✕ More have failed. For all: holdpoint export ${event.run_id.slice(0, 8)} --csv`);
  }

  end(): void {
    clearInterval(this.#timer);
    setStatus("");
    printAboveStatus(`  ${progressWords(this.progress)}`);
  }

  #show(): void {
    const words = progressWords(this.progress);
    if (canRedraw()) setStatus(`  ${bar(this.progress)} ${words}`);
    else if (words !== this.#said) printAboveStatus(`  ${words}`);
    this.#said = words;
  }
}
