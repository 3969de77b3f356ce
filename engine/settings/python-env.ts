import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { Halt } from "../core/halt.ts";
import { expandHome, realLocation } from "../workspace/paths.ts";
import type { Settings } from "./schema.ts";

export const ownPythonEnv = (home: string): string => join(resolve(home), "python");

/** The real folder of full Python's virtual environment. Null until Holdpoint's own has been made. */
export function pythonEnvOf({ python_env }: Settings, home: string): string | null {
  const folder = realLocation(python_env === undefined ? ownPythonEnv(home) : expandHome(python_env));
  if (existsSync(join(folder, "pyvenv.cfg"))) return folder;
  if (python_env === undefined) return null;
  const message = `python_env names ${python_env}, which is not a virtual environment.`;
  throw new Halt("G6_E_AGENT_SMOLAGENTS_NOT_INSTALLED", message, "Correct it in Settings, or leave it out.");
}
