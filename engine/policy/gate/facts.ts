import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { runsUnasked } from "../../workspace/autorun.ts";
import {
  expandHome,
  isInside,
  LONGEST_PATH,
  type NamedPath,
  physicalLocation,
  realLocation,
} from "../../workspace/paths.ts";
import { looksSecret } from "../../workspace/secrets.ts";
import type { ToolCall } from "../approvals/requests.ts";
import type { ToolFacts } from "./effects.ts";
import type { Repeat } from "./history.ts";
import { readShellLine, type ShellCommand } from "./shell/read-line.ts";

/** Each path costs a look at the disk, on the thread that holds the kill switch. */
const MOST_PATHS = 1000;
const HOME_VARIABLE = /\$\{?HOLDPOINT_HOME\b/;

type Arguments = ToolCall["arguments"];

/** The way in: `plan` for Holdpoint's own agents, `library` for the client, `gateway` for a wrapped program. */
export type Source = "plan" | "library" | "hook" | "proxy" | "gateway";

export interface Permissions {
  workspace: string | null;
  read_files: boolean;
  write_files: boolean;
  shell: boolean;
  network: boolean;
}

/** What a way in knows of a tool. */
export interface ToolProfile {
  facts: ToolFacts;
  /** `server.tool`, where the caller spells it otherwise. */
  alias?: string;
  /** The arguments that make two calls the same one. Without it, all of them. */
  onceBy?: readonly string[];
  /** Set when its `command` is a shell line. `bash`: it is run as we read it, so a line that only reads may pass. */
  shell?: "bash" | "other";
  paths(args: Arguments): NamedPath[];
  /** Arguments that may be paths, of a tool that does not work on files. They can only make a verdict stricter. */
  possiblePaths?(args: Arguments): NamedPath[];
  bytesToWrite?(args: Arguments): number;
  /** A diff for the card. */
  preview?(args: Arguments, paths: readonly PathFacts[]): Promise<string | undefined>;
  /** Why a person's edit does not fit the tool. Without it, a call cannot be edited. */
  editFault?(edited: Arguments, original: Arguments): string | null;
  /** What an MCP server says of its own tool. */
  claims?: Record<string, unknown>;
  /** The node whose agent declares the tool. */
  declaredBy?: string;
}

/** Where a call is made, and under which terms. */
export interface CallSite {
  source: Source;
  dataFolder: string;
  /** The workspace or the working folder. */
  folder: string | null;
  /** For a program that may start a relative path elsewhere than at `folder`: the folders that it was given. */
  roots?: readonly string[];
  /** Null for an outside agent that declares no tools. */
  permissions: Permissions | null;
  allowed_tools: readonly string[];
}

export interface PathFacts extends Omit<NamedPath, "deep"> {
  real: string;
  /** The absolute path as named, where a link makes it differ from the real one. */
  named?: string;
  deep?: true;
  exists?: true;
  secret?: true;
  /** Other programs run it unasked. */
  autorun?: true;
  data_folder?: true;
  /** The call may not mean this path. It counts against the call, and never for it. */
  possible?: true;
}

export type CommandFacts = Omit<ShellCommand, "paths"> & { paths: PathFacts[] };

/** All that a decision rests on besides the call and the rules. It is recorded, so it can be decided again. */
export interface CallFacts {
  source: Source;
  alias: string | null;
  /** Null when the agent does not declare the tool. */
  tool: ToolFacts | null;
  permissions: Permissions | null;
  /** Whether the trusted policy's `allowed_tools` lets it be called. */
  allowed: boolean;
  folder: string | null;
  paths: PathFacts[];
  /** The simple commands in its `command`. `unreadable` is for a shell line that could not be parsed. */
  commands: CommandFacts[] | "unreadable" | null;
  is_shell: boolean;
  /** Whether its command spells out the data folder anywhere. */
  names_data_folder: boolean;
  undoable: boolean;
  /** Why not, for a call that may change files in its workspace. */
  not_undoable?: string;
  /** True only in older records, from when a provider's id named a call. */
  reused: boolean;
  /** Why a ceiling leaves no room for this call, if one does. */
  ceiling: string | null;
  repeat: Repeat | null;
}

/** The facts of a call about which nothing is known, and nothing is amiss. */
export const PLAIN_FACTS: CallFacts = {
  source: "plan",
  alias: null,
  tool: null,
  permissions: null,
  allowed: true,
  folder: null,
  paths: [],
  commands: null,
  is_shell: false,
  names_data_folder: false,
  undoable: false,
  reused: false,
  ceiling: null,
  repeat: null,
};

export function allPaths({ paths, commands }: Pick<CallFacts, "paths" | "commands">): PathFacts[] {
  return Array.isArray(commands) ? [...paths, ...commands.flatMap((command) => command.paths)] : paths;
}

/** A project may be called anything, so only the way from its folder counts, unless that lies in one like `.ssh`. */
function isSecret(path: string, { folder, source }: CallSite): boolean {
  if (folder === null || !isInside(folder, path)) return looksSecret(path);
  const hidden = source === "plan" ? [] : folder.split(sep).filter((part) => part.startsWith("."));
  return looksSecret(relative(folder, path)) || hidden.some((part) => looksSecret(join(part, "file")));
}

function inspect({ path, use, deep }: NamedPath, named: string, real: string, site: CallSite): PathFacts {
  const forms = named === real ? [real] : [named, real];
  const { dataFolder } = site;
  return {
    path,
    use,
    real,
    ...(named !== real && { named }),
    ...(deep && { deep }),
    ...(existsSync(real) && { exists: true }),
    ...(forms.some((form) => isSecret(form, site)) && { secret: true }),
    ...(use !== "read" && forms.some(runsUnasked) && { autorun: true }),
    ...((isInside(dataFolder, real) || (deep && isInside(real, dataFolder))) && { data_folder: true }),
  };
}

/** Programs differ on whether `link/..` follows the link first, so another program's path is judged both ways. */
function locate(given: NamedPath, base: string, site: CallSite): PathFacts[] {
  if (given.path.length > LONGEST_PATH) throw new Error(`A path may have ${LONGEST_PATH} characters.`);
  const path = site.source === "plan" ? given.path : expandHome(given.path);
  const named = resolve(base, path);
  const reals = new Set([realLocation(named)]);
  if (path.includes("..")) reals.add(physicalLocation(base, path));
  return [...reals].map((real) => inspect(given, named, real, site));
}

const asPossible = (paths: PathFacts[]): PathFacts[] =>
  paths.filter(({ exists, data_folder }) => exists || data_folder).map((path) => ({ ...path, possible: true }));

/** A server's root cannot be known for sure. Could this relative path lead into the data folder from one above it? */
function towardsDataFolder(given: NamedPath, site: CallSite): PathFacts[] {
  for (let above = site.dataFolder; above !== dirname(above); ) {
    above = dirname(above);
    const named = resolve(above, given.path);
    if (isInside(site.dataFolder, named)) return asPossible([inspect(given, named, named, site)]);
  }
  return [];
}

function pathFacts(given: NamedPath, site: CallSite): PathFacts[] {
  const { roots, folder } = site;
  const here = folder ?? process.cwd();
  if (!roots || isAbsolute(expandHome(given.path))) return locate(given, here, site);
  const bases = roots.length > 0 ? roots : [here];
  return [
    ...bases.flatMap((base) => locate(given, base, site)),
    ...(bases.includes(here) ? [] : asPossible(locate(given, here, site))),
    ...towardsDataFolder(given, site),
  ];
}

function commandFacts(line: string, { shell }: ToolProfile, site: CallSite): CallFacts["commands"] {
  const commands = readShellLine(line, site.folder ?? process.cwd());
  if (!commands) return shell ? "unreadable" : null;
  return commands.map((command) => ({
    ...command,
    cwd: command.cwd && realLocation(command.cwd),
    reads: command.reads && shell === "bash",
    paths: command.paths.flatMap((path) => {
      const shown =
        site.folder && isInside(site.folder, path.path) ? relative(site.folder, path.path) || "." : path.path;
      return locate(path, sep, site).map((facts) => ({ ...facts, path: shown }));
    }),
  }));
}

/** `~/.holdpoint-notes` only starts like the data folder. */
function spellsOut(line: string, folder: string): boolean {
  const [, ...rests] = line.split(folder);
  return rests.some((rest) => !/^[\w-]/.test(rest));
}

/** Looks at the disk for all that the gate needs to know of a call. What depends on the run is left for its caller. */
export function gatherFacts(call: ToolCall, tool: ToolProfile | null, given: CallSite): CallFacts {
  const real = (folder: string): string => realLocation(resolve(folder));
  const site = { ...given, dataFolder: real(given.dataFolder), folder: given.folder && real(given.folder) };
  const { command } = call.arguments;
  const line = tool && typeof command === "string" ? command : null;
  const [named, possible] = [tool?.paths(call.arguments) ?? [], tool?.possiblePaths?.(call.arguments) ?? []];
  if (named.length + possible.length > MOST_PATHS) throw new Error(`A call may name at most ${MOST_PATHS} paths.`);
  const spellings = [given.dataFolder, site.dataFolder].flatMap((path) => [path, path.replace(homedir(), "~")]);
  const names = [call.tool, tool?.alias];
  return {
    ...PLAIN_FACTS,
    source: site.source,
    alias: tool?.alias ?? null,
    tool: tool?.facts ?? null,
    permissions: site.permissions,
    allowed: site.allowed_tools.length === 0 || site.allowed_tools.some((name) => names.includes(name)),
    folder: site.folder,
    paths: [
      ...named.flatMap((path) => pathFacts(path, site)),
      ...asPossible(possible.flatMap((path) => pathFacts(path, { ...site, roots: site.roots ?? [] }))),
    ],
    commands: tool && line !== null ? commandFacts(line, tool, site) : null,
    is_shell: tool?.shell !== undefined,
    names_data_folder: line !== null && (HOME_VARIABLE.test(line) || spellings.some((each) => spellsOut(line, each))),
  };
}
