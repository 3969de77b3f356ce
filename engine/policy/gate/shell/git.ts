import { dirname } from "node:path";
import type { NamedPath } from "../../../workspace/paths.ts";
import type { Disk } from "./disk.ts";
import { has, mentions, names, type Parsed, parseOptions, table, valuesOf } from "./options.ts";
import { GIT_GREP } from "./program-table.ts";
import { LEADING_VALUED } from "./subcommand-table.ts";

const NONE = names();
const SAFE_LEADING = names("-C -P --no-pager --no-optional-locks --literal-pathspecs");
const LOOKS =
  names(`status log diff show blame annotate shortlog whatchanged describe ls-files ls-tree cat-file rev-parse
  rev-list merge-base name-rev show-ref show-branch for-each-ref diff-tree diff-index diff-files check-ignore check-attr
  count-objects cherry range-diff version`);
const UNSAFE = names("--output --ext-diff --textconv --filters --show-signature --help");
/** Subcommands that only read when one of these words follows. The empty word is for none. */
const LOOKS_WITH = table({
  stash: ["list", "show"],
  worktree: ["list"],
  submodule: ["status"],
  reflog: ["", "show"],
  remote: ["", "get-url"],
});
const LIST_VALUED = names("--contains --no-contains --merged --no-merged --points-at --sort --format");
const LIST = names("-l --list");
const LIST_FLAGS = table({
  branch: names("-a -r -v -l -i --all --remotes --verbose --list --show-current --color --no-color"),
  tag: names("-l -n -i --list"),
});
const CONFIG_VALUED = names("-f -t --file --type --default --blob");
const CONFIG_FILE = names("-f --file");
const CONFIG_WRITES = names("-e --edit --unset --unset-all --add --replace-all --remove-section --rename-section");
const CONFIG_GETS = names("-l --list --get --get-all --get-regexp");
const PLAIN_SETTING = /^(?:user\.(?:name|email)|core\.\w+|init\.defaultbranch|remote\.[\w-]+\.url|branch\.[\w./-]+)$/i;
const PROSE = "--message --grep --author --committer --format --pretty --since --until --date --sort --exclude";
const FILES = names("-F --file --contents --pathspec-from-file --template");
const WRITES_MESSAGE = names("commit tag merge stash notes");
const WITH_MESSAGE = names(`-m ${PROSE} ${[...FILES].join(" ")}`);
const WITH_SEARCH = names(`-S -G -L ${PROSE} --output --contents`);
const OTHERWISE = names(`-b -B ${PROSE}`);
const NAMES_REFS = names("branch tag switch push pull fetch merge rebase remote cherry-pick revert");
const CHANGES = names("rm mv restore checkout clean");

export interface GitCall {
  leading: Parsed["options"];
  subcommand: string;
  rest: string[];
}

export function gitCall(args: readonly string[]): GitCall {
  const { options, operands } = parseOptions(args, LEADING_VALUED.get("git") ?? NONE, true);
  return { leading: options, subcommand: operands[0] ?? "", rest: operands.slice(1) };
}

export function gitOnlyReads({ leading, subcommand, rest }: GitCall): boolean {
  if (!leading.every(({ name }) => SAFE_LEADING.has(name)) || mentions(rest, NONE, UNSAFE)) return false;
  if (LOOKS.has(subcommand)) return true;
  if (subcommand === "grep") return !mentions(rest, GIT_GREP.valued, GIT_GREP.unsafe);
  const flags = LIST_FLAGS.get(subcommand);
  if (flags) {
    const { options, operands } = parseOptions(rest, LIST_VALUED);
    const plain = options.every(({ name }) => flags.has(name) || LIST_VALUED.has(name));
    return plain && (operands.length === 0 || has(options, LIST));
  }
  if (subcommand === "config") {
    // A listing of all settings can show tokens.
    const { options, operands } = parseOptions(rest, NONE);
    const plain = options.every(({ name }) => /^--(?:get|global|local)$/.test(name));
    return plain && operands.length === 1 && PLAIN_SETTING.test(operands[0] ?? "");
  }
  const next = subcommand === "stash" ? rest[0] : parseOptions(rest, NONE).operands[0];
  return LOOKS_WITH.get(subcommand)?.includes(next ?? "") ?? false;
}

/** The files that a call other than `git grep` names, relative to the folder that its `-C` options lead to. */
export function gitPaths(call: GitCall, folder: string, home: string, disk: Disk): NamedPath[] {
  const { subcommand, rest } = call;
  if (subcommand === "config") return configPaths(rest, folder, home, disk);
  const reads = gitOnlyReads(call);
  const searches = LOOKS.has(subcommand) && subcommand !== "status" && subcommand !== "ls-files";
  const valued = WRITES_MESSAGE.has(subcommand) ? WITH_MESSAGE : searches ? WITH_SEARCH : OTHERWISE;
  const { options, operands } = parseOptions(rest, valued);
  const use =
    reads || subcommand === "add" || subcommand === "commit" ? "read" : CHANGES.has(subcommand) ? "change" : "unknown";
  const paths: NamedPath[] = [];
  for (const { name, value } of options) {
    if (value === null) continue;
    if (FILES.has(name)) paths.push({ path: value, use: "read", deep: false });
    else if (name === "--output") paths.push({ path: value, use: "change", deep: false });
    else if (name === "-L" && value.includes(":"))
      paths.push({ path: value.slice(value.lastIndexOf(":") + 1), use, deep: false });
  }
  // Given a path outside the repository, `git diff` compares folders as `diff -r` does.
  const outside = subcommand === "diff" && rest.some((word) => /^(?:--no-index$|\/|\.\.(?:\/|$))/.test(word));
  const deep = outside || subcommand === "clean" || subcommand === "rm" || subcommand === "mv";
  if (subcommand === "clean" && operands.length === 0) operands.push(".");
  const certain = new Set(rest.includes("--") ? rest.slice(rest.indexOf("--")) : []);
  for (const operand of NAMES_REFS.has(subcommand) ? [] : operands) {
    if (operand.includes("://") || operand.startsWith(":!") || operand.startsWith(":(exclude")) continue;
    // In `HEAD:.env` the path starts at the top of the repository.
    const inCommit = operand.slice(operand.lastIndexOf(":") + 1).replace(/^\([\w,]*\)|^\//, "");
    if (operand.includes(":") && !operand.startsWith("/")) {
      paths.push({ path: inCommit.startsWith("./") ? inCommit : `${topOf(folder, disk)}/${inCommit}`, use, deep });
    } else if (certain.has(operand) || isFile(operand, folder, disk)) paths.push({ path: operand, use, deep });
  }
  return paths;
}

/** Tells a file from a revision such as `origin/main` or `v1.2..HEAD`. */
function isFile(operand: string, folder: string, disk: Disk): boolean {
  if (/^[./]/.test(operand) || (/\.[A-Za-z]\w*$/.test(operand.slice(-20)) && !operand.includes(".."))) return true;
  return disk.kind(`${folder}/${operand}`) !== "missing";
}

function topOf(folder: string, disk: Disk): string {
  for (let at = folder; at !== dirname(at); at = dirname(at)) {
    const kind = disk.kind(`${at}/.git`);
    if (kind === "unknown") break;
    if (kind !== "missing") return at;
  }
  return folder;
}

function configPaths(args: string[], folder: string, home: string, disk: Disk): NamedPath[] {
  const { options, operands } = parseOptions(args, CONFIG_VALUED);
  const gets = has(options, CONFIG_GETS) || operands[0] === "get" || operands[0] === "list";
  const writes = has(options, CONFIG_WRITES) || (!gets && (operands.length > 1 || operands[0] === "edit"));
  const files = valuesOf(options, CONFIG_FILE);
  if (files.length === 0 && writes) {
    if (has(options, names("--global"))) files.push(`${home}/.gitconfig`);
    else files.push(has(options, names("--system")) ? "/etc/gitconfig" : `${topOf(folder, disk)}/.git/config`);
  }
  return files.map((path) => ({ path, use: writes ? "change" : "read", deep: false }));
}
