import { Halt } from "../../../engine/core/halt.ts";
import { personAt } from "../../../engine/policy/approvals/person.ts";
import { REARM_PHRASE } from "../../../engine/policy/stop/state.ts";
import { writeStopFile } from "../../../engine/policy/stop/write-stop-file.ts";
import { dataFolder } from "../../../engine/settings/data-folder.ts";
import { atTerminal, question } from "../ask-at-terminal.ts";
import { printError, printJson, printText } from "../terminal.ts";

export async function stop({ reason, json }: { reason?: string; json?: boolean }): Promise<number> {
  const why = reason?.replace(/\s+/g, " ").trim().slice(0, 500) || `${personAt("terminal").by} ran holdpoint stop`;
  let signalled = true;
  try {
    // Before the engine is even loaded: this file is what the other processes are watching for.
    writeStopFile(dataFolder(), why);
  } catch {
    signalled = false;
  }
  const { Engine } = await import("../../../engine/run/engine.ts");
  const engine = await Engine.open({ host: "cli" });
  const faults = await engine.stop.engage(why);
  await engine.close();
  const engaged = signalled || faults.length < 2;
  if (json) printJson({ engaged, reason: engine.stop.state.reason, faults });
  else if (engaged)
    printText(
      "The kill switch is engaged. Every run on this data folder stops, and none starts until a person re-arms it.",
    );
  for (const fault of faults) printError(fault);
  return engaged ? 0 : 1;
}

export async function rearm({ json }: { json?: boolean }): Promise<number> {
  if (!atTerminal())
    throw new Halt("G6_E_INPUT_VALIDATION", "Only a person at a terminal, or in the app, can re-arm the kill switch.");
  const { Engine } = await import("../../../engine/run/engine.ts");
  const engine = await Engine.open({ host: "cli" });
  try {
    const { engaged, reason } = engine.stop.state;
    if (engaged) {
      printError(`The kill switch is engaged: ${reason}\nRe-arming lets new runs start. Killed runs stay dead.`);
      await engine.stop.rearm((await question(`Type ${REARM_PHRASE} to confirm: `)) ?? "", personAt("terminal"));
    }
    if (json) printJson({ engaged: false });
    else
      printText(
        engaged
          ? "Re-armed. An app that was open when the switch was pressed starts nothing itself until it is restarted."
          : "The kill switch is not engaged.",
      );
    return 0;
  } finally {
    await engine.close();
  }
}
