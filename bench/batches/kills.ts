import { deferred } from "../../engine/core/deferred.ts";
import { Engine } from "../../engine/run/engine.ts";
import { tempDir } from "../../testing/temp-dir.ts";
import { atMost, type BenchOptions, type Figure, median, percentile, short } from "../figure.ts";
import { batchPlan, meeting, modelOf, PARALLEL, start } from "./setup.ts";

/** Each takes 64 new Pythons, so the 100 that a 99th percentile needs are left to `--kills`. */
const KILLS = 30;

/** From the call that engages the stop until the last child has been seen to exit. */
async function killTime(): Promise<number> {
  const engine = await Engine.open({ host: "app", home: tempDir() });
  const [ready, spinning] = [meeting(), deferred<void>()];
  const printed = new Set<number>();
  // None spins until all have their Python, which would otherwise take a minute to start.
  const model = modelOf(async () => {
    await ready();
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

export async function run({ kills = KILLS }: BenchOptions): Promise<Figure[]> {
  const times: number[] = [];
  while (times.length < kills) times.push(await killTime());
  // Of fewer than 100, the 99th percentile is the worst.
  const name = `kill to every child gone, ${PARALLEL} busy items, ${kills < 100 ? "worst" : "p99"} of ${kills}`;
  const detail = `best ${short(Math.min(...times))} ms, median ${short(median(times))} ms`;
  return [atMost(name, percentile(times, 0.99), 100, "ms", detail)];
}
