import { availableParallelism } from "node:os";
import { Engine } from "../../engine/run/engine.ts";
import { tempDir } from "../../testing/temp-dir.ts";
import { type Figure, median, samples, spread, timed } from "../figure.ts";
import { smolagentsRates } from "../smolagents.ts";
import { batchPlan, complete, meeting, modelOf, PARALLEL } from "./setup.ts";

const CODE = "x = 1 + 2\nprint(x)";
/** The policy's default for a task. */
const TURNS = 25;
const ROUNDS = 3;

type Rates = Record<"whole" | "steps", number>;

/** `whole` runs from loading the plan to the run's end. `steps` runs from every item's first turn to every item's last. */
async function ourRates(engine: Engine): Promise<Rates> {
  const file = batchPlan(PARALLEL, { agent: { agent_type: "code", max_steps: TURNS } });
  const codeAt = (turn: number): string => (turn < TURNS ? CODE : "final_answer(1)");
  const wholeMs = await timed(() => complete(engine, file, { model: modelOf(codeAt) }));
  const [first, last] = [meeting(), meeting()];
  let [began, ended] = [0, 0];
  const model = modelOf(async (turn) => {
    if (turn === 1) began = await first();
    if (turn === TURNS) ended = await last();
    return codeAt(turn);
  });
  await complete(engine, file, { model });
  return { whole: (PARALLEL * TURNS * 1000) / wholeMs, steps: (PARALLEL * (TURNS - 1) * 1000) / (ended - began) };
}

export async function run(): Promise<Figure[]> {
  const engine = await Engine.open({ host: "app", home: tempDir() });
  const cores = availableParallelism();
  const ours: Rates[] = [];
  await samples(ROUNDS, async () => ours.push(await ourRates(engine)));
  await engine.close();
  const theirs = await smolagentsRates(
    { code: CODE, steps: TURNS - 1, times: Math.ceil(PARALLEL / cores), rounds: ROUNDS },
    cores,
  );
  const figure = (key: keyof Rates, what: string): Figure => {
    const of = (rounds: Rates[]): number[] => rounds.map((rates) => rates[key]);
    return {
      name: `code steps a second, ${PARALLEL} items of ${TURNS} turns, ${what}`,
      measured: `${spread(of(ours))}, against ${spread(of(theirs))} for smolagents in ${cores} processes`,
      target: { text: "at least smolagents'", met: median(of(ours)) >= median(of(theirs)) },
    };
  };
  return [figure("whole", "with each item's start"), figure("steps", "the steps alone")];
}
