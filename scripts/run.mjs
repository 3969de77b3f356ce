import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("..", import.meta.url));

/** Runs a command in the project's folder, and ends this script if it fails. */
export function run(command, args, options = {}) {
  const { status, error } = spawnSync(command, args, { cwd: ROOT, stdio: "inherit", ...options });
  if (error) console.error(`${command}: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
}

/** The command line for a package's own script, which needs no shell on any system. */
export function tool(packageName, bin, ...args) {
  const folder = join(ROOT, "node_modules", packageName);
  const bins = JSON.parse(readFileSync(join(folder, "package.json"), "utf8")).bin;
  return [process.execPath, [join(folder, bins[bin] ?? bins), ...args]];
}

export function succeeds(command, ...args) {
  return spawnSync(command, args, { stdio: "ignore" }).status === 0;
}
