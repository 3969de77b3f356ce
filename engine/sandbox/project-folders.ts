import { existsSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";

/**
 * Whether an entry of the PATH is a project's own, such as an activated virtual environment. The project may be an
 * agent's workspace, today or some other day, so Holdpoint runs nothing unconfined from there.
 */
export function belongsToProject(entry: string): boolean {
  const above = dirname(entry);
  return (
    !isAbsolute(entry) ||
    basename(above) === "node_modules" ||
    above === resolve(process.env.VIRTUAL_ENV ?? "/no environment") ||
    existsSync(join(above, "pyvenv.cfg"))
  );
}
