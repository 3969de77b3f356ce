import type { ShellCommand } from "./command.ts";
import { baseName, isOption, type Names, names, optionsIn } from "./options.ts";
import { ANY_ORDER, LEADING_FLAGS, LEADING_VALUED, NO_CLUSTERS, SPELLINGS } from "./subcommand-table.ts";
import { wildcard } from "./wildcard.ts";
import { WRAPPERS } from "./wrapper-table.ts";

export type Answer = "yes" | "maybe" | "no";
type Words = readonly (string | null)[];

interface Operand {
  word: string | null;
  /** Whether it may instead be the value of the option before it. */
  optional: boolean;
}

interface Shape {
  /** Each as `-f` or `--name`, and one with a value also as `--name=value`. */
  options: string[];
  operands: Operand[];
}

const NONE = names();
const ruleShapes = new WeakMap<readonly string[], Shape>();

/** For hold and refuse rules: whether the command runs what the rule's words name, however it is spelt. */
export function mayRun(command: Pick<ShellCommand, "words" | "forms">, words: readonly string[]): Answer {
  const named = words[0];
  if (named === undefined) return "no";
  let answer: Answer = "no";
  for (const form of command.forms) {
    const program = form[0];
    if (typeof program !== "string") answer = "maybe";
    else if (program === named || (named.endsWith(program) && baseName(named) === program)) {
      const found = words.length === 1 ? "yes" : compare(program, form, words);
      if (found === "yes") return found;
      if (found === "maybe") answer = found;
    }
  }
  return answer;
}

function compare(program: string, form: Words, words: readonly string[]): Answer {
  const rule = ruleShapes.get(words) ?? shapeOf(program, words);
  ruleShapes.set(words, rule);
  const shape = shapeOf(program, form);
  const wanted = rule.operands.map(({ word }) => word ?? "");
  const operands = ANY_ORDER.has(program) ? anywhere(shape.operands, wanted) : inOrder(program, shape.operands, wanted);
  if (operands === "no") return "no";
  const missing = rule.options.filter((option) => !shape.options.some((given) => isSame(given, option, form)));
  if (missing.length === 0) return operands;
  return form.some((word) => missing.every((option) => couldBe(word, option))) ? "maybe" : "no";
}

function isSame(given: string, option: string, form: Words): boolean {
  if (given === option) return true;
  if (!given.startsWith("--") || given.length < 3 || !option.startsWith(given)) return false;
  // A long option may be abbreviated, and `--name=value` may be two words.
  if (option[given.length] === "=") return form.includes(option.slice(given.length + 1));
  return !option.includes("=") && option[given.length] !== "-";
}

function shapeOf(program: string, words: Words): Shape {
  const valued: Names = LEADING_VALUED.get(program) ?? WRAPPERS.get(program)?.valued ?? NONE;
  const spellings = SPELLINGS.get(program);
  const shape: Shape = { options: [], operands: [] };
  let ended = false;
  let optional = false;
  for (let at = 1; at < words.length; at++) {
    const word = words[at] ?? null;
    if (word === "--" && !ended) {
      ended = true;
      optional = false;
    } else if (word === null || ended || !isOption(word)) {
      // `cargo +nightly publish` picks a toolchain, and `git push origin +main` forces.
      const plus = word?.startsWith("+") ?? false;
      if (plus && program === "git") shape.options.push("-f");
      shape.operands.push({ word, optional: optional || plus });
      optional = false;
    } else {
      const leading = shape.operands.length === 0;
      const { options, wantsNext } = optionsIn(
        NO_CLUSTERS.has(program) ? word.replace(/^--?/, "--") : word,
        leading || program !== "git" ? valued : NONE,
      );
      const last = options.at(-1);
      if (last && wantsNext && typeof words[at + 1] === "string") last.value = words[++at] ?? null;
      for (const { name, value } of options) {
        const spelt = spellings?.get(name) ?? abbreviated(name, spellings) ?? name;
        shape.options.push(spelt, ...(value === null ? [] : [`${spelt}=${value}`]));
      }
      optional = last?.value === null && !LEADING_FLAGS.has(word) && !(leading && program === "git" && !wantsNext);
    }
  }
  return shape;
}

function abbreviated(name: string, spellings: ReadonlyMap<string, string> | undefined): string | undefined {
  if (name.length < 3) return undefined;
  for (const [full, spelt] of spellings ?? []) if (full.startsWith(name)) return spelt;
  return undefined;
}

/** Whether an unknown word or a glob could turn into this one. */
function couldBe(word: string | null, wanted: string): boolean {
  return word === null || (word.length < 256 && /[*?[]/.test(word) && wildcard(word)(wanted));
}

function isOperand(word: string | null, wanted: string): boolean {
  return word !== null && (word === wanted || tidy(word) === tidy(wanted));
}

function tidy(path: string): string {
  const from = path.startsWith("./") ? path.slice(2) : path.startsWith("$HOME") ? `~${path.slice(5)}` : path;
  return from.length > 1 && from.endsWith("/") ? from.slice(0, -1) : from;
}

function anywhere(operands: readonly Operand[], wanted: readonly string[]): Answer {
  const missing = wanted.filter((one) => !operands.some(({ word }) => isOperand(word, one)));
  if (missing.length === 0) return "yes";
  return missing.every((one) => operands.some(({ word }) => couldBe(word, one))) ? "maybe" : "no";
}

/** The rule's operands must be the command's first, leaving out those that may be options' values. */
function inOrder(program: string, operands: readonly Operand[], wanted: readonly string[]): Answer {
  const wrapper = WRAPPERS.has(program);
  let unsure = false;
  let matched = 0;
  for (const { word, optional } of operands) {
    const next = wanted[matched];
    if (next === undefined) break;
    if (isOperand(word, next) || (wrapper && word !== null && baseName(word) === baseName(next))) matched++;
    else if (couldBe(word, next)) unsure = true;
    else if (!optional && !(wrapper && word?.includes("="))) break;
  }
  return matched === wanted.length ? "yes" : unsure ? "maybe" : "no";
}
