export interface PauseRequest {
  node_id: string;
  breakpoint: string;
  declared_by: string;
  description: string;
  scope: string;
  run_id: string;
}

/** What `releasePause` needs of an ApprovalAuthority. */
export interface ApprovalChecker<Approval> {
  check(id: string, scope: string, options: { runId: string | null; consume: boolean; requireHuman: boolean }): boolean;
  resolve(id: string): Approval | null;
}

export function pauseScope(digest: string, nodeId: string, declaredBy: string, breakpoint: string): string {
  return `goal_engine:pause:${digest}:${nodeId}:${declaredBy}:${breakpoint}`;
}

/** The live, human approval that releases this pause, or null. It issues nothing, and does not look at guardrails. */
export function releasePause<Approval>(
  pause: PauseRequest,
  approvalId: string,
  authority: ApprovalChecker<Approval>,
  consume = true,
): Approval | null {
  const released = authority.check(approvalId, pause.scope, {
    runId: pause.run_id || null,
    consume,
    requireHuman: true,
  });
  return released ? authority.resolve(approvalId) : null;
}
