import { Engine } from "../../engine/run/engine.ts";
import { type Figure, short, timed } from "../figure.ts";
import { batchPlan, complete, MODEL_MS, PARALLEL, withSlowModel } from "./setup.ts";

const WAVES = 5;
const RUNS_AT_ONCE = [1, 2, 4, 8, 16];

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
  return [await withSlowModel(most, itemsAtOnce)];
}
