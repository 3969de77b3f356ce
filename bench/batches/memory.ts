import { Engine } from "../../engine/run/engine.ts";
import { tempDir } from "../../testing/temp-dir.ts";
import { atMost, type Figure, heapMegabytes, short, timed } from "../figure.ts";
import { batchPlan, complete, modelOf, PARALLEL } from "./setup.ts";

const ITEMS = 20_000;
const WARM = 2000;

export async function run(): Promise<Figure[]> {
  const engine = await Engine.open({ host: "app", home: tempDir() });
  const readings: { heap: number; resident: number }[] = [];
  let asked = 0;
  const model = modelOf(() => {
    asked += 1;
    if (asked === WARM || asked === ITEMS - PARALLEL)
      readings.push({ heap: heapMegabytes(), resident: process.memoryUsage.rss() / 1e6 });
    return "pass";
  });
  const ms = await timed(() => complete(engine, batchPlan(ITEMS), { model }));
  await engine.close();
  const [early, late] = readings;
  if (!early || !late) throw new Error(`Only ${asked} items were begun.`);
  const detail = `the whole process went from ${short(early.resident)} to ${short(late.resident)} MB`;
  return [
    atMost(`heap growth from item ${short(WARM)} to item ${short(ITEMS)}`, late.heap - early.heap, 2, "MB", detail),
    { name: "items a second of one turn, on a model that answers at once", measured: short((ITEMS * 1000) / ms) },
  ];
}
