import { readFileSync } from "node:fs";

export function pythonSource(name: string): string {
  return readFileSync(new URL(`./python/${name}.py`, import.meta.url), "utf8");
}

/** For bootstrap.py, which loads them in this order and starts the last. */
export function pythonSources(names: readonly string[]): Record<string, string> {
  return Object.fromEntries(names.map((name) => [name, pythonSource(name)]));
}
