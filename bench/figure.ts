import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

export interface BenchOptions {
  /** A folder of JSON Lines files of model-written programs, or one such file. */
  corpora: string | undefined;
  /** How often a batch is killed. */
  kills?: number;
}

export interface Figure {
  name: string;
  /** The measurement with its unit, and whatever it was compared with in the same run. */
  measured: string;
  target?: { text: string; met: boolean };
}

export function percentile(samples: readonly number[], fraction: number): number {
  const sorted = samples.toSorted((a, b) => a - b);
  return sorted[Math.max(0, Math.ceil(sorted.length * fraction) - 1)] ?? Number.NaN;
}

export function median(samples: readonly number[]): number {
  return percentile(samples, 0.5);
}

export async function timed(work: () => unknown): Promise<number> {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

export async function samples(count: number, work: (index: number) => unknown): Promise<number[]> {
  const times: number[] = [];
  for (let index = 0; index < count; index++) times.push(await timed(() => work(index)));
  return times;
}

export const short = (value: number): string =>
  Number(value.toPrecision(3)).toLocaleString("en-US", { maximumSignificantDigits: 3 });

/** The median, with the least and the most. */
export const spread = (values: readonly number[]): string =>
  `${short(median(values))} (${short(Math.min(...values))} to ${short(Math.max(...values))})`;

export function atMost(name: string, value: number, limit: number, unit: string, detail = ""): Figure {
  return {
    name,
    measured: `${short(value)} ${unit}${detail && ` (${detail})`}`,
    target: { text: `at most ${limit}`, met: value <= limit },
  };
}

/** Holds the ratio of two times, in milliseconds, under a limit. */
export function ratioAtMost(name: string, ours: number, theirs: number, limit: number): Figure {
  return atMost(name, ours / theirs, limit, "times", `${short(ours)} ms against ${short(theirs)} ms`);
}

/** The live heap, after a collection. */
export function heapMegabytes(): number {
  setFlagsFromString("--expose-gc");
  runInNewContext("gc")();
  return process.memoryUsage().heapUsed / 1e6;
}
