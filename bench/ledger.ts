import { monitorEventLoopDelay } from "node:perf_hooks";
import type { NewEvent } from "../engine/ledger/events.ts";
import { htmlReport } from "../engine/ledger/export/html.ts";
import { openLedger } from "../engine/ledger/open.ts";
import { Engine } from "../engine/run/engine.ts";
import { python } from "../testing/model-server.ts";
import { tempDir } from "../testing/temp-dir.ts";
import { atMost, type Figure, heapMegabytes, median, samples, short } from "./figure.ts";
import { startScripted } from "./scripted-run.ts";
import { PLAN_KEY, SyntheticRun } from "./synthetic-run.ts";

const MONTH_MS = 30 * 86_400_000;

/** A real run of code steps. The heap is read a tenth of the way in, and near the end. */
async function longRun(): Promise<Figure> {
  const engine = await Engine.open({
    host: "app",
    home: tempDir({ "settings.json": '{"policy": {"max_steps": 50}}' }),
  });
  const [leaves, steps] = [340, 50];
  const plan = {
    goal: "Count",
    agent: { agent_type: "code", max_steps: steps },
    subtasks: Array.from({ length: leaves }, (_, n) => ({ goal: `Part ${n}` })),
  };
  const replies = Array.from({ length: leaves * steps }, (_, n) =>
    python((n + 1) % steps === 0 ? "final_answer(1)" : `print(${n})`),
  );
  const heap: number[] = [];
  let events = 0;
  const onEvent = (_event: NewEvent): unknown => [10_000, 100_000].includes(++events) && heap.push(heapMegabytes());
  await (await startScripted(engine, plan, replies, { onEvent })).finished;
  await engine.close();
  const [early = Number.NaN, late = Number.NaN] = heap;
  return atMost("heap growth from event 10,000 to event 100,000", late - early, 5, "MB", `from ${short(early)} MB`);
}

export async function run(): Promise<Figure[]> {
  const memory = await longRun();
  const ledger = await openLedger(tempDir());
  const fill = async (id: string, turns: number, at: number): Promise<void> => {
    const run = new SyntheticRun(ledger, id);
    await run.start(`Run ${id}`, at);
    for (let done = 0; done < turns; done += 450) await run.addTurns(Math.min(450, turns - done), at);
    await run.finish(at);
  };
  for (let n = 0; n < 1000; n++) await fill(`run${n}`, 450, Math.round(Date.now() - MONTH_MS * (1 - n / 1000)));
  const stalls = monitorEventLoopDelay({ resolution: 1 });
  stalls.enable();
  const stopWatching = ledger.watch(() => {});
  await fill("long", 50_000, Date.now());
  stopWatching();
  const listing = await samples(9, () => ledger.runs({ limit: -1 }));
  const plan = { key: PLAN_KEY, spec_digest: "", node_id: "root", goal: "" };
  const window = await samples(9, () => ledger.totals([{ since: Date.now() - MONTH_MS, plan }]));
  const [verify = 0] = await samples(1, () => ledger.verify());
  await Promise.all([ledger.view("long"), ledger.logIndex("long"), ledger.timeline("long")]);
  for await (const part of htmlReport(ledger, "long")) void part;
  await ledger.deleteRuns({ run_ids: ["long"] }, { by: "benchmark", via: "terminal" });
  stalls.disable();
  await ledger.close();
  return [
    atMost("listing all 1,001 runs, a million events stored", median(listing), 50, "ms"),
    atMost("reading a month's window", median(window), 50, "ms"),
    atMost(
      "the longest stall of the caller's thread",
      stalls.max / 1e6,
      50,
      "ms",
      "while writing, verifying, exporting and deleting",
    ),
    {
      name: "verifying everything",
      measured: `${short(verify / 1000)} s`,
    },
    memory,
  ];
}
