import { join } from "node:path";
import { Children } from "../engine/policy/stop/children.ts";
import { Engine } from "../engine/run/engine.ts";
import { McpServerSettings } from "../engine/settings/schema.ts";
import { connectMcpServer } from "../engine/tools/mcp/connect.ts";
import { python } from "../testing/model-server.ts";
import { STRAYING_SERVER } from "../testing/processes.ts";
import { tempDir } from "../testing/temp-dir.ts";
import { atMost, type Figure, median, percentile, short, timed } from "./figure.ts";
import { startScripted } from "./scripted-run.ts";

const KILLS = 100;
const BUSY_RUNS = 10;
const SWEEPS = 10;

/** From the call that engages the stop until the last child has been seen to exit. */
async function killTime(): Promise<number> {
  const engine = await Engine.open({ host: "app", home: tempDir() });
  const gone: Promise<number>[] = [];
  const spinning = new Promise<void>((resolve) => {
    const runs = new Set<string>();
    engine.on("stream", ({ run_id }) => runs.add(run_id).size === BUSY_RUNS && resolve());
  });
  const start = async (): Promise<void> => {
    const { run } = await startScripted(engine, { goal: "Spin", agent: { agent_type: "code" } }, [
      python("print(1)\nwhile True: pass"),
    ]);
    const track = run.children.track.bind(run.children);
    run.children.track = (child, what) => {
      gone.push(child.exited.then(() => performance.now()));
      track(child, what);
    };
  };
  await Promise.all([...Array.from({ length: BUSY_RUNS }, start), spinning]);
  if (gone.length !== BUSY_RUNS) throw new Error(`Only ${gone.length} children were seen.`);
  const began = performance.now();
  void engine.stop.engage("benchmark");
  const ms = Math.max(...(await Promise.all(gone))) - began;
  await engine.close();
  return ms;
}

/** The same for MCP servers that have each detached two processes, which must first be found. */
async function sweepTime(): Promise<number> {
  const children = new Children();
  const start = (): Promise<unknown> => {
    const server = McpServerSettings.parse({
      command: process.execPath,
      args: [STRAYING_SERVER, join(tempDir(), "pids")],
    });
    return connectMcpServer("straying", server, { onChild: (child) => children.track(child, "server") });
  };
  await Promise.all(Array.from({ length: BUSY_RUNS }, start));
  return timed(async () => {
    const gone = (await children.kill()).filter(({ ended_by }) => ended_by !== null).length;
    if (gone !== BUSY_RUNS * 3) throw new Error(`Only ${gone} processes were seen to exit.`);
  });
}

export async function run(): Promise<Figure[]> {
  const kills: number[] = [];
  while (kills.length < KILLS) kills.push(await killTime());
  const sweeps: number[] = [];
  while (process.platform === "linux" && sweeps.length < SWEEPS) sweeps.push(await sweepTime());
  const swept = `kill to ${BUSY_RUNS} MCP servers and their ${BUSY_RUNS * 2} detached children gone, worst of ${SWEEPS}`;
  return [
    atMost(
      `kill to every child gone, ${BUSY_RUNS} busy runs, p99 of ${KILLS}`,
      percentile(kills, 0.99),
      100,
      "ms",
      `median ${short(median(kills))} ms`,
    ),
    ...(sweeps.length > 0 ? [atMost(swept, Math.max(...sweeps), 100, "ms", `median ${short(median(sweeps))} ms`)] : []),
  ];
}
