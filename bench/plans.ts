import { once } from "node:events";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { scriptedModel } from "../engine/models/scripted.ts";
import { parsePlan } from "../engine/plan/load.ts";
import { PlanReader } from "../engine/plan/reader.ts";
import { Engine } from "../engine/run/engine.ts";
import { tempDir } from "../testing/temp-dir.ts";
import { atMost, type Figure, heapMegabytes, median, short, timed } from "./figure.ts";
import { largePlan } from "./large-plan.ts";

interface Start {
  ms: number;
  megabytes: number;
  stallMs: number;
}

/** As the app does it: from the plan's text until its first task waits at the breakpoint. */
async function start(nodes: number, plans: PlanReader): Promise<Start> {
  const engine = await Engine.open({ host: "app", home: tempDir() });
  const text = largePlan(nodes);
  const before = heapMegabytes();
  const stalls = monitorEventLoopDelay({ resolution: 1 });
  stalls.enable();
  const ms = await timed(async () => {
    await engine.start(await engine.prepare(await plans.parse({ text, path: null }), { model: scriptedModel([]) }));
    while (engine.desk.requests().length === 0) await once(engine, "change");
  });
  stalls.disable();
  const megabytes = heapMegabytes() - before;
  await engine.close();
  return { ms, megabytes, stallMs: stalls.max / 1e6 };
}

async function typical(nodes: number): Promise<Start> {
  const plans = new PlanReader();
  const rounds: Start[] = [];
  while (rounds.length < 5) rounds.push(await start(nodes, plans));
  await plans.close();
  const of = (figure: keyof Start): number => median(rounds.map((round) => round[figure]));
  return { ms: of("ms"), megabytes: of("megabytes"), stallMs: of("stallMs") };
}

const PAST_LIMITS = {
  size: `goal: ${"x".repeat(5_000_000)}`,
  nodes: largePlan(25_000),
  values: `goal: x\nconstraints: [${"a,".repeat(1_500_000)}]`,
  nesting: `goal: ${"[".repeat(1_000_000)}`,
  aliases: `a0: &a0 [x]\n${Array.from({ length: 40 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}, *a${n}]\n`).join("")}`,
};

export async function run(): Promise<Figure[]> {
  const [small, large] = [await typical(1000), await typical(10_000)];
  const refusals = [];
  for (const text of Object.values(PAST_LIMITS)) {
    refusals.push(
      await timed(() => (parsePlan(text).ok ? Promise.reject(new Error("A plan past a limit was accepted.")) : null)),
    );
  }
  return [
    atMost("a run of 10,000 nodes starts in", large.ms, 1000, "ms"),
    { name: "the longest stall of the calling thread meanwhile", measured: `${short(large.stallMs)} ms` },
    atMost("time, 10,000 nodes against 1,000", large.ms / small.ms, 12, "times", `${short(small.ms)} ms for 1,000`),
    atMost(
      "memory, 10,000 nodes against 1,000",
      large.megabytes / small.megabytes,
      12,
      "times",
      `${short(large.megabytes)} MB against ${short(small.megabytes)} MB`,
    ),
    atMost("the slowest refusal past a limit", Math.max(...refusals), 1000, "ms"),
  ];
}
