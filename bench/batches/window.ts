import { launchApp } from "../../testing/launch-app.ts";
import { atMost, type Figure, median, percentile, ratioAtMost, short } from "../figure.ts";
import { batchPlan, MODEL_MS, PARALLEL, withSlowModel } from "./setup.ts";

const ITEMS = 2000;
const SLACK = 1.25;

/** Seconds so far, by Electron's type of process: Browser is the main one, and Tab the page. */
async function processorTimes({ electron }: Awaited<ReturnType<typeof launchApp>>): Promise<Record<string, number>> {
  const metrics = await electron.evaluate(({ app }) => app.getAppMetrics());
  return Object.fromEntries(metrics.map(({ type, cpu }) => [type, cpu.cumulativeCPUUsage ?? Number.NaN]));
}

async function inTheWindow(home: string): Promise<Figure[]> {
  const app = await launchApp(home, { args: [batchPlan(ITEMS)] });
  try {
    const before = await processorTimes(app);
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
    const used = Object.entries(await processorTimes(app)).map(
      ([type, s]) => `${type} ${short(s - (before[type] ?? 0))} s`,
    );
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
      { name: "processor time meanwhile", measured: used.join(", ") },
    ];
  } finally {
    await app.quit();
  }
}

export const run = (): Promise<Figure[]> => withSlowModel(ITEMS, inTheWindow);
