import { availableParallelism, cpus } from "node:os";
import { parseArgs } from "node:util";
import { z } from "zod";
import { removeTempDirs } from "../testing/temp-dir.ts";
import type { BenchOptions, Figure } from "./figure.ts";

const BENCHMARKS = [
  "sandbox",
  "confined",
  "oversight",
  "gate",
  "steps",
  "plans",
  "ledger",
  "reports",
  "crashes",
  "outside",
  "gateway",
  "caching",
  "stalls",
  "workspace",
  "window",
  "batches/window",
  "batches/steps",
  "batches/kills",
  "batches/at-once",
  "batches/memory",
];

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { corpora: { type: "string" }, kills: { type: "string" } },
});
/** A section's name stands for all its parts. */
const namedBy = (word: string): string[] => BENCHMARKS.filter((name) => name === word || name.startsWith(`${word}/`));
const named = positionals.flatMap(namedBy);
const options: BenchOptions = {
  corpora: values.corpora ?? positionals.find((word) => namedBy(word).length === 0),
  kills: z.coerce.number().int().min(1).optional().parse(values.kills),
};

console.log(`${cpus()[0]?.model}, ${availableParallelism()} cores, ${process.platform}, Node ${process.version}`);
for (const name of named.length > 0 ? named : BENCHMARKS) {
  const benchmark: { run(options: BenchOptions): Promise<Figure[]> } = await import(`./${name}.ts`);
  console.log(`\n${name}`);
  for (const { name: figure, measured, target } of await benchmark.run(options)) {
    const verdict = target ? ` [${target.met ? "met" : "MISSED"}: ${target.text}]` : "";
    console.log(`  ${figure}: ${measured}${verdict}`);
    if (target && !target.met) process.exitCode = 1;
  }
  removeTempDirs();
}
