import { readFileSync } from "node:fs";

export function pythonSource(name: string): string {
  return readFileSync(new URL(`./python/${name}.py`, import.meta.url), "utf8");
}
