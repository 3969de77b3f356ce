import { describeRule } from "../../../engine/policy/gate/rule-words.ts";
import "./approvals.css";
import type { ReactElement } from "react";
import { declarer } from "../../../engine/ledger/folds/wording.ts";
import type { ApprovalRequest } from "../../../engine/policy/approvals/requests.ts";
import { Revealed, TextBlock } from "../kit/text.tsx";

/** Text is shown as it is, and anything else as JSON. */
export function CallArguments({ args }: { args: Record<string, unknown> }): ReactElement {
  const entries = Object.entries(args);
  if (entries.length === 0 || entries.length > 50) return <TextBlock text={JSON.stringify(args, null, 2)} />;
  return (
    <dl className="arguments">
      {entries.map(([name, value]) => (
        <div key={name}>
          <dt>
            <Revealed text={name} />
          </dt>
          <dd>
            <TextBlock
              text={typeof value === "string" && value.trim() !== "" ? value : JSON.stringify(value, null, 2)}
            />
          </dd>
        </div>
      ))}
    </dl>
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
    case "rules":
      return <TextBlock text={request.rules.map(({ rule }) => describeRule(rule)).join("\n")} />;
    case "access":
      return (
        <TextBlock
          text={request.paths
            .map(({ path, use, why }) => `${use === "input" ? "Read" : "Work in"} ${path}\n  ${why}`)
            .join("\n")}
        />
      );
    case "step":
      if (request.action.type === "model") return null;
      return request.action.type === "code" ? (
        <TextBlock text={request.action.code} />
      ) : (
        <CallArguments args={request.action.call.arguments} />
      );
    case "tool_call": {
      const { rule, call, diff, claims, effect } = request;
      return (
        <>
          <p className="prose">
            <Revealed text={rule.reason} />{" "}
            <span className="muted">{`Effect: ${effect ?? "not classified"}. Rule from ${declarer(rule.declared_by)}.`}</span>
          </p>
          {diff && <TextBlock text={diff} diff />}
          <CallArguments args={call.arguments} />
          {claims && (
            <p className="muted small prose">
              The server's own claims, not checked: <Revealed text={JSON.stringify(claims).slice(0, 500)} />
            </p>
          )}
        </>
      );
    }
  }
}

export function RequestDetails({ request }: { request: ApprovalRequest }): ReactElement {
  return (
    <div className="stack">
      {request.node_goal !== request.run_title && (
        <p className="prose">
          <span className="muted">Task: </span>
          <Revealed text={request.node_goal.slice(0, 1000)} />
        </p>
      )}
      <Particulars request={request} />
      <p className="muted small">
        <strong>If you approve:</strong> {request.if_approved} <strong>If you reject:</strong> {request.if_rejected}
      </p>
    </div>
  );
}
