import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { deferred } from "../../engine/core/deferred.ts";
import { orThrow } from "../../engine/core/halt.ts";
import { scriptedModel } from "../../engine/models/scripted.ts";
import type { Model } from "../../engine/models/types.ts";
import { loadPlan } from "../../engine/plan/load.ts";
import type { Engine, StartOptions } from "../../engine/run/engine.ts";
import { python, settingsFor } from "../../testing/model-server.ts";
import { tempDir } from "../../testing/temp-dir.ts";

export const PARALLEL = 64;
export const MODEL_MS = 1000;

export function batchPlan(items: number, more: object = {}): string {
  const plan = { goal: "Note the row", for_each: { rows: "rows.csv" }, parallel: PARALLEL, ...more };
  const rows = ["name", ...Array.from({ length: items }, (_, index) => `row-${index}`)].join("\n");
  return join(tempDir({ "plan.json": JSON.stringify(plan), "rows.csv": rows }), "plan.json");
}

export async function start(engine: Engine, file: string, options: StartOptions = {}): ReturnType<Engine["start"]> {
  return engine.start(await engine.prepare(orThrow(loadPlan(file)), options), options);
}

export async function complete(engine: Engine, file: string, options?: StartOptions): Promise<void> {
  const { status, message } = await (await start(engine, file, options)).finished;
  if (status !== "draft") throw new Error(message);
}

/** Gives `work` a data folder whose model is on loopback, and takes a second. */
export async function withSlowModel<T>(replies: number, work: (home: string) => Promise<T>): Promise<T> {
  const thread = new Worker(join(import.meta.dirname, "slow-model.ts"), { workerData: { replies, ms: MODEL_MS } });
  const [[url], home] = [await once(thread, "message"), tempDir()];
  writeFileSync(join(home, "settings.json"), settingsFor({ url }));
  return work(home).finally(() => thread.terminate());
}

/** Items ask in any order, so the reply follows from the turn of the one that asks. */
export function modelOf(codeAt: (turn: number) => string | Promise<string>): Model {
  return {
    ...scriptedModel([""]),
    async complete(request) {
      const turn = request.messages.filter(({ role }) => role === "assistant").length + 1;
      return scriptedModel([python(await codeAt(turn))]).complete(request);
    },
  };
}

/** Holds each item that calls it until all that work at once have. Resolves with that time. */
export function meeting(): () => Promise<number> {
  const all = deferred<number>();
  let arrived = 0;
  return () => {
    if (++arrived === PARALLEL) all.resolve(performance.now());
    return all.promise;
  };
}
