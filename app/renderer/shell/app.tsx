import "./shell.css";
import { X } from "lucide-react";
import { type ComponentType, lazy, type ReactElement, Suspense } from "react";
import type { Screen } from "../../shared/ipc.ts";
import { Button } from "../kit/controls.tsx";
import { Contained } from "../kit/layout.tsx";
import { Notice } from "../kit/marks.tsx";
import { Revealed } from "../kit/text.tsx";
import { RunsScreen } from "../runs/runs-screen.tsx";
import { dismissToast, useAllStopped, useApp } from "./app-store.ts";
import { Banners } from "./banners.tsx";
import { TopBar } from "./top-bar.tsx";

const Dialogs = lazy(() => import("./dialogs.tsx"));
const VIEWS: Record<Screen, ComponentType> = {
  runs: RunsScreen,
  approvals: lazy(() => import("../approvals/approvals-screen.tsx")),
  refusals: lazy(() => import("../refusals/refusals-screen.tsx")),
  plans: lazy(() => import("../plans/plans-screen.tsx")),
  rules: lazy(() => import("../rules/rules-screen.tsx")),
  reports: lazy(() => import("../reports/reports-screen.tsx")),
  settings: lazy(() => import("../settings/settings-screen.tsx")),
};

function Toasts(): ReactElement {
  const toasts = useApp((store) => store.toasts);
  return (
    <div className="toasts stack" aria-live="polite">
      {toasts.map(({ id, tone, message }) => (
        <Notice key={id} tone={tone}>
          <div className="row">
            <span className="grow prose">
              <Revealed text={message.slice(0, 1000)} />
            </span>
            <Button look="quiet" icon={X} aria-label="Dismiss" onClick={() => dismissToast(id)} />
          </div>
        </Notice>
      ))}
    </div>
  );
}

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
          <Suspense>{ready && <View />}</Suspense>
          <Suspense>{dialog && <Dialogs name={dialog} />}</Suspense>
        </Contained>
      </main>
      <Toasts />
    </div>
  );
}
