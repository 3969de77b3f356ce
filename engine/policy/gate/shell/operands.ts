import { homedir } from "node:os";
import { basename } from "node:path";
import type { NamedPath } from "../../../workspace/paths.ts";
import type { Disk } from "./disk.ts";
import { gitCall, gitPaths } from "./git.ts";
import { guessPaths, looksLikePath, pathsInCode } from "./guess-paths.ts";
import { has, isOneOf, isOption, names, parseOptions, valuesOf } from "./options.ts";
import {
  FIND_NAMES,
  FIND_WRITES,
  GIT_GREP,
  PROGRAMS,
  PROSE_OPTIONS,
  type Program,
  TAKES_PROSE,
} from "./program-table.ts";
import { onlyReads } from "./reads.ts";
import { UNKNOWN, withHome } from "./words.ts";
import { FIND_RUNS } from "./wrapper-table.ts";

const IN_PLACE = names("-i -I --in-place");
const TARGET = names("-t --target-directory");
const FILTERS = names("-g --glob --iglob --include");

function named(paths: readonly string[], use: NamedPath["use"], deep = false): NamedPath[] {
  return paths.map((path) => ({ path, use, deep }));
}

/** The files that a program's arguments name, absolute or relative to `folder`. They may hold unknown parts. */
export function operandPaths(program: string, args: readonly string[], folder: string, disk: Disk): NamedPath[] {
  if (program === "git") return ofGit(args, folder, disk);
  if (program === "find") return ofFind(args);
  if (program === "dd") {
    return args.flatMap((word) =>
      /^[io]f=/.test(word) ? named([withHome(word.slice(3))], word[0] === "i" ? "read" : "change") : [],
    );
  }
  const row = PROGRAMS.get(program);
  if (row) return ofKnown(program, row, args, folder, disk);
  const isProse = (word: string, at: number): boolean =>
    PROSE_OPTIONS.has(args[at - 1] ?? "") || PROSE_OPTIONS.has(word.split("=", 1)[0] ?? "");
  return guessed(TAKES_PROSE.has(program) ? args.filter((word, at) => !isProse(word, at)) : args, folder, disk);
}

export function guessed(words: readonly string[], folder: string, disk: Disk): NamedPath[] {
  return named(
    words.flatMap((word) => guessPaths(word, folder, disk)),
    "unknown",
  );
}

function ofKnown(program: string, row: Program, args: readonly string[], folder: string, disk: Disk): NamedPath[] {
  const { options, operands } = parseOptions(program === "jq" ? withoutJqValues(args) : args, row.valued);
  const paths: NamedPath[] = [];
  for (const { name, value } of options) {
    // A filter that starts with `!` leaves files out.
    if (value === null || (FILTERS.has(name) && value.startsWith("!"))) continue;
    if (isOneOf(name, row.output)) paths.push(...named([withHome(value)], "change"));
    else if (isOneOf(name, row.input)) paths.push(...named(alternatives(withHome(value)), "read", program === "diff"));
    else if (!isOneOf(name, row.valued) && row.operands !== "text" && looksLikePath(value)) {
      paths.push(...named([withHome(value)], row.reads ? "read" : "unknown"));
    }
  }
  if (row.operands === "text") return paths;
  // In `chmod -x file` the mode looks like an option.
  const modeGiven = program === "chmod" && args.some((word) => /^-[rwxXst]+$/.test(word));
  const first = row.firstUnless && !has(options, row.firstUnless) && !modeGiven ? operands.shift() : undefined;
  if (/^(?:sed|[gm]?awk)$/.test(program) && !has(options, IN_PLACE) && !onlyReads(program, args)) {
    paths.push(...named(pathsInCode(first ?? ""), "unknown"));
  }
  const deep = row.deep === true || has(options, row.deep);
  if (operands.length === 0 && row.here && (deep || program === "ls")) operands.push(".");
  const files = operands.filter((word) => word !== "-");
  if (row.operands === "copy" || row.operands === "move") {
    const target = program === "rsync" ? undefined : valuesOf(options, TARGET)[0];
    return [...paths, ...ofCopy(program, files, target, deep, folder, disk)];
  }
  if (program === "uniq") return [...named(operands.slice(0, 1), "read"), ...named(operands.slice(1), "change")];
  if (/^(?:test|\[\[?)$/.test(program))
    return named(
      args.filter((_, at) => /^-[b-hkprsuwxLS]$/.test(args[at - 1] ?? "")),
      "read",
    );
  if (program === "tar" && !isOption(args[0] ?? "")) files.shift();
  return [...paths, ...named(files, program === "sed" && has(options, IN_PLACE) ? "change" : row.operands, deep)];
}

/** `*.{pem,key}` as two patterns, since the program expands these braces itself. */
function alternatives(pattern: string): string[] {
  const [open, close] = [pattern.indexOf("{"), pattern.indexOf("}")];
  if (open < 0 || close < open) return [pattern];
  const choices = pattern.slice(open + 1, close).split(",", 64);
  return choices.map((choice) => pattern.slice(0, open) + choice + pattern.slice(close + 1));
}

/** jq's `--arg name value` takes two words. The file of `--rawfile name file` is moved among the operands. */
function withoutJqValues(args: readonly string[]): string[] {
  const kept: string[] = [];
  const files: string[] = [];
  for (let at = 0; at < args.length; at++) {
    const word = args[at] ?? "";
    if (/^--(?:rawfile|slurpfile|argfile)$/.test(word)) files.push(args[at + 2] ?? "");
    if (/^--(?:arg|argjson|rawfile|slurpfile|argfile)$/.test(word)) at += 2;
    else kept.push(word);
  }
  return [...kept, ...files];
}

function ofCopy(
  program: string,
  files: string[],
  target: string | undefined,
  deep: boolean,
  folder: string,
  disk: Disk,
): NamedPath[] {
  const to = target ?? (program === "ln" && files.length === 1 ? "." : files.pop());
  if (to === undefined) return [];
  const local = (word: string): boolean => !/^(?:rsync|scp)$/.test(program) || !/^[^/:]+:/.test(word);
  // What a link leads to can be changed through it later.
  const use = program === "mv" ? "change" : program === "ln" ? "unknown" : "read";
  const sources = named(files.filter(local), use, deep);
  if (!local(to)) return sources;
  const kind = disk.kind(disk.locate(folder, to));
  const inside = files.map((file) => `${to}/${program === "rsync" && file.endsWith("/") ? "" : basename(file)}`);
  // A target that is missing now may be made a folder earlier in the line.
  const written = [...(kind === "file" ? [] : inside), ...(kind === "folder" ? [] : [to])];
  return [...sources, ...named(written, "change", deep), ...named(kind === "folder" ? [to] : [], "change")];
}

function ofFind(args: readonly string[]): NamedPath[] {
  const rest = args.slice(
    Math.max(
      0,
      args.findIndex((word) => !/^-(?:[HLPEXdsxf-]|O\d)$/.test(word)),
    ),
  );
  const end = rest.findIndex((word) => /^[-(!]/.test(word));
  const roots = end < 0 ? rest : rest.slice(0, end);
  const use = args.includes("-delete") ? "change" : args.some((word) => FIND_RUNS.has(word)) ? "unknown" : "read";
  const paths = named(roots.length > 0 ? roots : ["."], use, true);
  for (const [at, word] of args.entries()) {
    const value = args[at + 1];
    if (value === undefined) break;
    if (FIND_WRITES.has(word)) paths.push(...named([value], "change"));
    // Listing a file's name reveals nothing. Acting on it does.
    const excluded = args[at - 1] === "!" || args[at - 1] === "-not" || args[at + 2] === "-prune";
    if (FIND_NAMES.has(word) && use !== "read" && !excluded) paths.push(...named([`${roots[0] ?? "."}/${value}`], use));
  }
  return paths;
}

function ofGit(args: readonly string[], start: string, disk: Disk): NamedPath[] {
  const call = gitCall(args);
  const paths: NamedPath[] = [];
  let folder = start;
  for (const { name, value } of call.leading) {
    if (value === null || value.includes(UNKNOWN)) continue;
    if (name === "-C") folder = disk.locate(folder, value.slice(0, 4096)).slice(0, 4096);
    else if (name === "--git-dir" || name === "--work-tree") paths.push(...named([withHome(value)], "unknown"));
  }
  if (folder !== start) paths.push(...named([folder], onlyReads("git", args) ? "read" : "unknown"));
  const own = call.subcommand === "grep" ? ofGitGrep(call.rest, folder, disk) : gitPaths(call, folder, homedir(), disk);
  const from = (path: string): string => (path.startsWith("/") || path.includes(UNKNOWN) ? path : `${folder}/${path}`);
  return [...paths, ...own.map((one) => ({ ...one, path: from(one.path) }))];
}

function ofGitGrep(args: readonly string[], folder: string, disk: Disk): NamedPath[] {
  const paths = ofKnown("grep", GIT_GREP, args, folder, disk);
  // An operand that is not on the disk is a revision or a pattern, and the whole folder is searched.
  const wide = paths.every(({ path }) => disk.kind(disk.locate(folder, path)) === "missing");
  return wide ? [...paths, ...named(["."], "read", true)] : paths;
}
