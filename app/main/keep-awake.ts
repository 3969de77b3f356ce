import { powerSaveBlocker } from "electron";
import type { RemoteRuns } from "../../engine/outside/remote-runs.ts";
import type { Engine } from "../../engine/run/engine.ts";

/** Keeps the machine, but not its screen, from sleeping while a run is live. */
export function keepAwake(engine: Engine, remoteRuns: RemoteRuns): void {
  let blocker: number | null = null;
  const update = (): void => {
    // A session of the hook or the proxy stays open long after its agent has gone quiet.
    const own = [...engine.runs.values()].some(({ start }) => start.source === "plan" || start.source === "library");
    if (own || remoteRuns.runIds.length > 0) blocker ??= powerSaveBlocker.start("prevent-app-suspension");
    else if (blocker !== null) {
      powerSaveBlocker.stop(blocker);
      blocker = null;
    }
  };
  engine.on("change", () => setImmediate(update));
}
