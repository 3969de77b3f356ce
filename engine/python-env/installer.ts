import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { findPython } from "../sandbox/find-python.ts";
import { spawnTracked } from "../sandbox/process.ts";
import { interpreterOf } from "../settings/python-env.ts";
import { installerFailure } from "./failure.ts";

/** What pip needs to find its settings, its index and its proxy. It gets no key of a model's. */
const PASSED =
  /^(PIP_\w+|\w+_PROXY|SSL_CERT_\w+|\w+_CA_BUNDLE|NETRC|HOME|XDG_CONFIG_\w+|LANG|LC_\w+|LD_LIBRARY_PATH|SYSTEMROOT|APPDATA)$/i;
/** These would have it install elsewhere, or more than was asked for. */
const WITHHELD = /^PIP_(TARGET|PREFIX|ROOT|USER|PYTHON|REQUIREMENT|EDITABLE)$/i;
/** pip runs a few programs by name, and the person's PATH may lead into a workspace. */
const SYSTEM_PATH = "/usr/bin:/bin";
const KEPT_LINES = 200;

export interface Job {
  folder: string;
  /** For temporary files, which a killed pip would leave behind. */
  scratch: string;
  signal: AbortSignal;
  onLine(line: string): void;
}

const logOf = ({ scratch }: Job): string => join(scratch, "pip.log");

async function runModule(python: string, args: string[], job: Job): Promise<void> {
  const { scratch, signal, onLine } = job;
  signal.throwIfAborted();
  const passed = Object.entries(process.env).filter(([name]) => PASSED.test(name) && !WITHHELD.test(name));
  const env = { ...Object.fromEntries(passed), PATH: SYSTEM_PATH, TMPDIR: scratch };
  const child = spawnTracked(python, ["-I", "-u", "-m", ...args], { env, cwd: scratch, tether: true });
  signal.addEventListener("abort", child.kill);
  child.process.stdin.end();
  const said: string[] = [];
  const read = [child.process.stdout, child.process.stderr].map((input) => {
    const lines = createInterface({ input }).on("line", (whole) => {
      const line = whole.slice(0, 1000).trimEnd();
      if (line === "") return;
      if (said.push(line) > KEPT_LINES) said.shift();
      onLine(line);
    });
    return once(lines, "close");
  });
  const [{ ended_by }] = await Promise.all([child.exited, child.strays, ...read]);
  signal.removeEventListener("abort", child.kill);
  signal.throwIfAborted();
  if (ended_by !== "exit status 0") throw await installerFailure(said, logOf(job), ended_by);
}

function pip(verb: string, args: string[], job: Job): Promise<void> {
  const general = ["--no-input", "--no-color", "--no-cache-dir", "--disable-pip-version-check", "--log", logOf(job)];
  return runModule(interpreterOf(job.folder), ["pip", verb, ...general, ...args], job);
}

export async function makeEmpty(job: Job): Promise<void> {
  const { executable, version } = await findPython();
  job.onLine(`Making a virtual environment with Python ${version}`);
  await runModule(executable, ["venv", "--clear", job.folder], job);
}

/** Wheels only, since building from source would run the package's script with the person's rights. */
export const install = (names: string[], job: Job): Promise<void> =>
  pip("install", ["--only-binary", ":all:", "--no-user", "--progress-bar", "off", "--", ...names], job);

export const uninstall = (names: string[], job: Job): Promise<void> => pip("uninstall", ["--yes", "--", ...names], job);
