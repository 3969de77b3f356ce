import { type ReactNode, useState } from "react";
import { plural } from "../../../engine/core/plural.ts";
import type { UndoResult } from "../../../engine/workspace/snapshots/types.ts";
import type { CallInput } from "../../shared/ipc.ts";
import { call } from "../bridge.ts";
import { Notice } from "../kit/marks.tsx";
import { numbered, Revealed } from "../kit/text.tsx";

export const UNDER_WAY = "An undo is under way.";
const MOST_CONFLICTS_SHOWN = 100;

const reveal = (element: HTMLElement | null): void => void element?.scrollIntoView({ block: "nearest" });

function outcomeOf({ restored, conflicts, reasons }: UndoResult): ReactNode {
  const kept = conflicts.length > 0 && ` ${plural(conflicts.length, "conflict")}, left as found:`;
  return (
    <div ref={reveal} role="status" className="undo-outcome">
      <Notice tone={kept ? "waiting" : "ok"}>
        <p>
          {restored.length > 0 ? `${plural(restored.length, "file")} put back.` : "Nothing was put back."}
          {kept}
        </p>
        {numbered(conflicts.slice(0, MOST_CONFLICTS_SHOWN)).map(([index, path]) => (
          <p key={index} className="prose">
            <Revealed text={`${path}: ${reasons[index]}`} />
          </p>
        ))}
      </Notice>
    </div>
  );
}

/** It asks for no confirmation, since an undo can be taken back. `outcome` says what the last one did. */
export function useUndo(run_id: string) {
  const [busy, setBusy] = useState(false);
  const [result, setResult] = useState<UndoResult>();
  const undo = async (what: CallInput<"undoChanges">["what"]): Promise<void> => {
    setBusy(true);
    setResult(await call("undoChanges", { run_id, what }));
    setBusy(false);
  };
  return { undo, busy, outcome: result && outcomeOf(result) };
}
