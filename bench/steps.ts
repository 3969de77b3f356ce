import { Engine } from "../engine/run/engine.ts";
import { saveSettings } from "../engine/settings/store.ts";
import { python } from "../testing/model-server.ts";
import { tempDir } from "../testing/temp-dir.ts";
import { BareStep } from "./bare-step.ts";
import { type Figure, median, ratioAtMost, short } from "./figure.ts";
import { startScripted } from "./scripted-run.ts";
import { smolagentsTimes } from "./smolagents.ts";

const CODE = "x = 1 + 2\nprint(x)";
/** smolagents' step grows with its history. The first two are an agent's default and the policy's. */
const TURNS = [8, 25, 50];
/** The sides take turns, so that a busy spell of the machine falls on all. */
const ROUNDS = 6;
const TURNS_IN_A_ROUND = 400;

/** The times from one model turn to the next, each of which holds the gate, the sandbox and two durable writes. */
async function stepTimes(engine: Engine, turns: number): Promise<number[]> {
  const times: number[] = [];
  const plan = { goal: "Count", agent: { agent_type: "code", max_steps: turns } };
  const replies = [...Array(turns - 1).fill(python(CODE)), python("final_answer(1)")];
  const { finished } = await startScripted(engine, plan, replies, {
    onEvent: ({ kind }) => kind === "model_replied" && times.push(performance.now()),
  });
  const { status, message } = await finished;
  if (status !== "draft") throw new Error(message);
  return times.slice(1).map((at, turn) => at - (times[turn] ?? 0));
}

export async function run(): Promise<Figure[]> {
  const home = tempDir();
  saveSettings(home, { policy: { max_steps: Math.max(...TURNS) } });
  const engine = await Engine.open({ host: "app", home });
  const bareStep = new BareStep();
  const sides = TURNS.map((turns) => ({ turns, ours: [] as number[], bare: [] as number[], theirs: [] as number[] }));
  for (let round = 0; round < ROUNDS; round++) {
    for (const { turns, ours, bare, theirs } of sides) {
      const times = TURNS_IN_A_ROUND / turns;
      for (let each = 0; each < times; each++) {
        ours.push(...(await stepTimes(engine, turns)));
        bare.push(...(await bareStep.times(CODE, turns - 1)));
      }
      theirs.push(...smolagentsTimes({ kind: "agent", code: CODE, steps: turns - 1, times }));
    }
  }
  await Promise.all([engine.close(), bareStep.close()]);
  return sides.flatMap(({ turns, ours, bare, theirs }) => [
    ratioAtMost(`a whole agent step against its floor, in runs of ${turns} turns`, median(ours), median(bare), 2.5),
    {
      name: "the same step against smolagents', which is unlogged and unconfined",
      measured: `${short(median(ours) / median(theirs))} times (${short(median(ours))} ms against ${short(median(theirs))} ms)`,
    },
  ]);
}
