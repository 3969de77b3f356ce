import { statSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import type { ConfinedTask } from "../../run/confined-task.ts";
import type { ProgramLaunch } from "../../run/program.ts";
import { type Spawned, spawnTracked } from "../../sandbox/process.ts";
import { trustedPath } from "../../workspace/confined/toolchains.ts";
import { isInside, realLocation } from "../../workspace/paths.ts";
import { looksSecret } from "../../workspace/secrets.ts";

export const PROGRAM = "the program";

const quoted = (word: string): string => `'${word.replaceAll("'", "'\\''")}'`;

/** The words of a command as a person would type them. */
export const commandLine = (words: readonly string[]): string =>
  words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : quoted(word))).join(" ");

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

export function startUnconfined(
  { command, args, cwd }: ProgramLaunch,
  env: NodeJS.ProcessEnv,
  terminal: boolean,
): Spawned {
  return spawnTracked(command, args, { env, cwd, tether: true, terminal: terminal ? "foreground" : undefined });
}

/**
 * Starts a program as a `shell` command is started. A person has typed its command, so it is the program that they
 * mean, and the files that it names can be read wherever they lie.
 */
export async function startConfined(
  { command, args, cwd }: ProgramLaunch,
  env: Record<string, string>,
  terminal: boolean,
  { confined, dataFolder }: { confined: ConfinedTask; dataFolder: string },
): Promise<Spawned> {
  const workspace = await confined.workspace();
  const here = isInside(workspace.cwd, realLocation(cwd)) ? realLocation(cwd) : workspace.cwd;
  const read: string[] = [];
  const reachable = (word: string): string => {
    const path = resolve(cwd, word);
    const real = isFile(path) ? realLocation(path) : null;
    if (!real || looksSecret(basename(real)) || isInside(realLocation(dataFolder), real)) return word;
    if (isInside(workspace.cwd, path)) return here === realLocation(cwd) ? word : path;
    // A link that an agent has left in the workspace opens nothing.
    if (isInside(workspace.cwd, realLocation(dirname(path)))) return path;
    read.push(path, real);
    return path;
  };
  const onPath = trustedPath([workspace.cwd])
    .map((folder) => resolve(folder, command))
    .find(isFile);
  const ownEnvironment = process.env.VIRTUAL_ENV && isInside(workspace.cwd, realLocation(process.env.VIRTUAL_ENV));
  const program = command.includes("/") ? reachable(command) : (!ownEnvironment && onPath) || command;
  const folder = dirname(program);
  const toolchain = basename(folder) === "bin" && read.includes(program) ? folder : undefined;
  const line = `cd ${quoted(here)} && exec ${[program, ...args.map(reachable)].map(quoted).join(" ")}`;
  const launch = { command: line, what: PROGRAM, env, toolchain, read, terminal, piped: !terminal };
  return workspace.spawn(launch, await workspace.guards());
}
