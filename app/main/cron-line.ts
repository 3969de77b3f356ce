import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { z } from "zod";
import { Halt, type Refusal } from "../../engine/core/halt.ts";
import { nodeProgram } from "../../engine/core/newer-node.ts";
import { PACKAGED_COMMAND } from "../../engine/core/own-command.ts";
import type { CronLine } from "../shared/ipc.ts";
import { lastingCommand, pathFolders } from "./command-line.ts";

const NIGHTLY = "0 2 * * *";
/** Vixie cron, which Debian and macOS have, takes a command of under 1,000 bytes. */
const LONGEST_COMMAND = 990;
const CRON_PATH = ["/usr/bin", "/bin"];
const TRIAL_MS = 60_000;

export interface CronJob {
  plan: string;
  home: string;
  model: string | null;
}

const Why = z.object({ code: z.string(), message: z.string(), suggested_action: z.string() });
const DryRun = z.union([
  z
    .object({ preflight: z.object({ findings: z.array(Why.extend({ severity: z.string() })) }) })
    .transform(({ preflight }) => preflight.findings.filter(({ severity }) => severity === "stops")),
  z.object({ error: Why }).transform(({ error }) => [error]),
]);

/** A `%` stands outside the quotes as `\%`, which means the same to a shell whether or not cron has read it first. */
function quoted(word: string): string {
  if (/[\r\n]/.test(word))
    throw new Halt("G6_E_INPUT_VALIDATION", "A cron line cannot hold a name with a line break.", "Rename it.");
  return /^[\w/.:=+-]+$/.test(word) ? word : `'${word.replace(/['%]/g, "'\\$&'")}'`;
}

function commandOf({ plan, home, model }: CronJob, path: string[]): string {
  const python = process.env.HOLDPOINT_PYTHON;
  const variables = { HOLDPOINT_HOME: home, PATH: path.join(":"), ...(python && { HOLDPOINT_PYTHON: python }) };
  return [
    ...Object.entries(variables).map(([name, value]) => `${name}=${quoted(value)}`),
    ...[
      ...(PACKAGED_COMMAND ? [] : [nodeProgram()]),
      lastingCommand(),
      "run",
      plan,
      ...(model === null ? [] : [`--model=${model}`]),
    ].map(quoted),
  ].join(" ");
}

/** A dry run, with no more of an environment than cron gives. */
function tryOut(command: string): Promise<Refusal[]> {
  const options = { env: { HOME: homedir(), PATH: CRON_PATH.join(":") }, cwd: "/", timeout: TRIAL_MS };
  return new Promise((resolve) =>
    execFile("/bin/sh", ["-c", `${command} --json`], { ...options, maxBuffer: 2 ** 26 }, (_error, stdout, stderr) => {
      try {
        resolve(DryRun.parse(JSON.parse(stdout)));
      } catch {
        const message = `The dry run gave no result. ${stderr.slice(-300)}`.trim();
        resolve([{ code: "G6_E_AGENT_FAILED", message, suggested_action: "Try the command at a terminal." }]);
      }
    }),
  );
}

/** It names no key or other secret. The PATH is the app's, so that servers and Python are found as they are here. */
export async function cronLine(job: CronJob): Promise<CronLine> {
  const live = ` --live --park >> ${quoted(join(job.home, "cron.log"))} 2>&1`;
  const path = [...new Set([...pathFolders(), ...CRON_PATH])].filter((folder) => existsSync(folder));
  const tooLong = (): boolean => Buffer.byteLength(commandOf(job, path) + live) > LONGEST_COMMAND;
  for (const folder of path.toReversed())
    if (!CRON_PATH.includes(folder) && tooLong()) path.splice(path.indexOf(folder), 1);
  if (tooLong())
    throw new Halt("G6_E_INPUT_VALIDATION", "The line would be too long for cron.", "Move the plan to a shorter path.");
  const command = commandOf(job, path);
  return { line: `${NIGHTLY} ${command}${live}`, problems: await tryOut(command) };
}
