import { gitCall, gitOnlyReads } from "./git.ts";
import { isOption, mentions, names, type Parsed, parseOptions, table, valuesOf } from "./options.ts";
import { FIND_WRITES, PROGRAMS, SHORT_VERSION, VERSIONED } from "./program-table.ts";
import { sedOnlyPrints } from "./sed.ts";
import { altersShell, onlySetsHarmless } from "./variables.ts";
import { FIND_RUNS } from "./wrapper-table.ts";

type Check = (parsed: Parsed, args: readonly string[]) => boolean;

const SED_SCRIPTS = names("-e --expression");
const SED_OPTIONS = names("-n -e -E -r -s -u -z --quiet --silent --expression --regexp-extended");
const COMPARES_NUMBERS = names("-eq -ne -lt -le -gt -ge");

/** What must also hold for programs whose operands can make them write, run something or print the environment. */
const CHECKS = table<Check>({
  // A second operand is written. Without GNU's reordering, so is an option that follows the first.
  uniq: ({ operands }, args) => operands.length === 0 || (operands.length === 1 && args.at(-1) === operands[0]),
  date: ({ operands }) => operands.every((word) => word.startsWith("+")),
  // `%n` sets a variable, as `-v` does.
  printf: (_, args) =>
    !args[0]?.startsWith("-v") && !args.slice(0, 2).some((word) => /%[^%a-zA-Z]{0,20}[hlL]{0,2}n/.test(word)),
  jq: (_, args) => !args.some((word) => /(?<![.\w/-])(?:env|import|include)\b|\$\s*ENV/.test(word)),
  sed: ({ options, operands }, args) => {
    const given = valuesOf(options, SED_SCRIPTS);
    // BSD's sed takes a first operand as the script even when -e follows it.
    if (given.length > 0 && !isOption(args[0] ?? "")) return false;
    const scripts = given.length > 0 ? given : operands.slice(0, 1);
    return options.every(({ name }) => SED_OPTIONS.has(name)) && scripts.every(sedOnlyPrints);
  },
  "awk gawk mawk": ({ options, operands: [script = ""] }) => {
    // Before the first `print`, `>` and `|` can only compare.
    const redirects = script.includes("print") && /[>|]/.test(script.slice(script.indexOf("print")));
    const plain = options.every(({ name }) => name === "-F" || name === "-v");
    return plain && !redirects && !/system|getline|ENVIRON|ARG[VC]|SYMTAB|extension|@|\\\n/.test(script);
  },
  // Bash evaluates these operands as arithmetic, in which `a[$(…)]` runs a command even from inside quotes.
  "test [": (_, args) => !args.includes("-v") && !args.includes("-R"),
  "[[": (_, args) =>
    args.every((word, at) => {
      if (!COMPARES_NUMBERS.has(word)) return word !== "-v" && word !== "-R";
      return /^\d+$/.test(args[at - 1] ?? "") && /^\d+$/.test(args[at + 1] ?? "");
    }),
});

/** Whether a program, called by its bare name with arguments that are all known, can do nothing but read. */
export function onlyReads(program: string, args: readonly string[]): boolean {
  if (args.length === 1 && args[0] === "--version" && VERSIONED.has(program)) return true;
  if (args.length === 1 && args[0] === SHORT_VERSION.get(program)) return true;
  switch (program) {
    case "git":
      return gitOnlyReads(gitCall(args));
    case "find":
      return !args.some(
        (word) => FIND_RUNS.has(word) || FIND_WRITES.has(word) || /^-(?:delete|files0-from)$/.test(word),
      );
    case "command":
      return args[0] === "-v" || args[0] === "-V";
    case "hostname":
      return args.length === 0;
    // With no arguments, these two print every variable.
    case "set":
      return args.length > 0 && !altersShell(program, args);
    case "export":
      return args.length > 0 && onlySetsHarmless(args);
  }
  const row = PROGRAMS.get(program);
  if (!row?.reads || mentions(args, row.valued, row.unsafe)) return false;
  return CHECKS.get(program)?.(parseOptions(args, row.valued), args) ?? true;
}
