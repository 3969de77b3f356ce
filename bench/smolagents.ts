import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { devPython } from "../testing/dev-python.ts";

export function smolagentsTimes(job: {
  kind: "executor" | "agent";
  code: string;
  times: number;
  steps?: number;
}): number[] {
  return JSON.parse(
    execFileSync(devPython(), [join(import.meta.dirname, "smolagents_times.py")], {
      input: JSON.stringify(job),
      encoding: "utf8",
    }),
  );
}
