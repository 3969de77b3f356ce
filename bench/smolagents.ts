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

/** Steps a second in all, with the job running in several processes at once. */
export async function smolagentsRate(job: Job, processes: number): Promise<number> {
  const executable = devPython();
  const rate = async (): Promise<number> => {
    const { child, exited } = startProgram(executable, [SCRIPT], {});
    child.stdin.end(JSON.stringify(job));
    const { status, stdout, stderr } = await exited;
    if (status !== 0) throw new Error(stderr);
    const times: number[] = JSON.parse(stdout);
    return (times.length * 1000) / times.reduce((sum, ms) => sum + ms);
  };
  return (await Promise.all(Array.from({ length: processes }, rate))).reduce((sum, each) => sum + each);
}
