import { OctagonPause, OctagonX, Search } from "lucide-react";
import { type ReactElement, useEffect, useRef } from "react";
import type { Screen } from "../../shared/ipc.ts";
import { call } from "../bridge.ts";
import { Button } from "../kit/controls.tsx";
import { useHasDraft } from "../kit/drafts.ts";
import { openDialog, show, toast, useAllStopped, useApp, useRequests } from "./app-store.ts";
import { engageKillSwitch, keysInWords } from "./commands.ts";

export const SCREENS: Record<Screen, string> = {
  runs: "Runs",
  approvals: "Approvals",
  refusals: "Refusals",
  plans: "Plans",
  rules: "Rules",
  reports: "Reports",
  settings: "Settings",
};

/** A press this soon after the window came to the front was the click that brought it there. */
const RAISING_CLICK_MS = 100;

/** One press acts. It stands apart, and ignores the click that raises the window. */
function KillSwitch(): ReactElement {
  const stopped = useAllStopped();
  const keys = useApp(({ state }) => state?.kill_shortcut.keys ?? "");
  const raisedAt = useRef(-Infinity);
  const wasRaising = useRef(false);
  useEffect(() => {
    const note = ({ timeStamp }: Event): void => {
      raisedAt.current = timeStamp;
    };
    addEventListener("focus", note);
    return () => removeEventListener("focus", note);
  }, []);
  return (
    <button
      type="button"
      className="button kill-switch"
      title={
        stopped
          ? "Everything is stopped already"
          : `Stops every run at once, and cannot be undone (${keysInWords(keys)})`
      }
      disabled={stopped}
      data-repeats
      onPointerDown={({ timeStamp }) => {
        wasRaising.current = Math.abs(timeStamp - raisedAt.current) < RAISING_CLICK_MS;
      }}
      onClick={({ detail }) =>
        detail > 0 && wasRaising.current
          ? toast("failed", "That click only raised the window. Press again to stop everything.")
          : engageKillSwitch()
      }
    >
      <OctagonX />
      Kill switch
    </button>
  );
}

export function TopBar(): ReactElement {
  const current = useApp(({ screen }) => screen);
  const waiting = useRequests().length;
  const unsaved = useHasDraft("settings");
  useEffect(() => void call("setUnsavedSettings", { unsaved }), [unsaved]);
  return (
    <header className="top-bar">
      <span className="brand">
        <OctagonPause />
        Holdpoint
      </span>
      <nav aria-label="Screens">
        {(Object.keys(SCREENS) as Screen[]).map((screen) => (
          <button
            key={screen}
            type="button"
            className="tab"
            aria-current={screen === current ? "page" : undefined}
            data-unsaved={screen === "settings" && unsaved}
            title={screen === "settings" && unsaved ? "It has changes that are not saved" : undefined}
            data-repeats
            onClick={() => show(screen)}
          >
            {SCREENS[screen]}
            {screen === "approvals" && waiting > 0 && <span className="count">{waiting}</span>}
          </button>
        ))}
      </nav>
      <Button look="quiet" icon={Search} onClick={() => openDialog("palette")}>
        Commands <kbd>{keysInWords("Mod+K")}</kbd>
      </Button>
      <span className="grow" />
      <span role="status" className="offscreen">
        {waiting > 0 && `${waiting} waiting for you`}
      </span>
      <KillSwitch />
    </header>
  );
}
