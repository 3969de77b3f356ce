import { existsSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { Halt } from "../core/halt.ts";
import { trustedPath } from "../workspace/confined/toolchains.ts";
import { expandHome, realLocation } from "../workspace/paths.ts";
import type { Settings } from "./schema.ts";
import { readSettings } from "./store.ts";

export const ownPythonEnv = (home: string): string => join(resolve(home), "python");

/** What Holdpoint's own environment held before a change. It is there only until that change is done or undone. */
export const beforeChange = (home: string): string => join(resolve(home), "python-change", "before");

export const interpreterOf = (folder: string): string =>
  join(folder, process.platform === "win32" ? "Scripts/python.exe" : "bin/python");

/** The PATH for a probe of this machine. It leaves out `python_env`, which may lie in a workspace and be activated. */
export function pathWithoutPythonEnv(home: string): string {
  const read = readSettings(home);
  const named = read.ok ? read.value.python_env : undefined;
  return trustedPath(named === undefined ? [] : [realLocation(expandHome(named))]).join(delimiter);
}

/** The real folder of full Python's virtual environment. Null while Holdpoint's own is not made, or not whole. */
export function pythonEnvOf({ python_env }: Settings, home: string): string | null {
  const folder = realLocation(python_env === undefined ? ownPythonEnv(home) : expandHome(python_env));
  const exists = existsSync(join(folder, "pyvenv.cfg"));
  if (python_env === undefined)
    return exists && existsSync(interpreterOf(folder)) && !existsSync(beforeChange(home)) ? folder : null;
  if (exists) return folder;
  const message = `python_env names ${python_env}, which is not a virtual environment.`;
  throw new Halt("G6_E_AGENT_SMOLAGENTS_NOT_INSTALLED", message, "Correct it in Settings, or leave it out.");
}
