import type { Push } from "../../shared/ipc.ts";
import { call, orToast } from "../bridge.ts";
import { takeDropped } from "../plans/dropped.ts";
import { editDocument } from "../plans/plan-store.ts";
import { applyEvents } from "../run/run-store.ts";
import { applySummaries, loadRuns } from "../runs/runs-store.ts";
import { toast, useApp } from "./app-store.ts";
import { COMMANDS } from "./commands.ts";

function receive(push: Push): void {
  switch (push.type) {
    case "state":
      useApp.setState({ state: push.state });
      break;
    case "events":
      applyEvents(push.events, push.chunks);
      applySummaries(push.runs, push.events);
      for (const event of push.events)
        if (event.kind === "note_missed")
          toast("failed", `The task ended before its agent read your note: “${event.text.slice(0, 200)}”`);
      break;
    case "show":
      useApp.setState({ screen: push.screen, dialog: null, wantedRequest: push.request_id ?? null });
      break;
    case "menu":
      void COMMANDS[push.action].perform();
      break;
    case "plan":
      editDocument(orToast(push.opened));
  }
}

/** Builds the page's picture from main, and keeps it up to date. */
export async function connect(): Promise<void> {
  window.holdpoint.onPush(receive);
  // In the capture phase, so that the editor does not take a dropped file for text.
  const hasFile = (event: DragEvent): boolean => event.dataTransfer?.types.includes("Files") ?? false;
  addEventListener("dragover", (event) => hasFile(event) && event.preventDefault(), true);
  addEventListener(
    "drop",
    async (event) => {
      const files = [...(event.dataTransfer?.files ?? [])];
      if (files.length === 0) return;
      event.preventDefault();
      event.stopPropagation();
      await takeDropped(files);
    },
    true,
  );
  const [state] = await Promise.all([call("appState", undefined), loadRuns()]);
  if (state) useApp.setState((store) => ({ state: store.state ?? state }));
}
