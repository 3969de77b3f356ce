import { dialog } from "electron";
import { refusalOf } from "../../../engine/core/halt.ts";
import type { EnvKeeper } from "../../../engine/python-env/keeper.ts";
import { envState } from "../../../engine/python-env/state.ts";
import { confinementProblem } from "../../../engine/sandbox/confinement/probe.ts";
import { pathWithoutPythonEnv } from "../../../engine/settings/python-env.ts";
import type { CallContext, Calls } from "./context.ts";

export function pythonEnvCalls({ engine, browser }: CallContext, keeper: EnvKeeper) {
  return {
    async pythonEnv() {
      // Taken first, so that a change which is reported as ended is never shown with the packages from before it.
      const progress = structuredClone(keeper.progress);
      return { ...(await envState(engine.settings.read().settings, engine.home)), progress };
    },
    changePythonEnv(change) {
      void keeper.begin(change);
      return null;
    },
    cancelPythonEnvChange: () => keeper.cancel().then(() => null),
    async pickPythonEnv() {
      const title = "Choose a virtual environment's folder";
      const picked = await dialog.showOpenDialog(browser, { title, properties: ["openDirectory", "showHiddenFiles"] });
      return picked.filePaths[0] ?? null;
    },
    async confinementProblem() {
      const problem = await confinementProblem(pathWithoutPythonEnv(engine.home));
      return problem && refusalOf(problem);
    },
  } satisfies Partial<Calls>;
}
