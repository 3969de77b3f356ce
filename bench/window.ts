/// <reference lib="dom" />
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { _electron, type Page } from "@playwright/test";
import { openLedger } from "../engine/ledger/open.ts";
import { appEnvironment, electronPath, type LaunchedApp, launchApp, ROOT } from "../testing/launch-app.ts";
import { tempDir } from "../testing/temp-dir.ts";
import { atMost, type Figure, median, percentile, ratioAtMost, short } from "./figure.ts";
import { largePlan } from "./large-plan.ts";
import { SyntheticRun } from "./synthetic-run.ts";

const EMPTY_APP = {
  "package.json": '{"main": "main.js"}',
  "index.html": "<!doctype html><main><button>Ready</button></main>",
  "main.js": `const { app, BrowserWindow } = require("electron");
    app.whenReady().then(() => new BrowserWindow({ width: 1360, height: 860 }).loadFile("index.html"));`,
};

/** From the launch until the frame after the first button in the page's main area. */
async function startTime(folder: string, home: string): Promise<number> {
  const began = Date.now();
  const electron = await _electron.launch({
    executablePath: electronPath(),
    args: [folder],
    env: appEnvironment(home),
  });
  const page = await electron.firstWindow();
  const usable = await page.waitForFunction(() => document.querySelector("main button") && Date.now());
  const ms = Number(await usable.jsonValue()) - began;
  await electron.close();
  return ms;
}

async function startUp(): Promise<Figure> {
  const [home, empty] = [tempDir(), tempDir(EMPTY_APP)];
  const pairs: [number, number][] = [];
  while (pairs.length < 9) pairs.push([await startTime(ROOT, home), await startTime(empty, home)]);
  return ratioAtMost(
    "start to usable against an empty window",
    median(pairs.map(([ms]) => ms)),
    median(pairs.map(([, ms]) => ms)),
    1.5,
  );
}

/** For each painted frame: when it was done, and the stamp of the newest event in it. */
function watchFrames(page: Page, ms: number): Promise<[painted: number, newest: number][]> {
  return page.evaluate(async (duration) => {
    const frames: [number, number][] = [];
    for (const end = Date.now() + duration; Date.now() < end; ) {
      await new Promise(requestAnimationFrame);
      const newest = [...(document.querySelector("[role=log]")?.textContent?.matchAll(/@(\d{13})/g) ?? [])].at(-1)?.[1];
      await new Promise((resolve) => setTimeout(resolve));
      frames.push([Date.now(), Number(newest ?? 0)]);
    }
    return frames;
  }, ms);
}

async function eventToPaint({ page }: LaunchedApp, run: SyntheticRun): Promise<Figure> {
  await run.start("Live");
  await page.getByRole("option", { name: /Live/ }).click();
  await page.getByRole("heading", { name: "Live", level: 1 }).waitFor();
  const frames = watchFrames(page, 11_000);
  const sent: number[] = [];
  const began = Date.now();
  while (sent.length < 1000) {
    await sleep(Math.max(0, began + sent.length * 10 - Date.now()));
    sent.push(Date.now());
    void run.addTurns(5, sent.at(-1));
  }
  const painted = await frames;
  await run.finish();
  const delays = sent.map((at) => (painted.find(([, newest]) => newest >= at)?.[0] ?? Infinity) - at);
  return atMost(
    "event to paint at 1,000 events a second, p95",
    percentile(delays, 0.95),
    100,
    "ms",
    `median ${short(median(delays))} ms`,
  );
}

async function openLongRun({ page }: LaunchedApp): Promise<Figure> {
  const ms = await page.getByRole("option", { name: /Long/ }).evaluate(async (row: HTMLElement) => {
    const began = performance.now();
    row.click();
    while (!document.querySelector("[role=log]")?.textContent?.includes("Turn 50000"))
      await new Promise(requestAnimationFrame);
    await new Promise((resolve) => setTimeout(resolve));
    return performance.now() - began;
  });
  return atMost("opening a run of 100,000 events", ms, 500, "ms");
}

async function scrollTree({ page }: LaunchedApp): Promise<Figure> {
  await page.getByRole("button", { name: "Plans" }).click();
  await page.getByRole("tree").waitFor();
  await sleep(3000);
  const gaps = await page.getByRole("tree").evaluate(async (tree) => {
    const times: number[] = [];
    while (times.length < 300) {
      tree.scrollTop += 400;
      times.push(await new Promise(requestAnimationFrame));
    }
    return times.slice(1).map((time, index) => time - (times[index] ?? 0));
  });
  return atMost(
    "a frame while scrolling a tree of 10,000 nodes, p95",
    percentile(gaps, 0.95),
    34,
    "ms",
    `median ${short(median(gaps))} ms`,
  );
}

async function idleCpu({ electron }: LaunchedApp): Promise<Figure> {
  const cpuSeconds = (): Promise<number> =>
    electron.evaluate(({ app }) =>
      app.getAppMetrics().reduce((sum, { cpu }) => sum + (cpu.cumulativeCPUUsage ?? Number.NaN), 0),
    );
  await sleep(15_000);
  const before = await cpuSeconds();
  await sleep(20_000);
  return atMost("idle, all processes together", (((await cpuSeconds()) - before) / 20) * 100, 1, "% of one core");
}

export async function run(): Promise<Figure[]> {
  const figures = [await startUp()];
  const home = tempDir();
  const ledger = await openLedger(home);
  for (const [title, batches] of [
    ["Long", 100],
    ["Short", 0],
  ] as const) {
    const stored = new SyntheticRun(ledger, title);
    await stored.start(title);
    for (let batch = 0; batch < batches; batch++) await stored.addTurns(500);
    await stored.finish();
  }
  const app = await launchApp(home, { args: [join(tempDir({ "plan.yaml": largePlan(10_000) }), "plan.yaml")] });
  try {
    figures.push(await scrollTree(app));
    await app.page.getByRole("button", { name: "Runs", exact: true }).click();
    figures.push(await openLongRun(app), await eventToPaint(app, new SyntheticRun(ledger, "live")), await idleCpu(app));
    return figures;
  } finally {
    await app.quit();
    await ledger.close();
  }
}
