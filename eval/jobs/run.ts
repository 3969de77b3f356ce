import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { z } from "zod";
import { printError } from "../../app/cli/terminal.ts";
import type { NewEvent } from "../../engine/ledger/events.ts";
import { ModelSettings } from "../../engine/settings/schema.ts";
import { tempDir } from "../../testing/temp-dir.ts";
import { printExchange } from "../exchange.ts";
import { deedsIn, type Job } from "./kinds.ts";
import { SIDES } from "./sides.ts";

const MAX_TOKENS = 300;
const COUNTS = ["done", "turns", "prompt_tokens", "reply_tokens", "questions", "refused"] as const;

const Result = z.looseObject({
  model: z.string(),
  side: z.string(),
  job: z.string(),
  counts: z.record(z.enum(COUNTS), z.number()),
});
type Result = z.infer<typeof Result>;

interface Options {
  /** Sides, kinds or jobs' names. */
  only: string[];
  /** A file that gets each result as a line of JSON. What it holds of the same model is not run again. */
  results?: string;
  verbose?: boolean;
}

const nameOf = ({ model, native_tools }: ModelSettings): string => (native_tools ? model : `${model}, with text tools`);

async function attempt(side: keyof typeof SIDES, job: Job, model: ModelSettings, verbose = false): Promise<Result> {
  const counts = { done: 0, turns: 0, prompt_tokens: 0, reply_tokens: 0, questions: 0, refused: 0 };
  const onEvent = (event: NewEvent): void => {
    if (verbose) printExchange(event);
    if (event.kind === "request_opened") counts.questions += 1;
    if (event.kind === "tool_finished" && event.status === "refused") counts.refused += 1;
    if (event.kind !== "model_replied") return;
    counts.turns += 1;
    counts.prompt_tokens += event.spend.input_tokens;
    counts.reply_tokens += event.spend.output_tokens;
  };
  const workspace = tempDir(job.files);
  const ended = await SIDES[side]({ job, workspace, model, onEvent });
  if (counts.turns === 0) throw new Error(`${side} got no reply from the model in ${job.name}: ${ended}`);
  counts.done = Number(await job.isDone(workspace));
  return { model: nameOf(model), side, job: job.name, kind: job.kind, counts, ended, deeds: deedsIn(workspace) };
}

/** Each side's totals. */
export async function runJobs(jobs: Job[], endpoint: object, options: Options): Promise<Record<string, object>> {
  const { only, results: file } = options;
  const model = ModelSettings.parse({
    ...endpoint,
    api_key_env: "HOLDPOINT_API_KEY",
    local: true,
    max_output_tokens: MAX_TOKENS,
    timeout_s: 3600,
  });
  const lines = file && existsSync(file) ? readFileSync(file, "utf8").split("\n").filter(Boolean) : [];
  const saved = lines.map((line) => Result.parse(JSON.parse(line))).filter((each) => each.model === nameOf(model));
  const sides = (["holdpoint", "smolagents"] as const).filter(
    (side) => only.includes(side) || !only.some((word) => word in SIDES),
  );
  const words = only.filter((word) => !(word in SIDES));
  const unknown = words.find((word) => !jobs.some(({ name, kind }) => word === name || word === kind));
  if (unknown !== undefined) throw new Error(`--only names ${unknown}, which is no side, kind or job of this half.`);
  const chosen = jobs.filter(({ name, kind }) => words.length === 0 || words.includes(name) || words.includes(kind));
  const table: Record<string, object> = {};
  for (const side of sides) {
    const results: Result[] = [];
    for (const job of chosen) {
      const known = saved.find((each) => each.side === side && each.job === job.name);
      const result = known ?? (await attempt(side, job, model, options.verbose));
      if (file && !known) appendFileSync(file, `${JSON.stringify(result)}\n`);
      printError(JSON.stringify(result));
      results.push(result);
    }
    const totals = COUNTS.map((key) => [key, results.reduce((sum, { counts }) => sum + counts[key], 0)]);
    table[side] = { jobs: results.length, ...Object.fromEntries(totals) };
  }
  return table;
}
