import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Refusal, refusalOf } from "../core/halt.ts";
import { plural } from "../core/plural.ts";
import { beforeChange, interpreterOf, ownPythonEnv, pythonEnvOf } from "../settings/python-env.ts";
import type { Settings } from "../settings/schema.ts";
import { type Package, packagesIn } from "./packages.ts";

export interface EnvState {
  /** False when `python_env` names the person's. */
  own: boolean;
  folder: string;
  status: "absent" | "ready" | "changing" | "broken";
  /** Why it is broken. */
  problem: Refusal | null;
  packages: Package[];
}

export const CHANGE_FAILED = "G6_E_PYTHON_ENV";

export const lockFile = (home: string): string => join(dirname(beforeChange(home)), "lock");

/** Imported on first use, since it loads SQLite on this thread. */
export const locks = () => import("../ledger/store/hosts.ts");

async function ownState(settings: Settings, home: string): Promise<EnvState> {
  const [folder, before] = [ownPythonEnv(home), beforeChange(home)];
  const { isHeld } = await locks();
  const locked = (): boolean => existsSync(lockFile(home)) && isHeld(lockFile(home));
  // Asked on both sides of the listing, during which a change may begin or end.
  const wasLocked = locked();
  const settled = existsSync(before) ? before : folder;
  const state = { own: true, folder, problem: null, packages: await packagesIn(settled, { own: true }) };
  const broken = (message: string, how: string): EnvState => ({
    ...state,
    status: "broken",
    problem: {
      code: CHANGE_FAILED,
      message,
      suggested_action: `Mend it in Settings, or run holdpoint python make. ${how}`,
    },
  });
  if (wasLocked || locked()) return { ...state, status: "changing" };
  if (pythonEnvOf(settings, home) !== null) return { ...state, status: "ready" };
  if (!existsSync(join(settled, "pyvenv.cfg"))) return { ...state, status: "absent", packages: [] };
  return existsSync(interpreterOf(settled))
    ? broken("A change to the Python environment was cut short.", "That puts back what it held before.")
    : broken("The Python that the environment was made from is gone.", "That makes it afresh, without what you added.");
}

export async function envState(settings: Settings, home: string): Promise<EnvState> {
  if (settings.python_env === undefined) return ownState(settings, home);
  const state = { own: false, folder: settings.python_env, problem: null, packages: [] };
  try {
    const folder = pythonEnvOf(settings, home) ?? state.folder;
    return { ...state, status: "ready", packages: await packagesIn(folder, { own: false }) };
  } catch (error) {
    return { ...state, status: "broken", problem: refusalOf(error) };
  }
}

/** For a terminal, of an environment that is not broken. */
export function stateInWords({ own, folder, status, packages }: EnvState): string {
  if (status === "absent")
    return "Not made yet. Only full Python needs it: run holdpoint python make, or use Settings.";
  if (status === "changing") return `${folder} is being changed.`;
  return `${plural(packages.length, "package")} in ${folder}${own ? "" : ", which Holdpoint does not change"}`;
}
