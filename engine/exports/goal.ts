export * from "../goal/index.ts";
export { ApprovalAuthority, type ApprovalRecord } from "../policy/approvals/authority.ts";
