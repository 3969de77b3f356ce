import { join } from "node:path";
import { orThrow } from "../engine/core/halt.ts";
import { loadPlan } from "../engine/plan/load.ts";
import { Engine } from "../engine/run/engine.ts";
import type { ModelSettings } from "../engine/settings/schema.ts";
import { PRICE, startBillingServer } from "./cache-billing.ts";
import { tempDir } from "./temp-dir.ts";

interface Task {
  turns: number;
  callsInTurn?: number;
  fileChars: number;
  entry?: Partial<ModelSettings>;
  plan?: object;
}

/** Runs an agent that reads new files in every turn but its last, on a real engine against the billing stand-in. */
export async function runBilledTask({ turns, callsInTurn = 1, fileChars, entry, plan }: Task) {
  const paths = Array.from({ length: turns - 1 }, (_, turn) =>
    Array.from({ length: callsInTurn }, (_, call) => `${turn}-${call}.txt`),
  );
  const server = await startBillingServer([
    ...paths.map((inTurn) => ({
      text: "That does not settle it yet, so I will read on and compare the figures.",
      calls: inTurn.map((path) => ({ name: "read_file", arguments: { path } })),
    })),
    { text: "The figures agree." },
  ]);
  const limits = { max_steps: turns, max_tool_calls: turns * callsInTurn };
  const agent = {
    ...limits,
    tools: [{ name: "read_file", effect: "read" }],
    permissions: { workspace: "out", read_files: true },
  };
  const dir = tempDir({
    "plan.json": JSON.stringify({ goal: "Compare the figures in the files", agent, ...plan }),
    ...Object.fromEntries(paths.flat().map((path) => [`out/${path}`, "".padEnd(fileChars, `the total in ${path} `)])),
  });
  const model = { id: "m", provider: "anthropic", base_url: server.url, model: "claude-test", price: PRICE, ...entry };
  const home = tempDir({ "settings.json": JSON.stringify({ models: [model], policy: limits }) });
  const engine = await Engine.open({ host: "app", home });
  try {
    const { run, finished } = await engine.start(
      await engine.prepare(orThrow(loadPlan(join(dir, "plan.json"))), {}),
      {},
    );
    return { ...(await finished), server, events: await engine.ledger.events(run.id, 0, 100_000) };
  } finally {
    await engine.close();
    await server.close();
  }
}
