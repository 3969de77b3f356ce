import type { ReactElement } from "react";
import { codeIn, declarer } from "../../../engine/ledger/folds/wording.ts";
import type { ApprovalRequest } from "../../../engine/policy/approvals/requests.ts";
import { Revealed, TextBlock } from "../kit/text.tsx";
import { CallArguments } from "./call-arguments.tsx";
import { Origins } from "./origins.tsx";
import { StepCode } from "./step-code.tsx";

type CallRequest = ApprovalRequest & { kind: "tool_call" };

/** The arguments that a diff shows better. */
const IN_A_DIFF = new Set(["content", "old_string", "new_string", "edits"]);

/** Follows the reason, which names the rule when a person or a plan wrote it. */
function whoseRule({ rule: { name, declared_by }, effect, grantable }: CallRequest): string {
  const effectWords = `Effect: ${effect ?? "not classified"}`;
  if (name)
    return `${declared_by === "settings" ? "It is one of your rules" : `The plan declares it, at ${declared_by}`}. ${effectWords}.`;
  const from = effect && declared_by !== "holdpoint" ? `, from ${declarer(declared_by)}` : "";
  return `${grantable ? "Held by default" : "Held by a built-in rule"}. ${effectWords}${from}.`;
}

function Origin({ origin }: Pick<CallRequest, "origin">): ReactElement | null {
  const words = [
    origin?.folder && `Folder ${origin.folder}`,
    origin?.conversation && `Conversation ${origin.conversation}`,
  ];
  return words.some(Boolean) ? (
    <p className="muted small prose">
      <Revealed text={words.filter(Boolean).join(" · ")} />
    </p>
  ) : null;
}

export function HeldCall({ request }: { request: CallRequest }): ReactElement {
  const { rule, call, diff, claims, origin } = request;
  const code = codeIn(call);
  const entries = Object.entries(call.arguments);
  // Without a hunk, `diff` only says why there is none, and the content itself must be shown.
  const folded = diff && /^@@ -\d/m.test(diff) ? entries.filter(([name]) => IN_A_DIFF.has(name)) : [];
  const plain = entries.filter((entry) => !folded.includes(entry));
  return (
    <>
      <Origins request={request} />
      <div>
        <p className="prose">
          <Revealed text={rule.reason} /> <span className="muted">{whoseRule(request)}</span>
        </p>
        <Origin origin={origin} />
      </div>
      {code !== null ? (
        <StepCode code={code} />
      ) : (
        (plain.length > 0 || folded.length === 0) && <CallArguments args={Object.fromEntries(plain)} />
      )}
      {diff && <TextBlock text={diff} diff />}
      {folded.length > 0 && (
        <details>
          <summary className="muted small">The text as the agent gave it</summary>
          <CallArguments args={Object.fromEntries(folded)} />
        </details>
      )}
      {claims && (
        <p className="muted small prose">
          The server's own claims, not checked: <Revealed text={JSON.stringify(claims).slice(0, 500)} />
        </p>
      )}
    </>
  );
}
