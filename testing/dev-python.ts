import { execFileSync } from "node:child_process";
import { join } from "node:path";

/** The Python that has smolagents, installed on first use. */
export function devPython(): string {
  const script = join(import.meta.dirname, "..", "scripts", "python-tools.mjs");
  return execFileSync(process.execPath, [script], { encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] }).trim();
}
