/// <reference lib="dom" />
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { deferred } from "../engine/core/deferred.ts";
import { orThrow } from "../engine/core/halt.ts";
import { scriptedModel } from "../engine/models/scripted.ts";
import type { Model } from "../engine/models/types.ts";
import { loadPlan } from "../engine/plan/load.ts";
import { Engine, type StartOptions } from "../engine/run/engine.ts";
import { launchApp } from "../testing/launch-app.ts";
import { python, settingsFor } from "../testing/model-server.ts";
import { tempDir } from "../testing/temp-dir.ts";
import { atMost, type Figure, median, percentile, ratioAtMost, short, timed } from "./figure.ts";
import { smolagentsRate } from "./smolagents.ts";

const PARALLEL = 64;
const ITEMS = 2000;
const MODEL_MS = 1000;
const SLACK = 1.25;
const CODE = "x = 1 + 2\nprint(x)";
/** The policy's default for a task. */
const TURNS = 25;
const KILLING_MS = 35_000;
const WAVES = 5;
const RUNS_AT_ONCE = [1, 2, 4, 8];

function batchPlan(items: number, more: object = {}): string {
  const plan = { goal: "Note the row", for_each: { rows: "rows.csv" }, parallel: PARALLEL, ...more };
  const rows = ["name", ...Array.from({ length: items }, (_, index) => `row-${index}`)].join("\n");
  return join(tempDir({ "plan.json": JSON.stringify(plan), "rows.csv": rows }), "plan.json");
}

async function start(engine: Engine, file: string, options: StartOptions = {}): ReturnType<Engine["start"]> {
  return engine.start(await engine.prepare(orThrow(loadPlan(file)), options), options);
}

async function complete(engine: Engine, file: string, options?: StartOptions): Promise<void> {
  const { status, message } = await (await start(engine, file, options)).finished;
  if (status !== "draft") throw new Error(message);
}

/** Gives `work` a data folder whose model is on loopback, and takes a second. */
async function withSlowModel<T>(replies: number, work: (home: string) => Promise<T>): Promise<T> {
  const thread = new Worker(join(import.meta.dirname, "slow-model.ts"), { workerData: { replies, ms: MODEL_MS } });
  const [[url], home] = [await once(thread, "message"), tempDir()];
  writeFileSync(join(home, "settings.json"), settingsFor({ url }));
  return work(home).finally(() => thread.terminate());
}

/** Items ask in any order, so the reply follows from the turn of the one that asks. */
function modelOf(codeAt: (turn: number) => string | Promise<string>): Model {
  return {
    ...scriptedModel([""]),
    async complete(request) {
      const turn = request.messages.filter(({ role }) => role === "assistant").length + 1;
      return scriptedModel([python(await codeAt(turn))]).complete(request);
    },
  };
}

async function inTheWindow(home: string): Promise<Figure[]> {
  const app = await launchApp(home, { args: [batchPlan(ITEMS)] });
  try {
    await app.page.getByRole("button", { name: "Start run" }).click();
    await app.page.getByRole("grid").waitFor();
    // Each probe asks the main process, which has the kill switch, and then waits for a frame.
    const { waits, run } = await app.page.evaluate(async () => {
      const bridge = Reflect.get(window, "holdpoint");
      const waits: number[] = [];
      for (let live = true; live; await new Promise((resolve) => setTimeout(resolve, 100))) {
        const began = performance.now();
        live = (await bridge.appState()).value.steerable.length > 0;
        await new Promise(requestAnimationFrame);
        waits.push(performance.now() - began);
      }
      return { waits, run: (await bridge.listRuns({ limit: 1, offset: 0 })).value[0] };
    });
    if (run.batch.done !== ITEMS) throw new Error(`Only ${run.batch.done} items were done.`);
    const name = `${short(ITEMS)} items, ${PARALLEL} at a time, with the window open, against the ideal`;
    const detail = `median ${short(median(waits))} ms, worst ${short(Math.max(...waits))} ms`;
    return [
      ratioAtMost(name, run.finished_at - run.started_at, Math.ceil(ITEMS / PARALLEL) * MODEL_MS, SLACK),
      atMost(
        "meanwhile, a call to the main process and the next frame, p95",
        percentile(waits, 0.95),
        100,
        "ms",
        detail,
      ),
    ];
  } finally {
    await app.quit();
  }
}

/** Ours is over the whole run, with the start of each item's Python. smolagents' counts only its steps. */
async function stepRate(): Promise<Figure> {
  const home = tempDir();
  const engine = await Engine.open({ host: "app", home });
  const items = 2 * PARALLEL;
  const model = modelOf((turn) => (turn < TURNS ? CODE : "final_answer(1)"));
  const file = batchPlan(items, { agent: { agent_type: "code", max_steps: TURNS } });
  const ours = (items * TURNS * 1000) / (await timed(() => complete(engine, file, { model })));
  await engine.close();
  const cores = availableParallelism();
  const theirs = await smolagentsRate({ kind: "agent", code: CODE, steps: TURNS - 1, times: PARALLEL }, cores);
  return {
    name: `code steps a second, ${PARALLEL} items at a time, where this machine ends`,
    measured: `${short(ours)}, against ${short(theirs)} for smolagents in ${cores} processes`,
    target: { text: "at least smolagents'", met: ours >= theirs },
  };
}

/** From the call that engages the stop until the last child has been seen to exit. */
async function killTime(): Promise<number> {
  const engine = await Engine.open({ host: "app", home: tempDir() });
  const [ready, spinning] = [deferred<void>(), deferred<void>()];
  const printed = new Set<number>();
  let asked = 0;
  // None spins until all have their Python, which would otherwise take a minute to start.
  const model = modelOf(async (turn) => {
    if (turn === 1) return "x = 1";
    if (++asked === PARALLEL) ready.resolve();
    await ready.promise;
    return "print(1)\nwhile True: pass";
  });
  engine.on("stream", ({ item }) => printed.add(item).size === PARALLEL && spinning.resolve());
  const file = batchPlan(PARALLEL, { agent: { agent_type: "code", code_timeout_s: 120 } });
  const { run, finished } = await start(engine, file, { model });
  const gone: Promise<number>[] = [];
  const track = run.children.track.bind(run.children);
  run.children.track = (child, what) => {
    gone.push(child.exited.then(() => performance.now()));
    track(child, what);
  };
  await Promise.race([spinning.promise, finished]);
  if (printed.size < PARALLEL || gone.length < PARALLEL) throw new Error(`Only ${printed.size} items were busy.`);
  const began = performance.now();
  void engine.stop.engage("benchmark");
  const ms = Math.max(...(await Promise.all(gone))) - began;
  await engine.close();
  return ms;
}

async function kills(): Promise<Figure> {
  const times: number[] = [];
  for (const end = Date.now() + KILLING_MS; Date.now() < end; ) times.push(await killTime());
  // Of fewer than 100, the 99th percentile is the worst.
  const name = `kill to every child gone, ${PARALLEL} busy items, p99 of ${times.length}`;
  return atMost(name, percentile(times, 0.99), 100, "ms", `median ${short(median(times))} ms`);
}

/** One batch stops at 64, so more are run side by side until they fall behind. */
async function itemsAtOnce(home: string): Promise<Figure> {
  const engine = await Engine.open({ host: "app", home });
  // The first call loads the provider's library.
  await complete(engine, batchPlan(1));
  const results: string[] = [];
  for (const runs of RUNS_AT_ONCE) {
    const files = Array.from({ length: runs }, () => batchPlan(WAVES * PARALLEL));
    const ms = await timed(() => Promise.all(files.map((file) => complete(engine, file))));
    const ratio = ms / (WAVES * MODEL_MS);
    results.push(
      `${runs * PARALLEL}: ${short(ratio)} times, ${short((runs * WAVES * PARALLEL * 1000) / ms)} items a second`,
    );
    if (ratio > 1.5) break;
  }
  await engine.close();
  return { name: "items at once on the 1 s model, against the ideal", measured: results.join("; ") };
}

export async function run(): Promise<Figure[]> {
  const most = RUNS_AT_ONCE.reduce((sum, runs) => sum + runs * WAVES * PARALLEL, 1);
  return [
    ...(await withSlowModel(ITEMS, inTheWindow)),
    await stepRate(),
    await kills(),
    await withSlowModel(most, itemsAtOnce),
  ];
}
