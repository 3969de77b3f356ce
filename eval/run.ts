// npm run eval -- --model-url URL --model NAME [--text-tools] [--only code|tools|smolagents] [--held-out] [--first N] [--verbose]
// With --jobs, whole jobs in place of the short tasks: [--only SIDE,KIND,JOB…] [--results FILE], and the flags above.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { parseArgs } from "node:util";
import { printError } from "../app/cli/terminal.ts";
import { runPlan } from "../engine/exports/headless.ts";
import type { NewEvent } from "../engine/ledger/events.ts";
import { remoteModel } from "../engine/models/remote.ts";
import { planFromValue } from "../engine/plan/from-value.ts";
import { ModelSettings } from "../engine/settings/schema.ts";
import { devPython } from "../testing/dev-python.ts";
import { startProgram } from "../testing/processes.ts";
import { removeTempDirs, tempDir } from "../testing/temp-dir.ts";
import { printExchange } from "./exchange.ts";
import { HELD_OUT_TASKS } from "./held-out-tasks.ts";
import { HELD_OUT_JOBS } from "./jobs/held-out.ts";
import { PRACTICE_JOBS } from "./jobs/practice.ts";
import { runJobs } from "./jobs/run.ts";
import { CODE_TASKS, isRight, TOOL_TASKS, WORKSPACE } from "./tasks.ts";

const MAX_STEPS = 3;
const MAX_TOKENS = 200;
const TOOLS = Object.entries({ list_files: "read", read_file: "read", write_file: "write" }).map(([name, effect]) => ({
  name,
  effect,
}));

interface Score {
  output: string;
  right: boolean;
  unread: number;
  refused: number;
  prompt_tokens: number;
  reply_tokens: number;
}

const text = { type: "string" } as const;
const flag = { type: "boolean" } as const;
const { values: flags } = parseArgs({
  options: {
    "model-url": text,
    model: text,
    only: text,
    first: text,
    results: text,
    jobs: flag,
    "text-tools": flag,
    "held-out": flag,
    verbose: flag,
  },
});
if (!flags["model-url"] || !flags.model) {
  printError("Give --model-url URL and --model NAME. A key is read from HOLDPOINT_API_KEY.");
  process.exit(2);
}
const endpoint = {
  id: "eval",
  base_url: flags["model-url"],
  model: flags.model,
  max_output_tokens: MAX_TOKENS,
  temperature: 0,
  native_tools: !flags["text-tools"],
};
const remote = remoteModel(ModelSettings.parse(endpoint), process.env.HOLDPOINT_API_KEY ?? null);
// smolagents gets no more room after a cut reply, so neither do we.
const model = { ...remote, longestReply: remote.maxOutputTokens };
const home = tempDir();
const codeTasks = (flags["held-out"] ? HELD_OUT_TASKS : CODE_TASKS).slice(0, Number(flags.first ?? Infinity));

async function attempt(plan: object, dir: string, judge: (output: string) => boolean): Promise<Score> {
  const score = { unread: 0, prompt_tokens: 0, reply_tokens: 0 };
  const onEvent = (event: NewEvent): void => {
    if (event.kind === "reply_unread") score.unread += 1;
    if (flags.verbose) printExchange(event);
    if (event.kind !== "model_replied") return;
    score.prompt_tokens += event.spend.input_tokens;
    score.reply_tokens += event.spend.output_tokens;
  };
  const { output, status, usage, warning_card } = await runPlan(planFromValue(plan, dir), {
    model,
    home,
    dryRun: false,
    onEvent,
  });
  const refused = usage.refused_steps;
  return status === "draft"
    ? { ...score, refused, output, right: judge(output) }
    : { ...score, refused, output: warning_card.message, right: false };
}

async function* codeAgent(): AsyncGenerator<Score> {
  for (const { task, inputs = {}, answer } of codeTasks) {
    const plan = {
      goal: task,
      agent: { agent_type: "code", max_steps: MAX_STEPS },
      inputs: Object.fromEntries(Object.keys(inputs).map((name) => [name, name])),
    };
    yield attempt(plan, tempDir(inputs), (output) => isRight(output, answer));
  }
}

async function* toolAgent(): AsyncGenerator<Score> {
  for (const { task, answer = "", file } of TOOL_TASKS) {
    const dir = tempDir(WORKSPACE);
    const holds = ([path, content]: [string, string]): boolean =>
      existsSync(join(dir, path)) && readFileSync(join(dir, path), "utf8").toLowerCase().includes(content);
    const agent = {
      max_steps: MAX_STEPS,
      tools: TOOLS,
      permissions: { workspace: ".", read_files: true, write_files: true },
    };
    yield attempt({ goal: task, agent }, dir, (output) => (file ? holds(file) : isRight(output, answer)));
  }
}

async function* smolagents(): AsyncGenerator<Score> {
  const { child, exited } = startProgram(devPython(), [join(import.meta.dirname, "with_smolagents.py")], {});
  const tasks = codeTasks.map(({ task, inputs }) => ({ task, inputs }));
  child.stdin.end(
    JSON.stringify({
      url: endpoint.base_url,
      model: endpoint.model,
      max_steps: MAX_STEPS,
      max_tokens: MAX_TOKENS,
      tasks,
    }),
  );
  const answers = codeTasks.map(({ answer }) => answer);
  for await (const line of createInterface(child.stdout)) {
    const score: Score = JSON.parse(line);
    yield { ...score, right: isRight(score.output, answers.shift() ?? "") };
  }
  const { status, stderr } = await exited;
  if (status !== 0) throw new Error(stderr);
}

async function runTasks(): Promise<Record<string, object>> {
  const table: Record<string, object> = {};
  for (const [name, scores] of Object.entries({ code: codeAgent, tools: toolAgent, smolagents })) {
    if (flags.only && !flags.only.split(",").includes(name)) continue;
    const total = { tasks: 0, right: 0, unread: 0, refused: 0, prompt_tokens: 0, reply_tokens: 0 };
    for await (const score of scores()) {
      const verdict = score.right ? "right" : "wrong";
      printError(
        `${name}: ${verdict}, ${score.prompt_tokens} prompt tokens: ${JSON.stringify(score.output.slice(0, 80))}`,
      );
      for (const key of Object.keys(total) as (keyof typeof total)[])
        total[key] += key === "tasks" ? 1 : Number(score[key]);
    }
    table[name] = total;
  }
  return table;
}

const jobs = (flags["held-out"] ? HELD_OUT_JOBS : PRACTICE_JOBS).slice(0, Number(flags.first ?? Infinity));
console.table(
  await (flags.jobs ? runJobs(jobs, endpoint, { ...flags, only: flags.only?.split(",") ?? [] }) : runTasks()),
);
removeTempDirs();
