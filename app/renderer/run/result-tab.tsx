import { Hourglass } from "lucide-react";
import type { ReactElement } from "react";
import type { RunView } from "../../../engine/ledger/folds/run-view.ts";
import type { Changes } from "../../shared/changes.ts";
import { WorkUnderReview } from "../approvals/request-details.tsx";
import { useQuery } from "../bridge.ts";
import { FileList } from "../changes/file-list.tsx";
import { Answer } from "../inspector/answer.tsx";
import { Ending } from "../inspector/ending.tsx";
import { Pictures } from "../inspector/pictures.tsx";
import { Scroller } from "../kit/layout.tsx";
import { Empty } from "../kit/marks.tsx";

/** The run's answer, or its latest so far, and the files that it made or changed. */
export function ResultTab({ view, changes }: { view: RunView; changes: Changes | undefined }): ReactElement {
  const { run_id, plan } = view.started;
  const last = Object.values(view.nodes).findLast((node) => node.finished);
  const review = view.requests.find((request) => request.kind === "review");
  const draws = Object.values(plan.extras).some(({ agent }) => agent?.syntax === "full");
  const drawn =
    useQuery("drawnPictures", draws ? { run_id } : null, view.usage.tool_calls + view.usage.steps).value ?? [];
  if (!view.finished && !last && !review && !changes?.total && drawn.length === 0)
    return <Empty icon={Hourglass} title="There is no result yet" />;
  return (
    <Scroller label="Result">
      <div className="page stack" style={{ gap: 12 }}>
        {review ? (
          <WorkUnderReview request={review} />
        ) : view.finished ? (
          <Ending view={view} />
        ) : (
          last && <Answer node={last} />
        )}
        <FileList title="Files" changes={changes} run_id={run_id} />
        {drawn.length > 0 && <Pictures title="The latest figures drawn" pictures={drawn} />}
      </div>
    </Scroller>
  );
}
