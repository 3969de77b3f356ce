import { execFile } from "node:child_process";
import { existsSync, realpathSync } from "node:fs";
import { basename, delimiter, dirname, relative, resolve } from "node:path";
import { promisify } from "node:util";
import { z } from "zod";
import { Halt } from "../core/halt.ts";
import { belongsToProject } from "./project-folders.ts";

export interface Python {
  executable: string;
  version: string;
}

// `python3` may be a shim that needs the environment which the child will not get, and a virtual environment's
// launcher may start a second process. So ask it where the real interpreter is.
const QUESTION =
  "import sys,json;print(json.dumps([getattr(sys,'_base_executable',sys.executable),sys.version_info[:3]]))";
const Answer = z.tuple([z.string().min(1), z.tuple([z.int(), z.int(), z.int()])]);

const found = new Map<string, Promise<Python>>();

/**
 * The PATH to look on. A project's environment gives way to the Python that it links to, if that lies outside the
 * project: it may be the only one on the machine.
 */
function searchPath(): string {
  const entries = (process.env.PATH ?? "").split(delimiter);
  const linked = entries.filter(belongsToProject).flatMap((entry) => {
    const python = resolve(entry, "python3");
    const real = existsSync(python) ? realpathSync(python) : python;
    const isOutside = relative(resolve(entry, "../.."), real).startsWith("..");
    return isOutside && /^python[\d.]*$/.test(basename(real)) ? dirname(real) : [];
  });
  return [...linked, ...entries.filter((entry) => !belongsToProject(entry))].join(delimiter);
}

async function ask(command: string): Promise<Python> {
  const { stdout } = await promisify(execFile)(command, ["-I", "-S", "-c", QUESTION], {
    env: { ...process.env, PATH: searchPath() },
    timeout: 20_000,
    windowsHide: true,
  });
  const [executable, version] = Answer.parse(JSON.parse(stdout));
  if (version[0] === 3 && version[1] < 9) throw new Error(`it is Python ${version.join(".")}`);
  return { executable, version: version.join(".") };
}

async function search(candidates: string[]): Promise<Python> {
  const faults: string[] = [];
  for (const command of candidates) {
    try {
      return await ask(command);
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      faults.push(
        `${command}: ${code === "ENOENT" ? "not found" : message.startsWith("it is") ? message : "it did not answer as Python 3 does"}`,
      );
    }
  }
  throw new Halt(
    "G6_E_AGENT_SMOLAGENTS_NOT_INSTALLED",
    `No Python 3.9 or later was found (${faults.join("; ")}).`,
    "Install Python, or set HOLDPOINT_PYTHON to its path.",
  );
}

/** HOLDPOINT_PYTHON, then G6_PYTHON, then PATH. One that is named and does not work is an error, not passed over. */
export function findPython(): Promise<Python> {
  const named = process.env.HOLDPOINT_PYTHON || process.env.G6_PYTHON;
  const key = named ?? "";
  const python = found.get(key) ?? search(named ? [named] : ["python3", "python"]);
  found.set(key, python);
  python.catch(() => found.delete(key));
  return python;
}
