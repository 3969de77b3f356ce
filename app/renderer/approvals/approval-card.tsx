import { type ReactElement, type ReactNode, useEffect, useRef, useState } from "react";
import { cardTitle } from "../../../engine/ledger/folds/cards.ts";
import type { Answer, ApprovalRequest } from "../../../engine/policy/approvals/requests.ts";
import { request as ask, orToast } from "../bridge.ts";
import { Button } from "../kit/controls.tsx";
import { discardDrafts, useDraft } from "../kit/drafts.ts";
import { Mark } from "../kit/marks.tsx";
import { Revealed } from "../kit/text.tsx";
import { stopwatch, useNow, when } from "../kit/time.ts";
import { followAnswer } from "../run/run-store.ts";
import { useApp } from "../shell/app-store.ts";
import { AlwaysAllow } from "./always-allow.tsx";
import { draftsOf, EditForm, GrantForm, RaiseForm, RejectForm } from "./answer-forms.tsx";
import { RequestDetails } from "./request-details.tsx";
import { useSteady } from "./use-steady.ts";

const FORMS = { reject: RejectForm, edit: EditForm, grant: GrantForm, raise: RaiseForm };

function Waited({ since }: { since: number }): ReactElement {
  return <span className="muted small numeric">waiting {stopwatch(useNow() - since)}</span>;
}

/** Not before the card has gone: closing its form would show its buttons once more, and give one the focus. */
function afterCard(request: ApprovalRequest): void {
  const discardIfGone = (): void => {
    if (useApp.getState().state?.requests.some(({ request_id }) => request_id === request.request_id)) return;
    stop();
    discardDrafts(draftsOf(request));
  };
  const stop = useApp.subscribe(discardIfGone);
  discardIfGone();
}

/** A card never takes the focus by itself, so a key that was meant for something else cannot reach its buttons. */
export function ApprovalCard({
  request,
  brief,
  children,
}: {
  request: ApprovalRequest;
  brief?: boolean;
  children?: ReactNode;
}): ReactElement {
  const { request_id, kind } = request;
  const card = useRef<HTMLElement>(null);
  const actions = useRef<HTMLDivElement>(null);
  const [form, setForm, forgetForm] = useDraft<keyof typeof FORMS | null>(`${draftsOf(request)}form`, null);
  const [restored, setRestored] = useState(form !== null);
  const [allowing, setAllowing] = useState(false);
  const [fault, setFault] = useState<string>();
  const { steady, now } = useSteady(actions, `${form} ${fault}`);
  const wanted = useApp((store) => store.wantedRequest === request_id);
  useEffect(() => {
    if (wanted) card.current?.focus();
  }, [wanted]);

  const answered = useRef(false);
  const answer = async (given: Answer): Promise<void> => {
    // A rejection has been through a form that the person opened on this very card, and lets nothing through.
    if (given.decision !== "reject" && !now()) return;
    // The second click of a double click would be told that the answer changed nothing.
    if (answered.current) return;
    answered.current = true;
    const reply = await ask("decide", { request_id, answer: given });
    answered.current = reply.ok;
    if (reply.ok) afterCard(request);
    if (reply.ok) followAnswer(request.run_id, reply.value);
    // An edit that does not fit leaves the request open, so the form stays, with what was typed and what is wrong.
    if (!reply.ok && given.decision === "edit" && reply.failure.code !== "G6_E_REQUEST_CLOSED")
      setFault(reply.failure.message);
    else orToast(reply);
  };
  const closeForm = (): void => {
    forgetForm();
    setRestored(false);
    setFault(undefined);
  };
  const button = (label: string, act: () => unknown, more: object = {}): ReactElement => (
    <Button aria-disabled={!steady} onClick={() => now() && act()} {...more}>
      {label}
    </Button>
  );
  const Form = form && FORMS[form];
  return (
    <article ref={card} className="approval" tabIndex={-1} aria-label={cardTitle(request)}>
      <div className="row">
        <Mark tone="waiting" />
        <h2 className="grow clip">
          <Revealed text={cardTitle(request)} />
        </h2>
        {request.parked ? (
          <span className="muted small">parked, asked {when(request.opened_at)}</span>
        ) : (
          <Waited since={request.opened_at} />
        )}
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls. */}
      <div className="scroll stack" style={{ flex: "0 1 auto" }} tabIndex={0}>
        {children}
        <RequestDetails request={request} brief={brief} />
      </div>
      <div ref={actions}>
        {Form ? (
          <Form
            request={request}
            steady={steady}
            fault={fault}
            restored={restored}
            onAnswer={answer}
            onCancel={closeForm}
          />
        ) : kind === "review" ? (
          <div className="row wrap">
            {button("Accept", () => answer({ decision: "approve" }), { look: "primary" })}
            {button("Send back…", () => setForm("reject"))}
            <span className="grow" />
            {button(request.can_undo ? "Undo and stop" : "Stop", () => answer({ decision: "undo" }))}
          </div>
        ) : (
          <div className="row wrap">
            {button("Approve", () => answer({ decision: "approve" }), {
              look: "primary",
              "data-step": kind === "step" || undefined,
            })}
            {kind === "consent" &&
              request.can_remember &&
              button("Approve for this plan", () => answer({ decision: "approve", remember: true }), {
                title: "Later runs of this plan use its rules too, until they change. The rest is asked for again.",
              })}
            {/* No agent reads a reason for turning down what a job asks for. */}
            {button("Reject", () =>
              kind === "consent" || kind === "ceiling" ? answer({ decision: "reject", reason: "" }) : setForm("reject"),
            )}
            {kind === "tool_call" &&
              Boolean(request.proposals?.length) &&
              button("Always allow…", () => setAllowing(true))}
            <span className="grow" />
            {kind === "breakpoint" &&
              request.leaves_left > 1 &&
              button(`Allow all ${request.leaves_left} tasks under ${request.declared_by}`, () =>
                answer({ decision: "approve", subtree: true }),
              )}
            {kind === "ceiling" && button("Another amount…", () => setForm("raise"))}
            {kind === "tool_call" && request.editable && button("Edit arguments…", () => setForm("edit"))}
            {kind === "tool_call" && request.grantable && button("Grant…", () => setForm("grant"))}
          </div>
        )}
      </div>
      {allowing && kind === "tool_call" && <AlwaysAllow request={request} onClose={() => setAllowing(false)} />}
    </article>
  );
}
