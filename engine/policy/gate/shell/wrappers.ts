import { type Budget, MAX_WRAPPERS, Unreadable } from "./limits.ts";
import { baseName, has, isOption, names, parseOptions, valuesOf } from "./options.ts";
import { INTERPRETER, LEADING_VALUED } from "./subcommand-table.ts";
import { isHarmless } from "./variables.ts";
import { type Arg, plainArg, UNKNOWN, UNKNOWN_ARG } from "./words.ts";
import { FIND_RUNS, SHELLS, WRAPPERS, type Wrapper } from "./wrapper-table.ts";

/** A program that a simple command starts: the command itself, or one that a wrapper in it hands on to. */
export interface Launch {
  args: Arg[];
  /** The folders that wrappers move through before it starts. */
  moves: string[];
  /** If it hands on to a command or a script: the arguments that are its own. */
  own: Arg[] | null;
  /** Shell scripts that it runs. */
  scripts: string[];
}

export interface Peeled {
  launches: Launch[];
  /** Whether it also runs something that the line does not show. */
  hidden: boolean;
  /** Whether a wrapper sets a variable that changes what programs do. */
  setsVariables: boolean;
}

interface Peeling extends Peeled {
  stdin: string | null;
  budget: Budget;
}

const NONE = names();
const LOOKUP = names("-v -V");
const SPLIT = names("-S --split-string");
const REPLACE = names("-I -J -i --replace");
const STARTS_SHELL = names("-s -i --shell --login");
const SHELL_MODE = names("-c --shell-mode");
const GIT_EXEC = names("-x --exec");
const INERT_GIT_SETTING =
  /^(?:user\.|color\.|advice\.|core\.(?:quotepath|autocrlf)=|core\.pager=cat$|commit\.gpgsign=)/i;
const RUNNING_GIT_SETTING = /^(?:alias|include|includeif|help|pager|filter|diff|credential|core|gpg|sequence)\./i;

/** The program's base name, or null if only running the line would tell. */
export function programOf(args: readonly Arg[]): string | null {
  const first = args[0];
  return first?.known && first.glob === null ? baseName(first.value) : null;
}

/** Finds all that a simple command starts. `stdin` is the text of its here-document or here-string. */
export function peel(args: Arg[], stdin: string | null, budget: Budget): Peeled {
  const state: Peeling = { launches: [], hidden: false, setsVariables: false, stdin, budget };
  start(args, [], state);
  return state;
}

function start(args: Arg[], moves: string[], state: Peeling): void {
  if (args.length === 0) return;
  if (state.launches.length >= MAX_WRAPPERS) throw new Unreadable("too many wrappers");
  state.budget.spendOnWords(args);
  const launch: Launch = { args, moves, own: null, scripts: [] };
  state.launches.push(launch);
  const program = programOf(args);
  const rest = args.slice(1);
  const words = rest.map((arg) => arg.value);
  if (program === null) state.hidden = true;
  else if (SHELLS.has(program)) shell(launch, state);
  else if (program === "find") find(launch, state);
  else if (program === "git") git(launch, state);
  else if (program.startsWith("git-")) start([plainArg("git"), plainArg(program.slice(4)), ...rest], moves, state);
  else if (program === "eval") runs(launch, [words.slice(words[0] === "--" ? 1 : 0).join(" ")]);
  else if (program === "trap") runs(launch, parseOptions(words, NONE, true).operands.slice(0, -1).slice(0, 1));
  else if (program === "alias") {
    runs(
      launch,
      words.flatMap((word) => (word.includes("=") ? [`${word.slice(word.indexOf("=") + 1)} "$@"`] : [])),
    );
  } else if (program === "source" || program === ".") {
    if (isStream(rest[0])) fromStdin(launch, state);
  } else if (INTERPRETER.test(program) && words[0] === "-m") start(rest.slice(1), moves, state);
  else wrapped(program, launch, state);
  if (launch.scripts.some((script) => script.includes(UNKNOWN))) state.hidden = true;
}

function runs(launch: Launch, scripts: string[], own: Arg[] = []): void {
  launch.scripts.push(...scripts);
  launch.own = own;
}

function isStream(file: Arg | undefined): boolean {
  return !file?.known || file.value === "-" || /^\/(?:dev|proc)\//.test(file.value);
}

function fromStdin(launch: Launch, state: Peeling): void {
  if (state.stdin === null) state.hidden = true;
  else runs(launch, [state.stdin], launch.args.slice(1));
}

function shell(launch: Launch, state: Peeling): void {
  const { args } = launch;
  let letters = "";
  let at = 1;
  for (; /^[-+]/.test(args[at]?.value ?? ""); at++) {
    const word = args[at]?.value ?? "";
    if (word === "--version" || word === "--help") return;
    if (word === "--rcfile" || word === "--init-file") at++;
    else if (!word.startsWith("--")) {
      letters += word;
      at += word.match(/[oO]/g)?.length ?? 0;
    }
  }
  if (args.slice(1, at).some((arg) => !arg.known)) state.hidden = true;
  const operand = args[at];
  if (letters.includes("c")) {
    if (operand?.glob) state.hidden = true;
    runs(launch, operand ? [operand.value] : [], args.slice(1).toSpliced(at - 1, 1));
  } else if (letters.includes("s") || isStream(operand)) fromStdin(launch, state);
  else start(args.slice(at), launch.moves, state);
}

function find(launch: Launch, state: Peeling): void {
  const { args } = launch;
  const own: Arg[] = [];
  for (let at = 1; at < args.length; at++) {
    const action = args[at] ?? UNKNOWN_ARG;
    own.push(action);
    if (action.splits) state.hidden = true;
    if (!FIND_RUNS.has(action.value)) continue;
    const from = ++at;
    const ends = (): boolean => args[at]?.value === ";" || (args[at]?.value === "+" && args[at - 1]?.value === "{}");
    while (at < args.length && !ends()) at++;
    const moves = action.value.endsWith("dir") ? [...launch.moves, UNKNOWN] : launch.moves;
    start(filledIn(args.slice(from, at), "{}"), moves, state);
    launch.own = own;
  }
}

function filledIn(args: Arg[], placeholder: string): Arg[] {
  return args.map((arg) =>
    arg.value.includes(placeholder) ? plainArg(arg.value.replaceAll(placeholder, UNKNOWN)) : arg,
  );
}

function git(launch: Launch, state: Peeling): void {
  const words = launch.args.slice(1).map((arg) => arg.value);
  const { options, operands } = parseOptions(words, LEADING_VALUED.get("git") ?? NONE, true);
  for (const { name, value } of options) {
    if ((name !== "-c" && name !== "--config-env") || value === null || INERT_GIT_SETTING.test(value)) continue;
    if (RUNNING_GIT_SETTING.test(value) || value.includes(UNKNOWN)) state.hidden = true;
  }
  const [subcommand, ...rest] = operands;
  if (subcommand === "rebase") launch.scripts.push(...valuesOf(parseOptions(rest, GIT_EXEC).options, GIT_EXEC));
  if (subcommand === "bisect" && rest[0] === "run") start(rest.slice(1).map(plainArg), launch.moves, state);
  if (subcommand === "submodule" && rest.includes("foreach")) {
    launch.scripts.push(parseOptions(rest.slice(rest.indexOf("foreach") + 1), NONE, true).operands.join(" "));
  }
}

/** The program's row in the table, and its arguments without the subcommand that made it a wrapper. */
function wrapperOf(program: string, rest: Arg[]): [Wrapper, Arg[]] | null {
  const direct = WRAPPERS.get(program);
  if (direct) return [direct, rest];
  const { operands } = parseOptions(
    rest.map((arg) => arg.value),
    LEADING_VALUED.get(program) ?? NONE,
    true,
  );
  const row = WRAPPERS.get(`${program}:${operands[0]}`);
  if (!row) return null;
  const valued = new Set([...row.valued, ...(LEADING_VALUED.get(program) ?? NONE)]);
  return [{ ...row, valued }, rest.toSpliced(rest.length - operands.length, 1)];
}

function wrapped(program: string, launch: Launch, state: Peeling): void {
  const found = wrapperOf(program, launch.args.slice(1));
  if (!found) return;
  const [row, rest] = found;
  const words = rest.map((arg) => arg.value);
  const { options, operands } = parseOptions(words, row.valued, true);
  if (program === "command" && has(options, LOOKUP)) return;
  let at = rest.length - operands.length + row.skip;
  // flock and su take their script after an operand.
  const late = row.skip > 0 && row.script.size > 0 && (program !== "flock" || isOption(words[at] ?? ""));
  const scripts = valuesOf(late ? parseOptions(words, row.valued).options : options, row.script);
  if (program === "runuser" && options.some(({ name }) => name === "-u" || name === "--user")) at -= row.skip;
  for (; words[at] === "-" || words[at] === "--" || /^[^=/\s]+=/.test(words[at] ?? ""); at++) {
    const [name = "", value] = (words[at] ?? "").split("=", 2);
    if (value !== undefined && !isHarmless(name, value)) state.setsVariables = true;
  }
  const own = rest.slice(0, at);
  if (own.some((arg) => arg.splits || arg.glob !== null)) state.hidden = true;
  const moves = [...launch.moves, ...valuesOf(options, row.chdir)];
  let inner = rest.slice(at);
  const joined = words.slice(at).join(" ");
  const split = program === "env" ? valuesOf(options, SPLIT) : [];
  launch.own = own;
  if (split.length > 0) {
    // env splits its string much as a shell does, but for its own backslash escapes.
    if (split.some((text) => text.includes("\\"))) state.hidden = true;
    const tail = words.slice(at).map((word) => `'${word.replaceAll("'", "'\\''")}'`);
    scripts.push(["env", ...split, ...tail].join(" "));
  } else if (program === "parallel") {
    state.hidden = true;
    scripts.push(joined);
  } else if (row.joins || (program === "pnpm" && has(options, SHELL_MODE))) scripts.push(joined);
  if (scripts.length > 0) {
    launch.moves = moves;
    runs(launch, scripts, own);
    if (!row.joins) return;
  }
  if (inner.length === 0 && (program === "su" || (/^(?:sudo|doas)$/.test(program) && has(options, STARTS_SHELL)))) {
    fromStdin(launch, state);
  }
  if (program === "xargs" && inner.length > 0) {
    inner = has(options, REPLACE) ? filledIn(inner, valuesOf(options, REPLACE)[0] || "{}") : [...inner, UNKNOWN_ARG];
  }
  // `npx vercel@latest` runs vercel.
  const versioned = row.open ? /^([\w.-]+)@[\w.^~-]+$/.exec(inner[0]?.value ?? "")?.[1] : undefined;
  if (versioned) inner = inner.with(0, plainArg(versioned));
  // After `watch 'git push'`, the one word is a script and not a program's name.
  if (!row.joins || !/\s/.test(inner[0]?.value ?? "")) start(inner, moves, state);
  // An option that the table lacks may have taken the next word as its value.
  if (row.open && /^--[^=]+$/.test(words[at - 1] ?? "") && inner.length > 1) {
    const later = parseOptions(words.slice(at + 1), row.valued, true).operands;
    start(rest.slice(rest.length - later.length), moves, state);
  }
}
