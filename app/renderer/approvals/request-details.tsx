import type { ReactElement } from "react";
import { parkedWords } from "../../../engine/ledger/folds/cards.ts";
import { consentSections } from "../../../engine/ledger/folds/consent.ts";
import { ceilingWords, codeIn } from "../../../engine/ledger/folds/wording.ts";
import type { ApprovalRequest } from "../../../engine/policy/approvals/requests.ts";
import { CheckResults } from "../inspector/check-results.tsx";
import { ModelText } from "../inspector/model-text.tsx";
import { Revealed, TextBlock } from "../kit/text.tsx";
import { CallArguments } from "./call-arguments.tsx";
import { HeldCall } from "./held-call.tsx";
import { ProposedRules } from "./proposed-rules.tsx";
import { StepCode } from "./step-code.tsx";

export function WorkUnderReview({ request }: { request: ApprovalRequest & { kind: "review" } }): ReactElement {
  return (
    <>
      <ModelText title="Draft answer" text={request.output} />
      <CheckResults checks={request.checks} />
    </>
  );
}

function Particulars({ request }: { request: ApprovalRequest }): ReactElement | null {
  switch (request.kind) {
    case "breakpoint":
      return (
        <p className="prose">
          <Revealed text={request.description && `${request.description} `} />
          <span className="muted">Declared by {request.declared_by}.</span>
        </p>
      );
    case "consent":
      return (
        <>
          {request.rules.length > 0 && <ProposedRules request={request} />}
          {consentSections(request).map(({ title, lines }) => (
            <section key={title} className="asked-for">
              <p>{title}:</p>
              <ul aria-label={title}>
                {lines.map((line) => (
                  <li key={line} className="prose">
                    <Revealed text={line} />
                  </li>
                ))}
              </ul>
            </section>
          ))}
        </>
      );
    case "review":
      return <WorkUnderReview request={request} />;
    case "ceiling":
      return <p className="prose">{ceilingWords(request)}</p>;
    case "access":
      return (
        <TextBlock
          text={request.paths
            .map(({ path, use, why }) => `${use === "input" ? "Read" : "Work in"} ${path}\n  ${why}`)
            .join("\n")}
        />
      );
    case "step": {
      const { action } = request;
      if (action.type === "model") return null;
      if (action.type === "code") return <TextBlock text={action.code} />;
      const code = codeIn(action.call);
      return code === null ? <CallArguments args={action.call.arguments} /> : <StepCode code={code} />;
    }
    case "tool_call":
      return <HeldCall request={request} />;
  }
}

/** `brief` leaves out the work under review, for a card that stands beside it. */
export function RequestDetails({ request, brief }: { request: ApprovalRequest; brief?: boolean }): ReactElement {
  const [yes, no] = request.kind === "review" ? ["accept", "send it back"] : ["approve", "reject"];
  return (
    <div className="stack">
      {request.node_goal !== request.run_title && (
        <p className="prose">
          <span className="muted">Task: </span>
          <Revealed text={request.node_goal.slice(0, 1000)} />
        </p>
      )}
      {!(brief && request.kind === "review") && <Particulars request={request} />}
      {request.parked && <p className={request.restarts ? "small" : "muted small"}>{parkedWords(request)}</p>}
      <p className="muted small">
        <strong>If you {yes}:</strong> {request.if_approved} <strong>If you {no}:</strong> {request.if_rejected}
      </p>
    </div>
  );
}
