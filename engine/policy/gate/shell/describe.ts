import type { NamedPath } from "../../../workspace/paths.ts";
import type { ShellCommand } from "./command.ts";
import { type Folders, movedTo } from "./folders.ts";
import { pathsInCode } from "./guess-paths.ts";
import { distinct, expandGlobs, locateAll } from "./locate.ts";
import { guessed, operandPaths } from "./operands.ts";
import { PROGRAMS, TAKES_PROSE } from "./program-table.ts";
import type { Reading, Redirected } from "./reading.ts";
import { onlyReads } from "./reads.ts";
import type { Arg } from "./words.ts";
import { TRANSPARENT } from "./wrapper-table.ts";
import { type Launch, type Peeled, programOf } from "./wrappers.ts";

/** A simple command, taken out of its syntax. */
export interface Call {
  text: string;
  args: Arg[];
  /** The values of the variables that it sets. */
  assigned: Arg[];
  peeled: Peeled;
  stdin: string | null;
  redirected: Redirected;
  /** False if something other than its arguments keeps it from being known. */
  known: boolean;
}

/** Stands for the table that `crontab` replaces without naming it. */
const CRON_TABLE = "/var/spool/cron/crontabs";
/** A process's environment, which holds secrets. */
const isEnvironment = (path: string): boolean => path.endsWith("environ") && path.includes("/proc/");

export function foldersOf(launch: Launch, folders: Folders, reading: Reading): Folders {
  return launch.moves.reduce((from, target) => movedTo(from, target, reading.disk), folders);
}

/** Adds a command to those of the line. */
export function record(call: Call, folders: Folders, reading: Reading): void {
  reading.budget.spend("commands");
  reading.budget.spend("paths", call.redirected.paths.length);
  const { args, peeled, redirected } = call;
  const known = call.known && !reading.altered && !peeled.hidden && redirected.known && args.every((arg) => arg.known);
  const paths = [...redirected.paths];
  let reads = known && !redirected.writes;
  for (const launch of peeled.launches) {
    for (const folder of foldersOf(launch, folders, reading)) {
      // In an unknown folder a relative name still tells something, so it is placed where the line started.
      const found = inspect(launch, call.stdin, folder ?? reading.start, reading);
      paths.push(...found.paths);
      reads &&= found.reads && (folder !== null || found.paths.length === 0);
    }
  }
  const values = [...call.assigned, ...(known ? [] : valuesUsed(call.text, reading))];
  for (const folder of values.length > 0 ? folders.map((place) => place ?? reading.start) : []) {
    const { words } = expandGlobs(values, folder, reading);
    paths.push(...locateAll(guessed(words, folder, reading.disk), folder, reading));
  }
  const command: ShellCommand = {
    text: call.text,
    words: known ? args.map((arg) => arg.text) : null,
    forms: formsOf(peeled),
    reads: reads && !paths.some(({ path }) => isEnvironment(path)),
    redirects: redirected.writes,
    cwd: folders.length === 1 ? (folders[0] ?? null) : null,
    paths: distinct(paths),
  };
  reading.commands.push(command);
}

function valuesUsed(text: string, reading: Reading): Arg[] {
  if (reading.variables.size === 0) return [];
  const used = new Set(Array.from(text.matchAll(/\$\{?(\w+)/g), (match) => match[1] ?? ""));
  return [...used].flatMap((name) => reading.variables.get(name) ?? []);
}

function formsOf({ launches, hidden }: Peeled): ShellCommand["forms"] {
  const forms: ShellCommand["forms"] = launches.flatMap(({ args }) => {
    const program = programOf(args);
    return program === null ? [] : [[program, ...args.slice(1).map((arg) => (arg.known ? arg.text : null))]];
  });
  return hidden ? [...forms, [null]] : forms;
}

function inspect(
  launch: Launch,
  stdin: string | null,
  folder: string,
  reading: Reading,
): { paths: NamedPath[]; reads: boolean } {
  const program = programOf(launch.args) ?? "";
  const written = launch.args[0]?.value ?? "";
  const { words, bases, plain } = expandGlobs(launch.own ?? launch.args.slice(1), folder, reading);
  const named = operandPaths(program, words, folder, reading.disk);
  const row = PROGRAMS.get(program);
  const use = row?.operands === "change" ? "change" : row?.reads && onlyReads(program, words) ? "read" : "unknown";
  named.push(...bases.map((path): NamedPath => ({ path, use, deep: true })));
  if (program === "crontab" && words.join(" ") !== "-l") named.push({ path: CRON_TABLE, use: "change", deep: false });
  if (written.includes("/")) named.push({ path: written, use: "read", deep: false });
  if (stdin !== null && !row && launch.own === null && program !== "git" && !TAKES_PROSE.has(program)) {
    named.push(...pathsInCode(stdin).map((path): NamedPath => ({ path, use: "unknown", deep: false })));
  }
  // The commands of a script are listed and judged on their own. Other shells do not parse quite as bash does.
  const handsOn =
    TRANSPARENT.has(program) || (program === "bash" && words.length === 1 && /^-l?c$/.test(words[0] ?? ""));
  const reads = plain && written === program && (launch.own ? handsOn : onlyReads(program, words));
  return { paths: locateAll(named, folder, reading), reads };
}
