import { availableParallelism, cpus } from "node:os";
import { parseArgs } from "node:util";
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
  "caching",
  "stalls",
  "workspace",
  "window",
  "batches",
];

const { values, positionals } = parseArgs({ allowPositionals: true, options: { corpora: { type: "string" } } });
const named = positionals.filter((word) => BENCHMARKS.includes(word));
const options: BenchOptions = { corpora: values.corpora ?? positionals.find((word) => !BENCHMARKS.includes(word)) };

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
