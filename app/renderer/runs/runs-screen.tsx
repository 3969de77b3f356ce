import "./runs.css";
import { FolderOpen, OctagonPause, Play, Settings, Zap } from "lucide-react";
import type { ReactElement } from "react";
import { Button } from "../kit/controls.tsx";
import { onDemand } from "../kit/on-demand.tsx";
import { show, useWhyStopped } from "../shell/app-store.ts";
import { COMMANDS } from "../shell/commands.ts";
import { useRuns } from "./runs-store.ts";

const Console = onDemand(() => import("./console.tsx"));

function Welcome(): ReactElement {
  const stopped = useWhyStopped();
  return (
    <div className="welcome">
      <OctagonPause />
      <h1>Leave an agent running, and stay in charge</h1>
      <p className="muted">
        Declare a plan with its limits and breakpoints. Watch each step, approve what needs approving, and stop
        everything at once.
      </p>
      <div className="card stack">
        <h2>See it work in a minute</h2>
        <p className="muted">
          An agent analyses a small CSV, has a step refused, recovers, and waits for you at a breakpoint. It needs no
          key and no account: the model's replies are scripted, and everything else is real.
        </p>
        <div>
          <Button look="primary" icon={Play} whyNot={stopped} onClick={COMMANDS.guided_example.perform}>
            Run the guided example
          </Button>
        </div>
      </div>
      <div className="row wrap">
        <Button icon={Settings} onClick={() => show("settings")}>
          Connect a model
        </Button>
        <Button icon={FolderOpen} onClick={COMMANDS.open_plan.perform}>
          Open a plan…
        </Button>
        <Button icon={Zap} onClick={COMMANDS.quick_task.perform}>
          Quick task…
        </Button>
      </div>
    </div>
  );
}

export function RunsScreen(): ReactElement | false {
  const hasRuns = useRuns((store) => store.runs.length > 0);
  const loaded = useRuns((store) => store.loaded);
  return hasRuns ? <Console /> : loaded && <Welcome />;
}
