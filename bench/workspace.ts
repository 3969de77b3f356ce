// What confinement and snapshots add to a command in a large workspace.

import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { orThrow } from "../engine/core/halt.ts";
import type { NewEvent } from "../engine/ledger/events.ts";
import { scriptedModel } from "../engine/models/scripted.ts";
import { loadPlan } from "../engine/plan/load.ts";
import { undo } from "../engine/run/changes/undo.ts";
import { Engine } from "../engine/run/engine.ts";
import { tempDir } from "../testing/temp-dir.ts";
import { atMost, type Figure, median, samples, short, timed } from "./figure.ts";
import { stallOf } from "./stalls.ts";

const FILES = 20_000;
const COMMANDS = 9;
const line = (index: number): string => `echo ${index} >>src/0/0.txt`;
const agent = {
  max_steps: 20,
  tools: [{ name: "shell", effect: "shell" }],
  permissions: { workspace: "out", shell: true },
};

export async function run(): Promise<Figure[]> {
  const files = Array.from({ length: FILES }, (_, index) => [
    `out/src/${index % 1000}/${index}.txt`,
    `${index}\n`.padEnd(4000),
  ]);
  const dir = tempDir({ ...Object.fromEntries(files), "plan.json": JSON.stringify({ goal: "Work", agent }) });
  const home = tempDir();
  writeFileSync(join(home, "settings.json"), JSON.stringify({ rules: [{ when: "undoable", action: "pass" }] }));
  const bare = median(
    await samples(COMMANDS, (index) => execFileSync("bash", ["-c", line(index)], { cwd: join(dir, "out") })),
  );

  const engine = await Engine.open({ host: "library", home });
  const lines = [...Array.from({ length: COMMANDS + 1 }, (_, index) => line(index)), "rm -r src"];
  const calls = lines.map((command) => ({ tool_calls: [{ name: "shell", arguments: { command } }] }));
  const preparation = await engine.prepare(orThrow(loadPlan(join(dir, "plan.json"))), {
    model: scriptedModel([...calls, "Done"]),
  });
  // From a call being made to its changes being on record.
  const times: number[] = [];
  let [began, runId] = [0, ""];
  const onEvent = (event: NewEvent): void => {
    if (event.kind === "tool_called") began = performance.now();
    if (event.kind === "files_changed" && event.files > 0) times.push(performance.now() - began);
  };
  const working = await stallOf(async () => {
    runId = (await (await engine.start(preparation, { onEvent })).finished).run_id;
  });
  const place = { ledger: engine.ledger, home, limits: preparation.settings.snapshots };
  let [restored, undoMs] = [0, 0];
  const undoing = await stallOf(async () => {
    undoMs = await timed(async () => {
      restored = (await undo(place, runId, {}, { by: "benchmark", via: "terminal" })).restored.length;
    });
  });
  await engine.close();
  if (times.length !== lines.length || restored !== FILES)
    throw new Error("The commands did not all run, or were not undone.");

  const later = median(times.slice(1, -1));
  const count = FILES.toLocaleString("en-US");
  return [
    atMost(`Added to a command among ${count} files of 4 kB`, later - bare, 500, "ms", `${short(bare)} ms unconfined`),
    { name: "The first command ever there, which copies them all", measured: `${short(times[0] ?? Number.NaN)} ms` },
    { name: "Undoing the removal of them all", measured: `${short(undoMs)} ms` },
    atMost("Longest stall of the kill switch's thread meanwhile", Math.max(working, undoing), 50, "ms"),
  ];
}
