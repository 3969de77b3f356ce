import { type ReactElement, type ReactNode, useState } from "react";
import type { ApprovalRequest } from "../../../engine/policy/approvals/requests.ts";
import { ApprovalCard } from "./approval-card.tsx";
import { GroupCard } from "./group-card.tsx";

interface Props {
  /** Similar ones, oldest first. */
  requests: ApprovalRequest[];
  brief?: boolean;
  /** What goes above the details of a card that stands alone, and of the group. */
  lead?(request: ApprovalRequest, alone: boolean): ReactNode;
}

/** Similar requests as one card. A card that the person has begun to answer stays, whatever arrives meanwhile. */
export function CardGroup({ requests, brief, lead }: Props): ReactElement | null {
  const [kept, keep] = useState<string | null>(null);
  const [first] = requests;
  const alone = requests.length === 1 ? first : requests.find(({ request_id }) => request_id === kept);
  if (!first) return null;
  if (!alone)
    return (
      <GroupCard first={first} requests={requests} onOpen={keep}>
        {lead?.(first, false)}
      </GroupCard>
    );
  return (
    <div style={{ display: "contents" }} onFocusCapture={() => keep(alone.request_id)}>
      <ApprovalCard key={alone.request_id} request={alone} brief={brief}>
        {requests.length > 1 && (
          <button type="button" className="link" style={{ alignSelf: "start" }} onClick={() => keep(null)}>
            Show all {requests.length} similar requests
          </button>
        )}
        {lead?.(alone, true)}
      </ApprovalCard>
    </div>
  );
}
