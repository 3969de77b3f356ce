import { copyFileSync, existsSync, statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Ledger } from "../engine/ledger/ledger.ts";
import { openLedger } from "../engine/ledger/open.ts";
import { ledgerPath } from "../engine/ledger/path.ts";
import type { SearchPlace } from "../engine/ledger/search/search.ts";
import { tempDir } from "../testing/temp-dir.ts";
import { atMost, type Figure, median, percentile, samples, short, timed } from "./figure.ts";
import { SyntheticRun } from "./synthetic-run.ts";
import { word, writeYearOfWork } from "./year-of-work.ts";

const SEARCHES = [
  ...["not in any run", word(1), word(40_000), "INV-4217", "請求", "zurich", "py", "zq"],
  // Two words that are each in 166,000 events, and never in the same one.
  "thinking zurich",
  // In no event, although thousands have all its parts.
  "barebarebareba",
];

/** A data folder with the ledger not yet indexed. HOLDPOINT_BENCH_LEDGER names a file in which to keep it for next time. */
async function unindexed(): Promise<string> {
  const [home, kept] = [tempDir(), process.env.HOLDPOINT_BENCH_LEDGER];
  if (kept && existsSync(kept)) copyFileSync(kept, ledgerPath(home));
  else {
    const ledger = await openLedger(home);
    await writeYearOfWork(ledger);
    await ledger.close();
    if (kept) copyFileSync(ledgerPath(home), kept);
  }
  return home;
}

async function commitTimes(ledger: Ledger, id: string): Promise<string> {
  const run = new SyntheticRun(ledger, id);
  await run.start(id);
  const times: number[] = [];
  while (times.length < 500) times.push(await sleep(10).then(() => timed(() => run.addTurns(1))));
  await run.finish();
  return `${short(median(times))} ms, p99 ${short(percentile(times, 0.99))} ms, at most ${short(Math.max(...times))} ms`;
}

/** A page can end early and empty, and a search is not over until it has a hit or has read everything. */
async function searchThrough(ledger: Ledger, text: string, from?: SearchPlace): Promise<void> {
  const { hits, next, indexed } = await ledger.search(text, from);
  if (indexed < 1) throw new Error("The index is not complete.");
  if (hits.length === 0 && next) await searchThrough(ledger, text, next);
}

async function slowest(name: string, limit: number, works: Record<string, () => Promise<unknown>>): Promise<Figure> {
  const times: [string, number][] = [];
  for (const [what, work] of Object.entries(works)) times.push([what, median(await samples(5, work))]);
  const each = times.map(([what, ms]) => `${what} ${short(ms)}`).join(", ");
  return atMost(name, Math.max(...times.map(([, ms]) => ms)), limit, "ms", each);
}

export async function run(): Promise<Figure[]> {
  const home = await unindexed();
  const megabytes = (): string => `${short(statSync(ledgerPath(home)).size / 1e6)} MB`;
  const before = megabytes();
  const ledger = await openLedger(home);
  const events = (await ledger.runs({ limit: -1 })).reduce((sum, run) => sum + run.events, 0);
  const firstReport = await timed(() => ledger.spendTotals({}));
  const alone = await commitTimes(ledger, "alone");
  const indexing = timed(() => ledger.index());
  const beside = await commitTimes(ledger, "beside");
  const figures: Figure[] = [
    {
      name: `the first report of ${events.toLocaleString("en-US")} events`,
      measured: `${short(firstReport / 1000)} s`,
    },
    { name: "indexing their text", measured: `${short((await indexing) / 1000)} s, from ${before} to ${megabytes()}` },
    { name: "a commit alone; while that goes on", measured: `${alone}; ${beside}` },
    await slowest(
      "the slowest search",
      200,
      Object.fromEntries(SEARCHES.map((text) => [`"${text}"`, () => searchThrough(ledger, text)])),
    ),
    await slowest("the slowest part of a report", 500, {
      "a year's spend": () => ledger.spendTotals({}),
      "a page": () => ledger.decisionRows({ routine: false }, 50),
      "its count": () => ledger.countDecisions({ routine: false }),
      "a filter that finds nothing": () => ledger.decisionRows({ text: "not in any run" }, 50),
      suggestions: () => ledger.suggestRules({ rules: [], outside: [] }),
    }),
  ];
  const deleting = await timed(() => ledger.deleteRuns({ run_ids: ["run500"] }, { by: "benchmark", via: "terminal" }));
  const clearing = await timed(() => ledger.index());
  await ledger.close();
  const measured = `${short(deleting)} ms; ${short(clearing / 1000)} s`;
  return [...figures, { name: "deleting a run; clearing it from the index's pages", measured }];
}
