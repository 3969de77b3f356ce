import { Undo2 } from "lucide-react";
import type { ReactElement } from "react";
import type { RunEvent } from "../../../engine/ledger/events.ts";
import type { RunView } from "../../../engine/ledger/folds/run-view.ts";
import { Button } from "../kit/controls.tsx";
import { useRun } from "../run/run-store.ts";
import { FileList } from "./file-list.tsx";
import { useChanges } from "./use-changes.ts";
import { UNDER_WAY, useUndo } from "./use-undo.tsx";

function Changed({ view, item }: { view: RunView; item: number }): ReactElement {
  const { run_id } = view.started;
  const step = { run_id, item };
  const changes = useChanges(view, step).value;
  const { undo, busy, outcome } = useUndo(run_id);
  return (
    <>
      <FileList title="Files that it changed" changes={changes} run_id={run_id} step={step} />
      {view.finished && Boolean(changes?.total) && (
        <div className="row">
          <Button icon={Undo2} whyNot={busy && UNDER_WAY} onClick={() => undo({ since: step })}>
            Undo this step and all since
          </Button>
        </div>
      )}
      {outcome}
    </>
  );
}

/** What the call of one log row changed. */
export function StepChanges({ events }: { events: readonly RunEvent[] }): ReactElement | null {
  const view = useRun((store) => store.view);
  const item = events.find(({ kind }) => kind === "files_changed")?.item;
  return view && item ? <Changed key={item} view={view} item={item} /> : null;
}
