import { type ReactElement, useState } from "react";
import { troubleWords } from "../../../engine/ledger/folds/calls.ts";
import type { NodeView } from "../../../engine/ledger/folds/run-view.ts";
import { call } from "../bridge.ts";
import { Button, TextField } from "../kit/controls.tsx";
import { Dialog } from "../kit/dialog.tsx";
import { Explained, Notice } from "../kit/marks.tsx";
import { useRun } from "../run/run-store.ts";
import { CheckResults } from "./check-results.tsx";
import { ModelText } from "./model-text.tsx";

/** It shows the present review even on a rewound timeline, since a draft is reviewed once. */
function Review({ run_id, node_id }: { run_id: string; node_id: string }): ReactElement {
  const review = useRun(({ view }) => view?.nodes[node_id]?.review);
  const [reason, setReason] = useState<string | null>(null);
  const record = (accepted: boolean): Promise<unknown> =>
    call("reviewDraft", { run_id, node_id, accepted, reason: reason ?? "" });
  if (review) {
    return (
      <Notice tone={review.accepted ? "ok" : "refused"}>
        {review.accepted ? "Accepted" : "Rejected"} by {review.by}
        {review.reason && `: ${review.reason}`}
      </Notice>
    );
  }
  return (
    <div className="row wrap">
      <Button onClick={() => record(true)}>Accept draft</Button>
      <Button onClick={() => setReason("")}>Reject draft…</Button>
      {reason !== null && (
        <Dialog
          title="Reject this draft"
          action="Reject draft"
          danger
          onSubmit={() => record(false)}
          onClose={() => setReason(null)}
        >
          <TextField
            label="Reason"
            value={reason}
            onChange={setReason}
            maxLength={4000}
            hint="It is recorded. Continuing the run does this task again."
          />
        </Dialog>
      )}
    </div>
  );
}

/** A leaf's answer with its checks and its review, or why it has none. */
export function Answer({ node: { finished, undos } }: { node: NodeView }): ReactElement | null {
  if (!finished) return null;
  const { status, output, checks, kept_from, run_id, node_id, code, calls } = finished;
  const trouble = calls && troubleWords(calls);
  // A session seen through the hook or the proxy just closes. It has no answer to accept.
  const isDraft = status === "draft" && code !== "G6_E_RUN_ENDED";
  return (
    <>
      {!isDraft && <Explained why={finished} tone={status === "draft" ? "neutral" : "failed"} />}
      {trouble && <Notice tone="refused">Not every call in this task went well: {trouble}.</Notice>}
      {Boolean(undos?.length) && <Notice tone="neutral">Changes that this task made to files were undone.</Notice>}
      {output !== "" && (
        <ModelText
          title={
            kept_from ? `${finished.scripted ? "Scripted draft" : "Draft"}, kept from an earlier run` : "Draft answer"
          }
          text={output}
        />
      )}
      <CheckResults checks={checks} />
      {isDraft && <Review run_id={run_id} node_id={node_id ?? "root"} />}
    </>
  );
}
