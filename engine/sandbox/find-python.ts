import { existsSync, realpathSync } from "node:fs";
import { basename, delimiter, dirname, parse, relative, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { z } from "zod";
import { Halt, messageOf } from "../core/halt.ts";
import { spawnTracked } from "./process.ts";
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
  // Windows looks for a bare name in the working folder first, and that may be a workspace.
  const cwd = process.platform === "win32" && basename(command) === command ? parse(process.execPath).root : undefined;
  const env = { ...process.env, PATH: searchPath() };
  const child = spawnTracked(command, ["-I", "-S", "-c", QUESTION], { env, cwd, tether: false });
  child.process.stderr.resume();
  const patience = setTimeout(() => {
    child.kill();
    child.process.stdout.destroy();
  }, 20_000);
  const [stdout, { ended_by }] = await Promise.all([text(child.process.stdout), child.exited]).finally(() =>
    clearTimeout(patience),
  );
  if (ended_by !== "exit status 0") throw new Error(ended_by);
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
      const message = messageOf(error);
      faults.push(
        `${command}: ${message.endsWith("ENOENT") ? "not found" : message.startsWith("it is") ? message : "it did not answer as Python 3 does"}`,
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
  // Python's installer for Windows puts only its launcher on the PATH, unless it is told otherwise.
  const usual = ["python3", "python", ...(process.platform === "win32" ? ["py"] : [])];
  const key = named ?? "";
  const python = found.get(key) ?? search(named ? [named] : usual);
  found.set(key, python);
  python.catch(() => found.delete(key));
  return python;
}
