import type { LogEntry, LogFilter } from "../folds/log.ts";
import type { Ledger } from "../ledger.ts";

const PAGE = 200;

/** Each event with its hashes. Without those two keys, a line is exactly the text that was hashed. */
export async function* jsonLines(ledger: Ledger, runId: string): AsyncGenerator<string> {
  for (let after = 0; ; ) {
    const page = await ledger.eventLines(runId, after, PAGE);
    const last = page.at(-1);
    if (!last) return;
    yield page.map(({ line }) => `${line}\n`).join("");
    after = last.seq;
  }
}

export async function* logOf(ledger: Ledger, runId: string, filter?: LogFilter): AsyncGenerator<LogEntry> {
  const seqs = await ledger.logIndex(runId, filter);
  for (let start = 0; start < seqs.length; start += PAGE)
    yield* await ledger.logEntries(runId, seqs.slice(start, start + PAGE));
}
