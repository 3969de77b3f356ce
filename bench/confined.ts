import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { orThrow } from "../engine/core/halt.ts";
import { scriptedModel } from "../engine/models/scripted.ts";
import type { ScriptedReplyInput } from "../engine/models/types.ts";
import { loadPlan } from "../engine/plan/load.ts";
import { Engine } from "../engine/run/engine.ts";
import { devPython } from "../testing/dev-python.ts";
import { tempDir } from "../testing/temp-dir.ts";
import { type Figure, median, ratioAtMost, timed } from "./figure.ts";

const ROUNDS = 3;
const LEAST_MS = 5000;
const MOST_RATIO = 1.15;

interface Job {
  name: string;
  /** The workspace, for this much work. */
  files(size: number): Record<string, string>;
  /** For Python, unconfined. */
  args: string[];
  agent: object;
  replies: ScriptedReplyInput[];
  /** Is in what the job prints. */
  prints: string;
}

const PANDAS = `import numpy as np, pandas as pd, matplotlib.pyplot as plt
random = np.random.default_rng(0)
for _ in range(int(open("size").read())):
    made = pd.DataFrame({"shop": random.integers(0, 40, 200_000), "amount": random.random(200_000)})
    made.to_csv("sales.csv", index=False)
    totals = pd.read_csv("sales.csv").sort_values("amount").groupby("shop").sum()
totals.to_excel("totals.xlsx")
totals.plot.bar().figure.savefig("chart.png")
plt.close()
print(len(totals), "shops")`;

const SUITE = `import json, pytest

@pytest.mark.parametrize("case", range(int(open("size").read()) * 20))
def test_round_trip(case, tmp_path):
    rows = [{"id": n, "sum": n * case} for n in range(10_000)]
    (tmp_path / "rows.json").write_text(json.dumps(rows))
    assert json.loads((tmp_path / "rows.json").read_text()) == rows
`;

const JOBS: Job[] = [
  {
    name: "a pandas job",
    files: (size) => ({ size: String(size) }),
    args: ["-c", PANDAS],
    agent: { agent_type: "code", syntax: "full" },
    replies: [`\`\`\`python\n${PANDAS}\nfinal_answer("Done")\n\`\`\``],
    prints: "40 shops",
  },
  {
    name: "a test suite",
    files: (size) => ({ size: String(size), "test_rows.py": SUITE }),
    args: ["-m", "pytest", "-q"],
    agent: { tools: [{ name: "shell", effect: "shell" }] },
    replies: [{ tool_calls: [{ name: "shell", arguments: { command: "python -m pytest -q" } }] }, "Done"],
    prints: "[100%]",
  },
];

function unconfined(job: Job, size: number, python: string, home: string): Promise<number> {
  const options = { cwd: tempDir(job.files(size)), env: { HOME: home, TMPDIR: tempDir(), MPLBACKEND: "Agg" } };
  return timed(() => execFileSync(python, job.args, options));
}

/** The whole run: starting the confinement, the gate, the ledger, and tidying up. */
async function confined(job: Job, size: number, engine: Engine): Promise<number> {
  const agent = { ...job.agent, code_timeout_s: 600, permissions: { workspace: "out", shell: true } };
  const files = Object.entries(job.files(size)).map(([name, text]) => [`out/${name}`, text]);
  const dir = tempDir({ ...Object.fromEntries(files), "plan.json": JSON.stringify({ goal: job.name, agent }) });
  const prepared = await engine.prepare(orThrow(loadPlan(join(dir, "plan.json"))), {
    model: scriptedModel(job.replies),
  });
  const began = performance.now();
  const { run, finished } = await engine.start(prepared);
  await finished;
  const ms = performance.now() - began;
  const call = (await engine.ledger.events(run.id, 0, 1000)).find((event) => event.kind === "tool_finished");
  if (call?.exit_status || !(call?.step?.stdout ?? call?.told)?.includes(job.prints))
    throw new Error(`${job.name} did not run: ${call?.told}`);
  return ms;
}

async function measure(job: Job, engine: Engine, python: string): Promise<Figure> {
  // Its caches stay warm, as a person's would.
  const home = tempDir();
  await unconfined(job, 1, python, home);
  let size = 4;
  while ((await unconfined(job, size, python, home)) < LEAST_MS * 1.1) size = Math.ceil(size * 1.3);
  const [ours, theirs]: [number[], number[]] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    theirs.push(await unconfined(job, size, python, home));
    ours.push(await confined(job, size, engine));
  }
  return ratioAtMost(`${job.name}, confined against unconfined`, median(ours), median(theirs), MOST_RATIO);
}

export async function run(): Promise<Figure[]> {
  const [python, home] = [devPython(), tempDir()];
  const rules = ["python", "shell"].map((tool) => ({ tool, action: "pass" }));
  writeFileSync(join(home, "settings.json"), JSON.stringify({ rules, python_env: dirname(dirname(python)) }));
  const engine = await Engine.open({ host: "cli", home });
  const figures: Figure[] = [];
  try {
    for (const job of JOBS) figures.push(await measure(job, engine, python));
    return figures;
  } finally {
    await engine.close();
  }
}
