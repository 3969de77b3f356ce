import { createHash } from "node:crypto";

const LONGEST = 64;
/** Of a long name, the server's start and the tool's end say most. */
const HEAD = 16;

/** Providers allow only letters, digits, `_` and `-` in a tool's name, and 64 of them. */
const spelt = (name: string): string => name.replace(/[.:]/g, "__");

function marked(name: string, attempt: number): string {
  const mark = `_${createHash("sha256").update(`${attempt} ${name}`).digest("hex").slice(0, 6)}`;
  const whole = spelt(name) + mark;
  return whole.length <= LONGEST ? whole : `${whole.slice(0, HEAD)}_${whole.slice(HEAD + 1 - LONGEST)}`;
}

/** What a model calls each of an agent's tools. No two are alike, and none depends on the order of `names`. */
export function namesForModel(names: readonly string[]): Map<string, string> {
  const keepsSpelling = (name: string): boolean =>
    spelt(name).length <= LONGEST &&
    (spelt(name) === name || !names.some((other) => other !== name && spelt(other) === spelt(name)));
  const given = new Map(names.filter(keepsSpelling).map((name) => [name, spelt(name)]));
  for (const name of names.toSorted())
    for (let attempt = 0; !given.has(name); attempt++) {
      const candidate = marked(name, attempt);
      if (![...given.values()].includes(candidate)) given.set(name, candidate);
    }
  return given;
}
