import { plural } from "../../../engine/core/plural.ts";
import type { MenuAction } from "../../shared/ipc.ts";
import { call } from "../bridge.ts";
import { newPlan, openPlan, savePlan } from "../plans/plan-store.ts";
import { goToRun, useRun } from "../run/run-store.ts";
import { openDialog, show, toast, useApp, withProgress } from "./app-store.ts";

export interface Command {
  label: string;
  /** As the native menu has them. `Mod` is Ctrl or ⌘. */
  keys?: string;
  perform(): unknown;
}

export async function engageKillSwitch(): Promise<void> {
  for (const fault of (await call("engageStop", undefined)) ?? [])
    toast("failed", `Everything here is stopped, but: ${fault}`);
}

export async function verify(run_id?: string): Promise<void> {
  const result = await withProgress("Checking the ledger…", call("verify", { run_id }));
  if (result?.ok) toast("ok", `${plural(result.events, "event")} checked: every hash holds.`);
  for (const fault of result?.faults ?? []) toast("failed", `Run ${fault.run_id.slice(0, 8)}: ${fault.message}`);
}

/** A menu's item or key has no button to show that it is at work, so it must not start twice by itself. */
function once(work: () => Promise<unknown>): () => Promise<unknown> {
  let working: Promise<unknown> | null = null;
  return () => {
    working ??= work().finally(() => {
      working = null;
    });
    return working;
  };
}

function steer(type: "pause" | "resume"): unknown {
  const { runId } = useRun.getState();
  return runId && useApp.getState().screen === "runs" && call("steerRun", { run_id: runId, command: { type } });
}

export const COMMANDS: Record<MenuAction, Command> = {
  quick_task: { label: "Quick task…", keys: "Mod+T", perform: () => openDialog("quick_task") },
  new_plan: { label: "New plan", keys: "Mod+N", perform: newPlan },
  open_plan: { label: "Open a plan…", keys: "Mod+O", perform: () => openPlan() },
  save_plan: { label: "Save the plan", keys: "Mod+S", perform: () => savePlan(false) },
  save_plan_as: { label: "Save the plan as…", keys: "Mod+Shift+S", perform: () => savePlan(true) },
  guided_example: {
    label: "Run the guided example",
    perform: once(async () => goToRun((await call("startGuidedExample", undefined))?.run_id)),
  },
  command_palette: { label: "Commands", keys: "Mod+K", perform: () => openDialog("palette") },
  search: {
    label: "Search runs",
    keys: "Mod+Shift+F",
    perform() {
      show("runs");
      requestAnimationFrame(() => document.getElementById("run-search")?.focus());
    },
  },
  pause: { label: "Pause the run", keys: "F6", perform: () => steer("pause") },
  // It presses the card's own button, so a key is held to the same guard as a click.
  step: {
    label: "Step",
    keys: "F10",
    perform: () => document.querySelector<HTMLElement>(".dock [data-step]")?.click(),
  },
  resume: { label: "Resume the run", keys: "F5", perform: () => steer("resume") },
};

export function keysInWords(keys: string): string {
  return keys.replace(/Mod|CommandOrControl/, useApp.getState().state?.platform === "darwin" ? "⌘" : "Ctrl");
}
