import { isOption, names } from "./options.ts";
import { UNKNOWN } from "./words.ts";

const HARMLESS = names(`CI NODE_ENV LANG LANGUAGE TZ NO_COLOR FORCE_COLOR CLICOLOR TERM COLUMNS LINES
  PYTHONUNBUFFERED PYTHONDONTWRITEBYTECODE RUST_BACKTRACE RUST_LOG`);
const DECLARES = names("export declare typeset local readonly");
/** Builtins after which a later word may not mean what it says. */
const ALTERS = names(`alias unalias source . eval trap shopt setopt unsetopt enable hash unset read readarray mapfile
  getopts let`);
const SAFE_SETTING = /^(?:[-+][euxvo]+|pipefail|errexit|nounset|xtrace)$/;

/** Whether a variable in a program's environment leaves it doing the same job. */
export function isHarmless(name: string, value: string): boolean {
  // A locale that is a path is loaded from there.
  if (value.includes(UNKNOWN) || (name !== "TZ" && value.includes("/"))) return false;
  return HARMLESS.has(name) || /^LC_[A-Z]+$/.test(name);
}

/**
 * Whether a variable that is set without `export` stays the shell's own. Setting one that is exported already changes
 * the environment, and those are in capitals, but for proxies, npm's settings and zsh's twins of PATH.
 */
export function isPrivate(name: string): boolean {
  return /^[a-z][a-z\d_]*$/.test(name) && !/^(?:cd|f|man|module_)?path$|_proxy$|^npm_/.test(name);
}

/** Whether a builtin changes what the commands after it do. */
export function altersShell(program: string, args: readonly string[]): boolean {
  if (program === "set") return !args.every((word) => SAFE_SETTING.test(word));
  if (program === "printf") return args[0]?.startsWith("-v") ?? false;
  if (!DECLARES.has(program)) return ALTERS.has(program);
  return !onlySetsHarmless(args);
}

export function onlySetsHarmless(args: readonly string[]): boolean {
  return args.every((word) => {
    const equals = word.indexOf("=");
    return !isOption(word) && equals > 0 && isHarmless(word.slice(0, equals), word.slice(equals + 1));
  });
}
