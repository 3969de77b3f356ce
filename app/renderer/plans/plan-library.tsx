import { FilePlus, FolderOpen, Play, Zap } from "lucide-react";
import type { ReactElement } from "react";
import { call, useQuery } from "../bridge.ts";
import { Button } from "../kit/controls.tsx";
import { Scroller } from "../kit/layout.tsx";
import { Section } from "../kit/text.tsx";
import { COMMANDS } from "../shell/commands.ts";
import { editDocument, newPlan, openPlan } from "./plan-store.ts";

export function PlanLibrary(): ReactElement {
  const { recent = [], templates = [] } = useQuery("planLibrary", undefined).value ?? {};
  return (
    <Scroller label="Plans">
      <div className="page stack loose">
        <div className="stack">
          <h1>Plans</h1>
          <p className="muted">
            Say what you want in Quick task, and run it or have your model draft a plan. A plan is a file of goals, with
            the limits that bind them. You can drop a plan, or files to work on, on this window.
          </p>
          <div className="row wrap">
            <Button look="primary" icon={Zap} onClick={COMMANDS.quick_task.perform}>
              Quick task…
            </Button>
            <Button icon={FilePlus} onClick={newPlan}>
              New plan
            </Button>
            <Button icon={FolderOpen} onClick={() => openPlan()}>
              Open a plan…
            </Button>
            <Button icon={Play} onClick={COMMANDS.guided_example.perform}>
              Run the guided example
            </Button>
          </div>
        </div>
        {recent.length > 0 && (
          <Section title="Recent">
            {recent.map((path) => (
              <button key={path} type="button" className="link clip" onClick={() => openPlan(path)}>
                {path}
              </button>
            ))}
          </Section>
        )}
        <Section title="Templates">
          <p className="muted">Each is copied, with its sample data, into a folder that you choose.</p>
          <div className="templates">
            {templates.map(({ name, title, description }) => (
              <button
                key={name}
                type="button"
                className="card stack"
                onClick={async () => editDocument(await call("copyTemplate", { name }))}
              >
                <strong>{title}</strong>
                <span className="muted">{description}</span>
              </button>
            ))}
          </div>
        </Section>
      </div>
    </Scroller>
  );
}
