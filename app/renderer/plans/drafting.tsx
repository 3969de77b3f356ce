import type { ReactElement } from "react";
import { create } from "zustand";
import type { QuickTask } from "../../../engine/plan/quick-task.ts";
import type { Failure } from "../../shared/ipc.ts";
import { call, request } from "../bridge.ts";
import { Button } from "../kit/controls.tsx";
import { Notice } from "../kit/marks.tsx";
import { Revealed } from "../kit/text.tsx";
import { goToRun } from "../run/run-store.ts";
import { toast, useApp, useRequests } from "../shell/app-store.ts";
import { editDraft, usePlan } from "./plan-store.ts";

/** Outside the dialog, since the model goes on writing when that is closed. */
export const useDrafting = create<{ busy: boolean; run_id: string | null; failure: Failure | null }>(() => ({
  busy: false,
  run_id: null,
  failure: null,
}));

export async function draftPlan(choices: QuickTask): Promise<void> {
  useDrafting.setState({ busy: true, run_id: null, failure: null });
  const started = await request("startDrafting", { choices, model_id: usePlan.getState().modelId });
  const run_id = started.ok ? started.value.run_id : null;
  useDrafting.setState({ run_id });
  const drafted = started.ok ? await request("draftedPlan", started.value) : started;
  useDrafting.setState({ busy: false, failure: drafted.ok ? null : drafted.failure });
  // Someone who has gone on to other things is told, and not taken away from them.
  const isWatched = useApp.getState().dialog === "quick_task";
  if (drafted.ok) editDraft(drafted.value, run_id, isWatched);
  if (isWatched) return;
  if (drafted.ok) toast("ok", "Your plan is drafted. It is under Plans.");
  else toast("failed", `No plan was drafted. ${drafted.failure.message}`);
}

export function DraftingStatus(): ReactElement | null {
  const { busy, run_id, failure } = useDrafting();
  const waits = useRequests().some((each) => each.run_id === run_id);
  if (!busy && !failure) return null;
  const progress = waits ? "The drafting waits for you." : "Your model is drafting the plan. None of it will run yet.";
  return (
    <div role={failure ? "alert" : "status"} className="drafting">
      <Notice tone={failure ? "failed" : waits ? "waiting" : "busy"}>
        <div className="row top">
          <p className="grow prose">
            <Revealed text={failure ? `${failure.message}\n${failure.suggested_action}`.trim() : progress} />
          </p>
          {run_id && <Button onClick={() => goToRun(run_id)}>Show its run</Button>}
          {run_id && busy && <Button onClick={() => call("killRun", { run_id })}>Stop</Button>}
        </div>
      </Notice>
    </div>
  );
}
