import { startOfJson } from "../../core/json/start.ts";
import { plural } from "../../core/plural.ts";
import type { Answer, ApprovalRequest, Person, ToolCall } from "../../policy/approvals/requests.ts";
import { describeRule } from "../../policy/gate/rule-words.ts";
import type { EventOf, RunEvent } from "../events.ts";
import { consentSections } from "../folds/consent.ts";
import { codeIn, raiseWords } from "../folds/wording.ts";
import type { DecisionRow, Outcome } from "./report.ts";

const SUBJECT_CHARS = 4000;
const PATH_ARGUMENTS = ["path", "file_path", "notebook_path"];

/** `call_item` is the held call that it is about, which then needs no row of its own. */
export type Decided = Pick<DecisionRow, "outcome" | "decided_by" | "action" | "subject"> &
  Partial<Pick<DecisionRow, "by" | "via" | "rule" | "code" | "reason">> & { call_item?: number | null };

/** What the rest of a run's record says. */
export interface RestOfRun {
  /** The latest event of this kind in the same item. */
  earlier<Kind extends RunEvent["kind"]>(kind: Kind): EventOf<Kind> | undefined;
  /** The item of the call that this request is about. */
  heldItem(opened: RunEvent, call: ToolCall): number | undefined;
  grantor(grantId: string): Person | undefined;
}

export const cut = (text: string): string =>
  (text.length > SUBJECT_CHARS ? `${text.slice(0, SUBJECT_CHARS)}…` : text).toWellFormed();

export function subjectOf(call: ToolCall): string {
  const args = call.arguments;
  const named = ["command", ...PATH_ARGUMENTS].map((name) => args[name]).find((value) => typeof value === "string");
  // Beside a path, a recipient or a second path matters as much. A file's new text does not.
  const isWhole = !["to", "destination", "url", "recipient"].some((name) => name in args);
  const json = (): string => (Object.keys(args).length > 0 ? startOfJson(args, SUBJECT_CHARS + 1) : "");
  return cut(codeIn(call) ?? (named !== undefined && isWhole ? named : json()));
}

const ofCall = (call: ToolCall): Pick<Decided, "action" | "subject"> => ({
  action: call.tool,
  subject: subjectOf(call),
});
const byPerson = ({ by, via }: Person): Pick<Decided, "decided_by" | "by" | "via"> => ({
  decided_by: "person",
  by,
  via,
});

function asked(request: ApprovalRequest): Omit<Decided, "outcome" | "decided_by"> {
  const action = request.kind;
  switch (request.kind) {
    case "tool_call": {
      const { name: rule, code, reason } = request.rule;
      return { ...ofCall(request.call), rule, code, reason };
    }
    case "breakpoint":
      return { action, subject: request.breakpoint, reason: request.description };
    case "ceiling":
      return { action, subject: `${request.label} ${raiseWords(request)}` };
    case "access":
      return { action, subject: request.paths.map(({ path }) => path).join("\n") };
    case "consent": {
      const rules = request.rules.map(({ rule }) => describeRule(rule));
      return { action, subject: [...rules, ...consentSections(request).flatMap(({ lines }) => lines)].join("\n") };
    }
    case "review":
      return { action, subject: request.node_goal };
    case "step": {
      const next = request.action;
      if (next.type === "tool") return { action, subject: `${next.call.tool} ${subjectOf(next.call)}` };
      return { action, subject: next.type === "code" ? next.code : "Ask the model" };
    }
  }
}

function answered(answer: Answer): { outcome: Outcome; reason?: string } {
  switch (answer.decision) {
    case "approve":
      if (answer.subtree) return { outcome: "approved", reason: "For the whole subtree." };
      return { outcome: "approved", ...(answer.remember && { reason: "For this plan, until its rules change." }) };
    case "reject":
      return { outcome: "rejected", ...(answer.reason.trim() && { reason: answer.reason }) };
    case "edit":
      return { outcome: "edited", reason: `Changed to ${startOfJson(answer.arguments, SUBJECT_CHARS + 1)}` };
    case "grant":
      return {
        outcome: "granted",
        reason: `For ${plural(answer.uses, "call")} in ${plural(answer.minutes, "minute")}.`,
      };
    case "undo":
      return { outcome: "rejected", reason: "Stopped, to be undone." };
  }
}

function gated({ call, decision, item }: EventOf<"tool_decided">): Decided {
  const { verdict, rule, code, reason } = decision;
  const outcome = ({ run: "passed", hold: "held", refused: "refused" } as const)[verdict];
  return { ...ofCall(call), outcome, decided_by: rule ? "rule" : "holdpoint", rule, code, reason, call_item: item };
}

/** The kinds that `decisionIn` reads, as a condition in SQL. Most steps and most starts are no decision. */
export const DECIDING = `kind IN ('tool_decided', 'tool_started', 'request_closed', 'approval_used', 'rules_accepted',
  'grant_revoked', 'draft_reviewed', 'call_settled', 'undo_finished', 'run_finished', 'stop_engaged', 'rearmed',
  'runs_deleted') OR kind = 'code_finished' AND instr(body, '"status":"refused"')`;

export function decisionIn(event: RunEvent, record: RestOfRun): Decided | null {
  switch (event.kind) {
    case "tool_decided":
      return gated(event);
    case "tool_started": {
      const held = (event.grant_id || event.handed_over) && record.earlier("tool_decided");
      if (!held) return null;
      const call = { ...gated(held), ...ofCall(event.call) };
      if (!event.grant_id) return { ...call, outcome: "handed_over" };
      const { by, via } = record.grantor(event.grant_id) ?? {};
      return { ...call, outcome: "passed", decided_by: "grant", by, via };
    }
    case "request_closed": {
      const opened = record.earlier("request_opened");
      if (!opened) return null;
      const [{ request }, { resolution }] = [opened, event];
      const call_item = request.kind === "tool_call" ? record.heldItem(opened, request.call) : null;
      const what = { ...asked(request), call_item };
      if (resolution.outcome !== "answered") return { ...what, outcome: resolution.outcome, decided_by: "nobody" };
      return { ...what, ...answered(resolution.answer), ...byPerson(resolution) };
    }
    case "approval_used": {
      const what = { action: "breakpoint", subject: event.breakpoint, reason: "Approved earlier for the subtree." };
      return { ...what, ...byPerson(event), outcome: "passed", decided_by: "grant" };
    }
    case "rules_accepted": {
      const what = { action: "consent", subject: "The plan's own rules", reason: "Accepted in an earlier run." };
      return event.remembered ? { ...what, outcome: "passed", decided_by: "grant" } : null;
    }
    case "grant_revoked": {
      const subject = `The grant, with ${plural(event.grant.uses_left, "call")} left`;
      return { action: event.grant.tool, subject, outcome: "revoked", ...byPerson(event) };
    }
    case "code_finished": {
      const { status, violations } = event.result;
      const rule = [...new Set(violations.map((each) => each.rule))].join(", ");
      const what = {
        action: "code",
        subject: record.earlier("code_started")?.code ?? "",
        reason: violations[0]?.message,
      };
      return status === "refused" ? { ...what, rule, outcome: "refused", decided_by: "holdpoint" } : null;
    }
    case "draft_reviewed": {
      const outcome = event.accepted ? "approved" : "rejected";
      return { action: "review", subject: "The draft", outcome, reason: event.reason, ...byPerson(event) };
    }
    case "call_settled": {
      const call = record.earlier("tool_started")?.call;
      const reason = event.happened ? "It happened." : "It did not happen.";
      return call ? { ...ofCall(call), outcome: "settled", reason, ...byPerson(event) } : null;
    }
    case "undo_finished": {
      const subject = `${plural(event.restored, "file")} restored`;
      return { action: event.redoes ? "redo" : "undo", subject, outcome: "undone", ...byPerson(event) };
    }
    case "run_finished": {
      // The record has a kill's reason, and not who gave it.
      const grants = event.receipt?.voided_grants.map(({ tool }) => ` The grant for ${tool} was voided.`) ?? [];
      const what = { action: "kill", subject: event.receipt?.reason ?? "", reason: event.message + grants.join("") };
      return event.status === "killed"
        ? { ...what, code: event.code, outcome: "stopped", decided_by: "holdpoint" }
        : null;
    }
    case "stop_engaged":
      return { action: "kill switch", subject: event.reason, outcome: "stopped", decided_by: "holdpoint" };
    case "rearmed":
      return { action: "kill switch", subject: "", outcome: "rearmed", ...byPerson(event) };
    case "runs_deleted":
      return { action: "run", subject: event.run_ids.join("\n"), outcome: "deleted", ...byPerson(event) };
    default:
      return null;
  }
}
