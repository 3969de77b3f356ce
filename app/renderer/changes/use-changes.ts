import type { RunView } from "../../../engine/ledger/folds/run-view.ts";
import type { StepId } from "../../../engine/workspace/snapshots/types.ts";
import { useQuery } from "../bridge.ts";
import { useThrottled } from "../kit/time.ts";

const REFRESH_MS = 300;

/** The files that a run, or one step of it, has changed. It follows the run. */
export function useChanges({ started, finished, changed_seq }: RunView, step?: StepId) {
  const version = useThrottled(`${changed_seq} ${finished?.seq}`, REFRESH_MS);
  return useQuery(
    "listChanges",
    started.source === "plan" || started.confined ? { run_id: started.run_id, step } : null,
    version,
  );
}

export type ChangesQuery = ReturnType<typeof useChanges>;
