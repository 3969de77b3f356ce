import type { ReactElement } from "react";
import type { PlanDocument } from "../../shared/ipc.ts";
import { useQuery } from "../bridge.ts";
import { Button } from "../kit/controls.tsx";
import { Notice } from "../kit/marks.tsx";
import { useNow } from "../kit/time.ts";
import { goToRun } from "../run/run-store.ts";
import { openPlan, usePlan } from "./plan-store.ts";

/** Main refuses to start the plan until the person has chosen here. */
export function ChangedOnDisk({ document }: { document: PlanDocument }): ReactElement | null {
  const { path, base, set_aside } = document;
  const { value: change, current } = useQuery("planChange", path ? { path, base, set_aside } : null, useNow());
  if (!path || !change || !current) return null;
  return (
    <div role="alert" className="plan-notice">
      <Notice tone="waiting">
        <div className="stack">
          <p>Another program has changed this plan's file since you opened it.</p>
          <div className="row wrap">
            <Button onClick={() => openPlan(path, usePlan.getState().continues)}>Load the file</Button>
            <Button onClick={() => usePlan.setState({ document: { ...document, set_aside: change } })}>
              Keep this version
            </Button>
          </div>
        </div>
      </Notice>
    </div>
  );
}

export function Drafted({ runId }: { runId: string }): ReactElement {
  return (
    <div className="plan-notice">
      <Notice tone="busy">
        Your model drafted this plan, and it may be wrong. Read what it may do before you start it.{" "}
        <button type="button" className="link" onClick={() => goToRun(runId)}>
          See the drafting and its cost
        </button>
      </Notice>
    </div>
  );
}
