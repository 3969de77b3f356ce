import { app, dialog } from "electron";
import { plural } from "../../engine/core/plural.ts";
import type { MainWindow } from "./window.ts";

export interface AtStake {
  liveRuns(): number;
  unsavedPlan(): boolean;
  unsavedSettings(): boolean;
  shutDown(): Promise<void>;
}

/** Asks before a quit that would interrupt a run or lose an edit, and records each run's end before exiting. */
export function guardQuitting(window: MainWindow, stake: AtStake): void {
  let phase: "running" | "asking" | "closing" | "closed" = "running";
  const shutDown = async (): Promise<void> => {
    if (phase === "closing" || phase === "closed") return;
    phase = "closing";
    await stake.shutDown().catch(console.error);
    phase = "closed";
    window.destroy();
    app.quit();
  };
  const agreed = async (): Promise<boolean> => {
    const runs = stake.liveRuns();
    const costs = [
      ...(runs > 0
        ? [
            `${plural(runs, "live run")} will be interrupted. A plan's run that waits for you is parked, and any other can be continued later.`,
          ]
        : []),
      ...(stake.unsavedPlan() ? ["The plan in the editor has changes that are not saved."] : []),
      ...(stake.unsavedSettings()
        ? ["Settings have changes that are not saved. They will be here next time, but a typed key or secret will not."]
        : []),
    ];
    if (costs.length === 0 || !window.browser) return true;
    const question = {
      message: "Quit Holdpoint?",
      detail: costs.join("\n"),
      buttons: ["Stay", "Quit"],
      defaultId: 0,
      cancelId: 0,
    };
    return (await dialog.showMessageBox(window.browser, { type: "warning", ...question })).response === 1;
  };
  app.on("before-quit", async (event) => {
    if (phase === "closed") return;
    event.preventDefault();
    if (phase !== "running") return;
    phase = "asking";
    if (await agreed()) await shutDown();
    else if (phase === "asking") phase = "running";
  });
  for (const signal of ["SIGINT", "SIGTERM"] as const) process.on(signal, shutDown);
}
