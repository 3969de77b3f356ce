export interface BenchOptions {
  /** A folder of JSON Lines files of model-written programs, or one such file. */
  corpora: string | undefined;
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
