import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { openLedger } from "../engine/ledger/open.ts";
import { isAlive, startProgram } from "./processes.ts";
import { tempDir } from "./temp-dir.ts";

/** A whole run is acknowledged in about this many writes. */
const WRITES_IN_A_RUN = 36;

export interface CrashReport {
  kills: number;
  payments: number;
  unknownOutcomes: number;
  faults: string[];
}

/** Park and Miller's generator. */
function seeded(seed: number): () => number {
  let state = seed;
  return () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
}

async function outlives(pid: number): Promise<boolean> {
  for (let tries = 0; tries < 200 && isAlive(pid); tries++) await sleep(25);
  return isAlive(pid);
}

/** Kills a host with SIGKILL at seeded points until that has struck `kills` live runs, continuing the run each time. */
export async function crashRepeatedly(kills: number, seed: number): Promise<CrashReport> {
  const [home, effects] = [tempDir(), tempDir({ payments: "" })];
  const random = seeded(seed);
  const ledger = await openLedger(home);
  const report: CrashReport = { kills: 0, payments: 0, unknownOutcomes: 0, faults: [] };
  while (report.kills < kills && report.faults.length === 0) {
    const [afterWrites, delayMs] = [1 + Math.floor(random() * WRITES_IN_A_RUN), random() ** 3 * 40];
    const { child, exited, soFar } = startProgram(
      process.execPath,
      [join(import.meta.dirname, "crash-host.ts"), home, effects],
      {},
    );
    child.stdout.on("data", () => {
      if (soFar.stdout.split("acknowledged").length > afterWrites) setTimeout(() => child.kill("SIGKILL"), delayMs);
    });
    const { status, stdout, stderr } = await exited;
    if (status) report.faults.push(`The host failed: ${stderr}`);
    const [, runId = "", acknowledged] = [...stdout.matchAll(/^acknowledged (\w+) (\d+)$/gm)].at(-1) ?? [];
    const stored = (await ledger.findRuns(runId))[0]?.events ?? 0;
    if (!(stored >= Number(acknowledged)))
      report.faults.push(`Run ${runId} has ${stored} of ${acknowledged} acknowledged events.`);
    for (const [, pid] of stdout.matchAll(/^child (\d+)$/gm))
      if (await outlives(Number(pid))) report.faults.push(`Process ${pid} is an orphan.`);
    report.kills += (await ledger.recover()).length;
  }
  const payments = readFileSync(join(effects, "payments"), "utf8").split("\n").filter(Boolean);
  report.payments = payments.length;
  report.unknownOutcomes = (await ledger.runs({ limit: -1 })).reduce((sum, run) => sum + run.unsettled_calls, 0);
  report.faults.push(
    ...payments.filter((line, index) => payments.indexOf(line) < index).map((line) => `Paid twice: ${line}`),
  );
  report.faults.push(...(await ledger.verify()).faults.map(({ message }) => message));
  await ledger.close();
  return report;
}
