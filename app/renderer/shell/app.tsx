import "./shell.css";
import type { ComponentType, ReactElement } from "react";
import type { Screen } from "../../shared/ipc.ts";
import { Contained } from "../kit/layout.tsx";
import { onDemand } from "../kit/on-demand.tsx";
import { RunsScreen } from "../runs/runs-screen.tsx";
import { useAllStopped, useApp } from "./app-store.ts";
import { Banners } from "./banners.tsx";
import { Toasts } from "./toasts.tsx";
import { TopBar } from "./top-bar.tsx";

const Dialogs = onDemand(() => import("./dialogs.tsx"));
const VIEWS: Record<Screen, ComponentType> = {
  runs: RunsScreen,
  approvals: onDemand(() => import("../approvals/approvals-screen.tsx")),
  refusals: onDemand(() => import("../refusals/refusals-screen.tsx")),
  plans: onDemand(() => import("../plans/plans-screen.tsx")),
  rules: onDemand(() => import("../rules/rules-screen.tsx")),
  reports: onDemand(() => import("../reports/reports-screen.tsx")),
  settings: onDemand(() => import("../settings/settings-screen.tsx")),
};

export function App(): ReactElement {
  const screen = useApp((store) => store.screen);
  const dialog = useApp((store) => store.dialog);
  const ready = useApp((store) => store.state !== null);
  const View = VIEWS[screen];
  return (
    <div className="fill app" data-stopped={useAllStopped()}>
      <TopBar />
      <Banners />
      <main className="fill">
        <Contained key={screen}>
          {ready && <View />}
          {dialog && <Dialogs name={dialog} />}
        </Contained>
      </main>
      <Toasts />
    </div>
  );
}
