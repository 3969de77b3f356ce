// A line is read on the thread that holds the kill switch, so every kind of work has a bound. The bounds count work and
// not time, so that a line gets the same answer on a busy machine.

/** Past any of these, the line is unreadable. Each is for the whole line, the scripts nested in it included. */
export const LIMITS = {
  characters: 32_768,
  /** Substitutions times characters: the parser may scan a script once for each substitution that is left open. */
  rescans: 100_000,
  /** Characters that can start a new piece of syntax. They cost the parser far more than letters do. */
  punctuation: 4_000,
  nodes: 3_000,
  commands: 128,
  /** Words after brace expansion, counted again for each wrapper and for each folder that they may run in. */
  words: 3_000,
  /** The characters of those words. */
  wordCharacters: 200_000,
  paths: 1_000,
} as const;

export const MAX_DEPTH = 64;
export const MAX_WRAPPERS = 16;
/** Past this many possible working folders, the rest count as one unknown folder. */
export const MAX_FOLDERS = 6;
export const MAX_PATH_LENGTH = 1_024;

/** Past any of these the line stays readable, but is described more coarsely and on the careful side. */
const DISK_LIMITS = { calls: 200, entries: 2_000, matches: 400, steps: 300_000 } as const;

export class Unreadable extends Error {}

/** What is left of the limits while one line is read. */
export class Budget {
  readonly #left: Record<keyof typeof LIMITS | keyof typeof DISK_LIMITS, number> = { ...LIMITS, ...DISK_LIMITS };

  spend(kind: keyof typeof LIMITS, amount = 1): void {
    this.#left[kind] -= amount;
    if (this.#left[kind] < 0) throw new Unreadable(`too many ${kind}`);
  }

  spendOnWords(words: readonly { text: string }[]): void {
    this.spend("words", words.length);
    for (const word of words) this.spend("wordCharacters", word.text.length);
  }

  allows(kind: keyof typeof DISK_LIMITS, amount = 1): boolean {
    this.#left[kind] -= amount;
    return this.#left[kind] >= 0;
  }
}
