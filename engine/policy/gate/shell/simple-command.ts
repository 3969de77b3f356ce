import type { Assignment, Command, CommandArgument } from "unbash";
import { foldersOf, record } from "./describe.ts";
import { afterCd, either, eitherWay, type Folders, type Outcome, stays } from "./folders.ts";
import type { Reading, Scope } from "./reading.ts";
import { stdinOf, withRedirections } from "./redirections.ts";
import { altersShell, isHarmless, isPrivate } from "./variables.ts";
import { type Arg, argsOf, plainArg, UNKNOWN, UNKNOWN_ARG } from "./words.ts";
import { IN_THE_SHELL } from "./wrapper-table.ts";
import { peel, programOf } from "./wrappers.ts";

export type ReadScript = (source: string, folders: Folders, scope: Scope) => Outcome;

/** Records a simple command and the scripts that it runs, and tells where it leaves the shell. */
export function readSimpleCommand(
  node: Command,
  folders: Folders,
  scope: Scope,
  reading: Reading,
  readScript: ReadScript,
): Outcome {
  const assignments = node.prefix.filter((item) => item.type === "Assignment");
  const written = [...(node.name ? [node.name] : []), ...node.args];
  reading.budget.spend("nodes", written.length);
  const args = written.flatMap((word) => expand(word, reading));
  const assigned: Arg[] = [];
  let harmless = true;
  let known = true;
  for (const assignment of assignments) {
    const values = assign(assignment, reading);
    const value = values.map((arg) => arg.value).join(" ");
    if (assignment.index || value.includes(UNKNOWN)) known = false;
    if (isHarmless(assignment.name, value)) continue;
    if (args.length > 0 || !isPrivate(assignment.name)) harmless = false;
    assigned.push(...values);
  }
  const stdin = stdinOf(node.redirects);
  const peeled = peel(args, stdin, reading.budget);
  const redirected = withRedirections(scope.redirected, node.redirects, folders, reading);
  const text = [...assignments, ...written].map((item) => item.text).join(" ");
  // These variables can define an alias, just as `git -c` can.
  if (text.includes("GIT_CONFIG")) peeled.hidden = true;

  // What the shell itself runs, once `command` or `builtin` is taken off.
  const own = peeled.launches.find((launch) => !IN_THE_SHELL.has(launch.args[0]?.value ?? ""));
  const builtin = own && programOf(own.args) === own.args[0]?.value ? (programOf(own.args) ?? "") : "";
  const rest = own?.args.slice(1) ?? [];
  const alters =
    altersShell(
      builtin,
      rest.map((arg) => arg.value),
    ) ||
    (args.length === 0 && !harmless);
  const ownEnvironment = !harmless || peeled.setsVariables;
  record(
    { text, args, assigned, peeled, stdin, redirected, known: known && !alters && !ownEnvironment },
    folders,
    reading,
  );

  const wasAltered = reading.altered;
  reading.altered ||= alters || ownEnvironment;
  let after = folders;
  for (const launch of peeled.launches) {
    for (const script of launch.scripts) {
      const outcome = readScript(script.replaceAll(UNKNOWN, "$1"), foldersOf(launch, folders, reading), {
        ...scope,
        redirected,
      });
      if (alters) after = either(after, eitherWay(outcome));
    }
  }
  // What a child process changes ends with it.
  reading.altered = wasAltered || alters;

  if (builtin === "exit") return stays([]);
  if (builtin === "cd" || builtin === "pushd" || builtin === "popd") {
    const moved = afterCd(builtin, rest, folders, reading.visited, reading.disk);
    reading.visited = either(reading.visited, moved);
    return { ok: moved, failed: folders };
  }
  // An unknown program may be `cd`.
  return stays(own && programOf(own.args) === null ? either(after, [null]) : after);
}

function assign({ name, value }: Assignment, reading: Reading): Arg[] {
  const words = value.type === "Word" ? [value] : value.elements;
  const values = words.flatMap((word) => argsOf(word, reading.budget));
  remember(name, values, reading);
  return values;
}

export function remember(name: string, values: Arg[], reading: Reading): void {
  reading.budget.spendOnWords(values);
  reading.variables.set(name, [...(reading.variables.get(name) ?? []), ...values]);
}

function expand(word: CommandArgument, reading: Reading): Arg[] {
  if (word.type === "Word") return argsOf(word, reading.budget);
  const values = assign(word, reading);
  if (word.index || word.value.type !== "Word") return [UNKNOWN_ARG];
  return (values.length > 0 ? values : [plainArg("")]).map(({ value }) => plainArg(`${word.name}=${value}`));
}
