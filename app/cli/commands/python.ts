import { Halt } from "../../../engine/core/halt.ts";
import type { EnvChange } from "../../../engine/python-env/change.ts";
import { EnvKeeper } from "../../../engine/python-env/keeper.ts";
import { envState, stateInWords } from "../../../engine/python-env/state.ts";
import { dataFolder } from "../../../engine/settings/data-folder.ts";
import { requireSettings } from "../../../engine/settings/store.ts";
import { atTerminal } from "../ask-at-terminal.ts";
import { printError, printJson, printText } from "../terminal.ts";

function changeOf(action: string, names: string[]): EnvChange {
  if (action === "make" && names.length === 0) return { action };
  if ((action === "add" || action === "remove") && names.length > 0) return { action, names };
  throw new Halt("G6_E_INPUT_VALIDATION", "Use holdpoint python, alone or with make, add NAME… or remove NAME….");
}

async function apply(change: EnvChange): Promise<void> {
  if (!atTerminal())
    throw new Halt(
      "G6_E_INPUT_VALIDATION",
      "Only a person at a terminal, or in the app, can change the Python environment.",
    );
  const { Engine } = await import("../../../engine/run/engine.ts");
  const engine = await Engine.open({ host: "cli" });
  try {
    const keeper = new EnvKeeper(engine);
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, () => void keeper.cancel());
    const { failure } = await keeper.begin(change, printError);
    if (failure) throw Halt.of(failure);
  } finally {
    await engine.close();
  }
}

export async function python(
  action: string | undefined,
  names: string[],
  { json }: { json?: boolean },
): Promise<number> {
  if (action !== undefined) await apply(changeOf(action, names));
  const state = await envState(requireSettings(dataFolder()), dataFolder());
  const { packages, problem } = state;
  const width = Math.max(...packages.map(({ name }) => name.length));
  if (json) printJson(state);
  else if (problem) throw Halt.of(problem);
  else
    printText(
      [stateInWords(state), ...packages.map(({ name, version }) => `${name.padEnd(width)}  ${version}`)].join("\n"),
    );
  return problem ? 1 : 0;
}
