import { Hourglass } from "lucide-react";
import type { ReactElement } from "react";
import type { RunView } from "../../../engine/ledger/folds/run-view.ts";
import type { Changes } from "../../shared/changes.ts";
import { FileList } from "../changes/file-list.tsx";
import { Answer } from "../inspector/answer.tsx";
import { Ending } from "../inspector/ending.tsx";
import { Scroller } from "../kit/layout.tsx";
import { Empty } from "../kit/marks.tsx";

/** The run's answer, or its latest so far, and the files that it made or changed. */
export function ResultTab({ view, changes }: { view: RunView; changes: Changes | undefined }): ReactElement {
  const last = Object.values(view.nodes).findLast((node) => node.finished);
  if (!view.finished && !last && !changes?.total) return <Empty icon={Hourglass} title="There is no result yet" />;
  return (
    <Scroller label="Result">
      <div className="page stack" style={{ gap: 12 }}>
        {view.finished ? <Ending view={view} /> : last && <Answer node={last} />}
        <FileList title="Files" changes={changes} run_id={view.started.run_id} />
      </div>
    </Scroller>
  );
}
