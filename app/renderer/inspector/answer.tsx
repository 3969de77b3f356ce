import { lazy, type ReactElement, Suspense, useState } from "react";
import { troubleWords } from "../../../engine/ledger/folds/calls.ts";
import type { NodeView } from "../../../engine/ledger/folds/run-view.ts";
import { call } from "../bridge.ts";
import { Button, TextField } from "../kit/controls.tsx";
import { Dialog } from "../kit/dialog.tsx";
import { Contained } from "../kit/layout.tsx";
import { Explained, Notice } from "../kit/marks.tsx";
import { Section, TextBlock } from "../kit/text.tsx";
import { useRun } from "../run/run-store.ts";
import { CheckResults } from "./check-results.tsx";

const Markdown = lazy(() => import("../kit/markdown.tsx"));

/** Markdown can take seconds over long or crafted text, which is then shown as it is. */
const LONGEST_MARKDOWN = 20_000;

export function AnswerText({ text }: { text: string }): ReactElement {
  const plain = <TextBlock text={text} />;
  if (
    text.length > LONGEST_MARKDOWN ||
    /^\s*(\{|\[\s*[[{"\d])/.test(text) ||
    /[>*_[]{50}/.test(text.replaceAll(" ", ""))
  )
    return plain;
  return (
    <Contained key={text} fallback={plain}>
      <Suspense fallback={plain}>
        <div className="card" style={{ padding: 12 }}>
          <Markdown text={text} />
        </div>
      </Suspense>
    </Contained>
  );
}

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
        <Section
          title={
            kept_from ? `${finished.scripted ? "Scripted draft" : "Draft"}, kept from an earlier run` : "Draft answer"
          }
          copy={output}
        >
          <AnswerText text={output} />
        </Section>
      )}
      <CheckResults checks={checks} />
      {isDraft && <Review run_id={run_id} node_id={node_id ?? "root"} />}
    </>
  );
}
