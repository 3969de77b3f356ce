import type { ApprovalRequest } from "../../policy/approvals/requests.ts";
import { requestTitle } from "./wording.ts";

/** A request's title with its item, which is a person's data and so is kept out of `requestTitle`. */
export function cardTitle(request: ApprovalRequest): string {
  return request.item ? `${requestTitle(request)} for ${request.item.label}` : requestTitle(request);
}

/** What an answer does to a parked run. */
export function parkedWords({ restarts }: ApprovalRequest, inGroup = false): string {
  if (restarts)
    return "This run is parked, and its program has ended. Any answer starts the program again from the beginning: its model calls are paid for again, and you are asked anew.";
  return inGroup
    ? "This run is parked. An answer continues it, and the others are asked afresh."
    : "This run is parked. Your answer continues it, and counts only if it then asks the very same question.";
}

/** The same for requests that can be answered together: items of one task that wait for the same reason. */
export function groupKey(request: ApprovalRequest): string {
  const { item, run_id, node_id, kind, request_id } = request;
  if (!item || (kind !== "tool_call" && kind !== "breakpoint" && kind !== "step")) return request_id;
  return JSON.stringify([run_id, node_id, kind, requestTitle(request), kind === "tool_call" && request.rule]);
}

/** In the order of each group's first request. */
export function groupsOf(requests: readonly ApprovalRequest[]): [key: string, requests: ApprovalRequest[]][] {
  return [...Map.groupBy(requests, groupKey)];
}
