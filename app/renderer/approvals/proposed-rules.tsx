import type { ReactElement } from "react";
import { goalAt } from "../../../engine/goal/subtree.ts";
import type { ApprovalRequest } from "../../../engine/policy/approvals/requests.ts";
import { useQuery } from "../bridge.ts";
import { numbered } from "../kit/text.tsx";
import { RuleSentence } from "../rules/rule-sentence.tsx";

/** The pass rules that a plan asks for, each with the part of the plan that it covers. */
export function ProposedRules({
  request: { run_id, rules, can_remember },
}: {
  request: ApprovalRequest & { kind: "consent" };
}): ReactElement {
  const spec = useQuery("runView", { run_id, up_to: 1 }).value?.started.plan.spec;
  const covers = (node_id: string): string =>
    node_id === "root"
      ? "In the whole plan"
      : `Only under ${node_id}${spec ? `: ${goalAt(spec, node_id).slice(0, 200)}` : ""}`;
  return (
    <>
      <p>
        The plan asks that these calls pass.{" "}
        <span className="muted">
          Approve them for this run{can_remember && ", or for this plan until they change"}.
        </span>
      </p>
      <ul className="stack proposed-rules" aria-label="Proposed rules">
        {numbered(rules).map(([key, { node_id, rule }]) => (
          <li key={key}>
            <RuleSentence rule={rule} note={covers(node_id)} />
          </li>
        ))}
      </ul>
    </>
  );
}
