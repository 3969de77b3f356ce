import { accessSync, constants, existsSync, statSync } from "node:fs";
import { basename, delimiter, isAbsolute, join, resolve } from "node:path";
import { getDefaultEnvironment } from "@modelcontextprotocol/client/stdio";
import type { McpServerSettings } from "../../settings/schema.ts";
import { expandHome, isInside, physicalLocation, realLocation } from "../../workspace/paths.ts";
import { PROJECT_OPTION, WORKSPACE } from "./workspace.ts";

/** These take their packages, settings or program from the folder that they start in. */
const LAUNCHER =
  /^(npx|npm|pnpm|pnpx|yarn|bun|bunx|deno|tsx|ts-node|uv|pipx|poetry|pipenv|pdm|hatch|pixi|bundle|go|cargo|dotnet|mvn|gradle|make|env|cmd)$/;
const RUNS_PACKAGE = /^(np|pnp|bun|uv)x$/;
const INTERPRETER = /^(node(js)?|py|(python|pypy|ruby|perl|php)[\d.]*|java|(ba|da|z)?sh|pwsh|powershell)$/;
/** Options that load code by a name, which is looked up from the working folder. */
const LOADS_BY_NAME = /^(-[mcer].|--(import|require|loader|experimental-loader|eval|run)=)/;
const SCRIPT = /\.([cm]?[jt]s|py|rb|pl|php|sh|ps1|jar|dll)$/i;
const WINDOWS_PROGRAM = /\.(com|exe|bat|cmd)$/i;

export interface Launch {
  command: string;
  args: string[];
  env: NodeJS.ProcessEnv;
  cwd: string | undefined;
}

export interface Place {
  /** That of the agent which the server is started for. */
  workspace: string | null;
  /** Every workspace of the run so far. */
  written: readonly string[];
}

export function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

/** The files that a command may mean. On Windows, the `npx` that lies beside `npx.cmd` is a script for other systems. */
const filesOf = (command: string): string[] =>
  process.platform !== "win32" || WINDOWS_PROGRAM.test(command)
    ? [command]
    : [".com", ".exe", ".bat", ".cmd"].map((ending) => command + ending);

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

function agentsWrite({ written }: Place, path: string): boolean {
  const forms = [resolve(path), realLocation(path), physicalLocation(process.cwd(), path)];
  return written.some((folder) => forms.some((form) => isInside(folder, form)));
}

/** A relative entry is made absolute, or it would follow the server into its own working folder. */
function searchPath(path: string, place: Place): string[] {
  return path
    .split(delimiter)
    .map((entry) => resolve(entry))
    .filter((entry) => !agentsWrite(place, entry));
}

function findProgram(command: string, folders: string[], from: string, place: Place): string {
  if (isAbsolute(command)) return command;
  const bases = basename(command) === command ? folders : [from];
  const candidates = bases.flatMap((base) => filesOf(join(base, command)));
  const found = candidates.find((path) => isProgram(path) && !agentsWrite(place, path));
  if (found) return found;
  throw new Error(
    `${command} was not found${place.written.length > 0 ? " outside the workspace" : ""}; give its full path`,
  );
}

/** Why an interpreter or a package runner would take the server's code from a workspace, if it would. */
function lookupFault(command: string, args: string[], cwd: string, place: Place): string | null {
  const name = basename(command).toLowerCase().replace(WINDOWS_PROGRAM, "");
  const startsThere = agentsWrite(place, cwd);
  const advice = "give the full path of the server's own program, or a cwd outside the workspace";
  const fault = `${name} would look for the server's code in the workspace, where agents write; ${advice}`;
  // A full path that the person wrote is their choice, and no look-up.
  const leadsThere = (arg: string): boolean =>
    arg.includes(WORKSPACE) || (!isAbsolute(arg) && (startsThere || agentsWrite(place, resolve(cwd, arg))));
  if (![INTERPRETER, LAUNCHER, RUNS_PACKAGE].some((kind) => kind.test(name))) return null;
  if (args.some((arg) => SCRIPT.test(arg) && leadsThere(arg))) return fault;
  if (INTERPRETER.test(name)) {
    const at = args.findIndex((arg) => !arg.startsWith("-"));
    const options = at < 0 ? args : args.slice(0, at);
    const loads = options.some((option) => option.includes(WORKSPACE) || (startsThere && LOADS_BY_NAME.test(option)));
    return loads || leadsThere(args[at] ?? ".") ? fault : null;
  }
  // What follows the package's name is the server's own.
  const named = RUNS_PACKAGE.test(name)
    ? args.findIndex((arg, index) => !arg.startsWith("-") && !PROJECT_OPTION.test(args[index - 1] ?? ""))
    : -1;
  const projects = args.slice(0, named < 0 ? undefined : named).flatMap((arg, index) => {
    const [option = "", value] = arg.split("=");
    return PROJECT_OPTION.test(option) ? (value ?? args[index + 1] ?? []) : [];
  });
  // uvx installs each tool apart, whatever project it is started in.
  return (startsThere && name !== "uvx") || projects.some(leadsThere) ? fault : null;
}

/** Throws if a server's program, script or folder is not there. What lies in a workspace may yet be made. */
export function requireProgram(settings: McpServerSettings, workspaces: readonly string[]): void {
  const { command = "", args, env, pass_env } = settings;
  const comesLater = (path: string): boolean =>
    path.includes(WORKSPACE) || agentsWrite({ workspace: null, written: workspaces }, expandHome(path));
  const cwd = settings.cwd === undefined || comesLater(settings.cwd) ? process.cwd() : expandHome(settings.cwd);
  if (!isFolder(cwd)) throw new Error(`its cwd, ${cwd}, is not a folder`);
  if (command.includes(WORKSPACE)) return;
  const anywhere = { workspace: null, written: [] };
  const path = (pass_env.includes("PATH") ? undefined : env?.PATH) ?? process.env.PATH ?? "/usr/bin:/bin";
  const program = findProgram(command, searchPath(path, anywhere), cwd, anywhere);
  if (!comesLater(program) && !filesOf(program).some(isProgram)) throw new Error(`there is no program at ${program}`);
  const [script = ""] = INTERPRETER.test(basename(program).replace(WINDOWS_PROGRAM, "")) ? args : [];
  if (SCRIPT.test(script) && isAbsolute(script) && !comesLater(script) && !existsSync(script))
    throw new Error(`its script, ${script}, is not there`);
}

/** How a `command` server is started. Throws rather than look for its program where agents write. */
export function launchOf(settings: McpServerSettings, place: Place): Launch {
  const { command = "", args, pass_env } = settings;
  const fill = (text: string): string => {
    if (text.includes(WORKSPACE) && place.workspace === null)
      throw new Error(`its settings say ${WORKSPACE}, and the agent has no workspace`);
    return text.split(WORKSPACE).join(place.workspace ?? "");
  };
  if (command.includes(WORKSPACE)) throw new Error("its command may not lie in the workspace, where agents write");
  const cwd = settings.cwd === undefined ? undefined : resolve(expandHome(fill(settings.cwd)));
  if (cwd !== undefined && !isFolder(cwd)) throw new Error(`its cwd, ${cwd}, is not a folder`);
  const fault = lookupFault(command, args, cwd ?? process.cwd(), place);
  if (fault) throw new Error(fault);

  const passed = Object.fromEntries(pass_env.map((name) => [name, process.env[name] ?? settings.env?.[name]]));
  const env: NodeJS.ProcessEnv = { ...getDefaultEnvironment(), ...settings.env, ...passed };
  // Otherwise a script such as npx.cmd looks for `node` in the working folder first.
  if (process.platform === "win32") env.NoDefaultCurrentDirectoryInExePath = "1";
  // The server's own PATH is narrowed too: `#!/usr/bin/env node` looks there.
  const folders = searchPath(env.PATH ?? "/usr/bin:/bin", place);
  const from = cwd === undefined || agentsWrite(place, cwd) ? process.cwd() : cwd;
  return {
    command: findProgram(command, folders, from, place),
    args: args.map(fill),
    // An empty PATH would mean the working folder.
    env: { ...env, PATH: folders.join(delimiter) || "/usr/bin" },
    cwd,
  };
}
