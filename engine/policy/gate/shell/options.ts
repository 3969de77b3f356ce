export interface Option {
  /** With its dashes: `-f` or `--file`. */
  name: string;
  value: string | null;
}

export interface Parsed {
  options: Option[];
  operands: string[];
}

export type Names = ReadonlySet<string>;

/** A set of names from a list with spaces between them, which keeps the tables short. */
export function names(list = ""): Names {
  return new Set(list.split(/\s+/).filter((name) => name !== ""));
}

/** A table from rows whose keys are such lists. A Map, so that a program called `constructor` finds nothing. */
export function table<Row>(rows: Record<string, Row>): ReadonlyMap<string, Row> {
  return new Map(Object.entries(rows).flatMap(([list, row]) => [...names(list)].map((name) => [name, row] as const)));
}

export function baseName(program: string): string {
  return program.slice(program.lastIndexOf("/") + 1);
}

export function isOption(word: string): boolean {
  return word.length > 1 && word.startsWith("-");
}

/** Whether an option is one of these. GNU programs and git accept any start of a long option's name. */
export function isOneOf(name: string, list: Names): boolean {
  if (list.has(name)) return true;
  if (name.length < 3 || !name.startsWith("--")) return false;
  for (const full of list) if (full.startsWith(name)) return true;
  return false;
}

export function has(options: readonly Option[], list: Names): boolean {
  return options.some((option) => isOneOf(option.name, list));
}

export function valuesOf(options: readonly Option[], list: Names): string[] {
  return options.flatMap(({ name, value }) => (value !== null && isOneOf(name, list) ? [value] : []));
}

/** The options in one word. `wantsNext` tells that the last of them takes the next word as its value. */
export function optionsIn(word: string, valued: Names): { options: Option[]; wantsNext: boolean } {
  if (word.startsWith("--") || valued.has(word)) {
    const equals = word.indexOf("=");
    if (equals < 0) return { options: [{ name: word, value: null }], wantsNext: valued.has(word) };
    return { options: [{ name: word.slice(0, equals), value: word.slice(equals + 1) }], wantsNext: false };
  }
  const options = new Map<string, Option>();
  for (let at = 1; at < word.length; at++) {
    const name = `-${word[at]}`;
    if (valued.has(name)) {
      const value = word.slice(at + 1) || null;
      return { options: [...options.values(), { name, value }], wantsNext: value === null };
    }
    if (options.size < 128) options.set(name, { name, value: null });
  }
  return { options: [...options.values()], wantsNext: false };
}

/** Splits arguments as getopt does. With `leading`, options end at the first operand, as they do for a wrapper. */
export function parseOptions(args: readonly string[], valued: Names, leading = false): Parsed {
  const parsed: Parsed = { options: [], operands: [] };
  for (let at = 0; at < args.length; at++) {
    const word = args[at] ?? "";
    if (word === "--" || (leading && !isOption(word))) {
      parsed.operands.push(...args.slice(word === "--" ? at + 1 : at));
      break;
    }
    if (!isOption(word)) {
      parsed.operands.push(word);
      continue;
    }
    const { options, wantsNext } = optionsIn(word, valued);
    const last = options.at(-1);
    const abbreviated = leading && word.startsWith("--") && isOneOf(word, valued);
    if (last && (wantsNext || abbreviated)) last.value = args[++at] ?? null;
    parsed.options.push(...options);
  }
  return parsed;
}

/** Whether any word could be one of these options, even one that looks like another option's value. */
export function mentions(args: readonly string[], valued: Names, list: Names): boolean {
  return args.some((word) => isOption(word) && has(optionsIn(word, valued).options, list));
}
