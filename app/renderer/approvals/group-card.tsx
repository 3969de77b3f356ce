import { type ReactElement, type ReactNode, useRef, useState } from "react";
import { parkedWords } from "../../../engine/ledger/folds/cards.ts";
import { requestTitle } from "../../../engine/ledger/folds/wording.ts";
import type { Answer, ApprovalRequest } from "../../../engine/policy/approvals/requests.ts";
import { call } from "../bridge.ts";
import { Button } from "../kit/controls.tsx";
import { discardDraft } from "../kit/drafts.ts";
import { Mark } from "../kit/marks.tsx";
import { Revealed, TextBlock } from "../kit/text.tsx";
import { followAnswer } from "../run/run-store.ts";
import { draftsOf, RejectForm } from "./answer-forms.tsx";
import { CallArguments } from "./call-arguments.tsx";
import { Origins } from "./origins.tsx";
import { useSeen } from "./use-seen.ts";
import { useSteady } from "./use-steady.ts";

/** The rest come up as these are answered. */
const MOST_SHOWN = 50;
const SHORT_CHARS = 200;

/** Arguments on one line where they are short. Every value is JSON there, so that none can pose as another. */
function Arguments({ request }: { request: ApprovalRequest }): ReactNode {
  const action = request.kind === "step" ? request.action : request.kind === "tool_call" ? request : null;
  if (action && "code" in action) return <TextBlock text={action.code} />;
  if (!action || !("call" in action)) return null;
  const args = action.call.arguments;
  const line = Object.entries(args)
    .map(([name, value]) => `${/^\w+$/.test(name) ? name : JSON.stringify(name)}: ${JSON.stringify(value)}`)
    .join(", ");
  return (
    <>
      {line.length > SHORT_CHARS ? (
        <CallArguments args={args} />
      ) : (
        <code className="prose">
          <Revealed text={line || "no arguments"} />
        </code>
      )}
      {"diff" in action && action.diff && <TextBlock text={action.diff} diff />}
    </>
  );
}

interface MemberProps {
  request: ApprovalRequest;
  selected: boolean;
  onSelect(selected: boolean): void;
  onSeen(): void;
  onOpen(): void;
}

function Member({ request, selected, onSelect, onSeen, onOpen }: MemberProps): ReactElement {
  const row = useRef<HTMLLIElement>(null);
  useSeen(row, onSeen);
  const label = request.item?.label ?? "";
  return (
    <li ref={row}>
      <label className="check">
        <input type="checkbox" checked={selected} onChange={({ target }) => onSelect(target.checked)} />
        <span className="clip" title={label}>
          <Revealed text={label} />
        </span>
      </label>
      <div className="stack">
        <Arguments request={request} />
        <Origins request={request} brief />
      </div>
      <button type="button" className="link small" aria-label={`Open the card of ${label}`} onClick={onOpen}>
        Open
      </button>
      <span className="member-end" />
    </li>
  );
}

interface Props {
  first: ApprovalRequest;
  requests: ApprovalRequest[];
  onOpen(requestId: string): void;
  children: ReactNode;
}

/** An answer goes to the selected requests alone. None arrives selected, so a later one is never swept into a click. */
export function GroupCard({ first, requests, onOpen, children }: Props): ReactElement {
  const actions = useRef<HTMLDivElement>(null);
  const [marks, setMarks] = useState({ seen: [] as string[], selected: [] as string[] });
  const [rejecting, setRejecting] = useState(false);
  const { steady, now } = useSteady(actions, rejecting);
  const shown = requests.slice(0, MOST_SHOWN);
  const ids = shown.map(({ request_id }) => request_id);
  const among = (marked: string[]): string[] => ids.filter((id) => marked.includes(id));
  const [seen, selected] = [among(marks.seen), among(marks.selected)];
  const mark = (which: keyof typeof marks, changed: string[], on: boolean): void =>
    setMarks((before) => ({
      ...before,
      [which]: ids.filter((id) => (changed.includes(id) ? on : before[which].includes(id))),
    }));
  const answer = (given: Answer): void => {
    if (given.decision !== "reject" && !now()) return;
    for (const request_id of selected)
      void call("decide", { request_id, answer: given }).then((reply) => followAnswer(first.run_id, reply));
    mark("selected", selected, false);
    if (given.decision === "reject") discardDraft(`${draftsOf(first)}reason`);
    setRejecting(false);
  };
  const title = `${requestTitle(first)} for ${requests.length} items`;
  const why = first.kind === "tool_call" ? first.rule.reason : first.kind === "breakpoint" ? first.description : "";
  const none = selected.length === 0 && "Select at least one first.";
  return (
    <article className="approval" aria-label={title}>
      <div className="row">
        <Mark tone="waiting" />
        <h2 className="grow clip">
          <Revealed text={title} />
        </h2>
      </div>
      <div className="scroll stack" style={{ flex: "0 1 auto" }}>
        {children}
        <p className="prose">
          <Revealed
            text={first.node_goal === first.run_title ? why : `${why} Task: ${first.node_goal.slice(0, 300)}`}
          />
        </p>
        <ul className="members">
          {shown.map((request) => (
            <Member
              key={request.request_id}
              request={request}
              selected={selected.includes(request.request_id)}
              onSelect={(on) => mark("selected", [request.request_id], on)}
              onSeen={() => mark("seen", [request.request_id], true)}
              onOpen={() => onOpen(request.request_id)}
            />
          ))}
        </ul>
        <p className="muted small">
          {first.parked && `${parkedWords(first, true)} `}
          {requests.length > shown.length && `${requests.length - shown.length} more follow these. `}
          <strong>If you approve one:</strong> {first.if_approved} <strong>If you reject one:</strong>{" "}
          {first.if_rejected}
        </p>
      </div>
      <div ref={actions}>
        {rejecting ? (
          <RejectForm
            request={first}
            steady={steady}
            fault={undefined}
            onAnswer={answer}
            onCancel={() => setRejecting(false)}
          />
        ) : (
          <div className="row group-actions">
            <Button
              whyNot={seen.length === 0 && "Scroll some into view first."}
              title="Selects those that have been in view. Scroll to see the rest."
              onClick={() => mark("selected", seen, true)}
            >
              Select the {seen.length} seen
            </Button>
            <Button
              look="primary"
              whyNot={none}
              aria-disabled={!steady}
              onClick={() => answer({ decision: "approve" })}
            >
              Approve {selected.length}
            </Button>
            <Button whyNot={none} aria-disabled={!steady} onClick={() => now() && setRejecting(true)}>
              Reject {selected.length}…
            </Button>
            {seen.length < shown.length && (
              <span className="muted small clip">{shown.length - seen.length} not seen yet</span>
            )}
          </div>
        )}
      </div>
    </article>
  );
}
