import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { findPython } from "../engine/sandbox/find-python.ts";
import { Sandbox } from "../engine/sandbox/sandbox.ts";
import { cli } from "../testing/processes.ts";
import { tempDir } from "../testing/temp-dir.ts";
import { type BenchOptions, type Figure, median, ratioAtMost, samples, short } from "./figure.ts";
import { smolagentsTimes } from "./smolagents.ts";

const STEP = "x = 1 + 2\nprint(x)";
const LOOP = "total = 0\nfor n in range(200000):\n    total += n * n % 7";
const TIMED_LOOP = `import time\nbegan = time.perf_counter()\n${LOOP}\nprint((time.perf_counter() - began) * 1000)`;
const ROUNDS = 25;

async function corpus(file: string): Promise<Figure> {
  const lines = (text: string): string[] => text.trim().split("\n");
  const programs: { id: string; stdout: string }[] = lines(readFileSync(file, "utf8")).map((line) => JSON.parse(line));
  const ran: { steps: { stdout: string }[] }[] = lines((await cli(tempDir(), ["sandbox", file, "--json"])).stdout).map(
    (line) => JSON.parse(line),
  );
  const wrong = programs
    .filter(({ stdout }, index) => ran[index]?.steps.map((step) => step.stdout).join("") !== stdout)
    .map(({ id }) => id);
  const measured = `${programs.length - wrong.length} of ${programs.length} print what CPython printed${wrong.length > 0 ? `; not ${wrong.slice(0, 10)}` : ""}`;
  return {
    name: basename(file),
    measured,
    target: { text: "at least 99.5%", met: wrong.length <= programs.length * 0.005 },
  };
}

async function corpora(path: string | undefined): Promise<Figure[]> {
  if (!path) return [{ name: "corpora", measured: "not measured: give their path as an argument" }];
  const figures: Figure[] = [];
  const files = statSync(path).isDirectory() ? readdirSync(path).map((name) => join(path, name)) : [path];
  for (const file of files.filter((name) => name.endsWith(".jsonl"))) figures.push(await corpus(file));
  return figures;
}

export async function run(options: BenchOptions): Promise<Figure[]> {
  const { executable } = await findPython();
  const plain = (code: string): string => execFileSync(executable, ["-I", "-c", code], { encoding: "utf8" });
  const sessions: number[][] = [];
  const loops = { confined: [] as number[], plain: [] as number[] };
  for (let round = 0; round < ROUNDS; round++) {
    const sandbox = await Sandbox.open();
    sessions.push(await samples(200, () => sandbox.run(STEP, { timeoutS: 30 })));
    loops.confined.push(Number((await sandbox.run(TIMED_LOOP, { timeoutS: 30 })).stdout));
    loops.plain.push(Number(plain(TIMED_LOOP)));
    await sandbox.close();
  }
  const step = median(sessions.flat());
  const nth = (number: number): number => median(sessions.map((times) => times[number - 1] ?? Number.NaN));
  const fresh = median(await samples(ROUNDS, () => plain(STEP)));
  const theirLoop = median(smolagentsTimes({ kind: "executor", code: LOOP, times: 3 }));
  return [
    {
      name: "a confined step against a new Python for each",
      measured: `${short(fresh / step)} times faster (${short(step)} ms against ${short(fresh)} ms)`,
      target: { text: "at least 50", met: fresh / step >= 50 },
    },
    ratioAtMost(
      "a confined step against smolagents' executor",
      step,
      median(smolagentsTimes({ kind: "executor", code: STEP, times: 2000 })),
      2,
    ),
    ratioAtMost("step 200 against step 1", nth(200), nth(1), 1.5),
    ratioAtMost("a compute loop against plain CPython", median(loops.confined), median(loops.plain), 1.2),
    {
      name: "that loop against smolagents",
      measured: `${short(theirLoop / median(loops.confined))} times faster (theirs: ${short(theirLoop)} ms)`,
    },
    ...(await corpora(options.corpora)),
  ];
}
