import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { devPython } from "../testing/dev-python.ts";
import { startProgram } from "../testing/processes.ts";

const SCRIPT = join(import.meta.dirname, "smolagents_times.py");

interface Job {
  kind: "executor" | "agent";
  code: string;
  times: number;
  steps?: number;
}

export function smolagentsTimes(job: Job): number[] {
  return JSON.parse(execFileSync(devPython(), [SCRIPT], { input: JSON.stringify(job), encoding: "utf8" }));
}

type Rates = Record<"whole" | "steps", number>;

/**
 * Steps a second in each round, summed over several processes that work at once. `whole` counts making each agent and
 * its last turn, and `steps` only the time between turns. Neither counts starting Python or importing smolagents.
 */
export async function smolagentsRates(
  job: Omit<Job, "kind"> & { rounds: number },
  processes: number,
): Promise<Rates[]> {
  const executable = devPython();
  const measure = async (): Promise<Rates[]> => {
    const { child, exited } = startProgram(executable, [SCRIPT], {});
    child.stdin.end(JSON.stringify({ ...job, kind: "rates" }));
    const { status, stdout, stderr } = await exited;
    if (status !== 0) throw new Error(stderr);
    return JSON.parse(stdout);
  };
  const all = await Promise.all(Array.from({ length: processes }, measure));
  const sum = (round: number, key: keyof Rates): number =>
    all.reduce((total, rounds) => total + (rounds[round]?.[key] ?? Number.NaN), 0);
  return Array.from({ length: job.rounds }, (_, round) => ({ whole: sum(round, "whole"), steps: sum(round, "steps") }));
}
