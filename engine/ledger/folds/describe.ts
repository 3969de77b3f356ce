import { plural } from "../../core/plural.ts";
import type { GoalSpec } from "../../goal/spec.ts";
import { goalAt } from "../../goal/subtree.ts";
import type { EventOf, RunEvent } from "../events.ts";
import { targetOf } from "./call-words.ts";
import { NO_CALLS, troubleWords } from "./calls.ts";
import { consentSections } from "./consent.ts";
import { eventOf, type Row, row } from "./row.ts";
import { codeRow, modelRow, programRow, toolRow } from "./step-rows.ts";
import { codeIn, raiseWords, requestTitle, resolutionWords } from "./wording.ts";

export { eventOf, type Row, type Tone } from "./row.ts";

const ITEM_ENDS = { failed: "Failed", parked: "Parked", unfinished: "Cut short" };

function answerRow({
  status,
  output,
  checks,
  message,
  kept_from,
  calls = NO_CALLS,
  code,
}: EventOf<"node_finished">): Row {
  const passed =
    checks.length > 0 ? ` (${checks.filter((check) => check.passed).length}/${plural(checks.length, "check")})` : "";
  if (code === "G6_E_PARKED") return row("waiting", "Task parked", message, message);
  if (status !== "draft")
    return row("failed", status === "killed" ? "Task killed" : "Task blocked", message, message, output);
  const trouble = troubleWords(calls);
  if (code === "G6_E_RUN_ENDED") return row("neutral", "Closed", trouble);
  return row(
    trouble ? "waiting" : "ok",
    `${kept_from ? "Kept draft" : "Draft"}${passed}${trouble && `, ${trouble}`}`,
    output,
    output,
  );
}

function requestRow({ request }: EventOf<"request_opened">, events: readonly RunEvent[]): Row {
  const resolution = eventOf(events, "request_closed")?.resolution;
  const isCall = request.kind === "tool_call" && codeIn(request.call) === null;
  const describe = (tone: Row["tone"], detail: string): Row => ({
    ...row(tone, requestTitle(request), detail),
    target: isCall ? targetOf(request.call.arguments, request.origin?.folder) : "",
  });
  if (!resolution) return describe("waiting", "waiting for a person");
  if (resolution.outcome === "parked") return describe("waiting", "Parked");
  const yes = resolution.outcome === "answered" && !["reject", "undo"].includes(resolution.answer.decision);
  return describe(yes ? "ok" : "refused", resolutionWords(resolution, request.kind));
}

/** `events` are those of one row, its opening event first. */
export function describeRow(events: readonly RunEvent[], spec?: GoalSpec): Row {
  const [event] = events;
  switch (event?.kind) {
    case "model_called":
      return modelRow(event, events);
    case "code_started":
      return codeRow(event, events);
    case "tool_called":
      return toolRow(event, events);
    case "program_started":
      return programRow(event, events);
    case "node_finished":
      return answerRow(event);
    case "request_opened":
      return requestRow(event, events);
    case "run_finished":
      if (event.code === "G6_E_PARKED") return row("waiting", "Run parked", event.message, event.suggested_action);
      return row(
        event.status === "draft" ? "neutral" : "failed",
        event.status === "draft" ? "Run finished" : event.status === "killed" ? "Run stopped" : `Run ${event.status}`,
        event.message,
        event.suggested_action,
      );
    case "node_started":
      if (event.resumes?.follow_up) {
        const request = event.resumes.follow_up.replace(/^.*\n/, "");
        return row("neutral", "Task", `Follow-up: ${request}`, request);
      }
      if (event.resumes) return row("neutral", "Task", `Goes on: ${goalAt(spec, event.node_id ?? "root")}`);
      return row("neutral", "Task", goalAt(spec, event.node_id ?? "root"));
    case "batch_started":
      return row(
        "neutral",
        "Batch",
        `${plural(event.count, "item")} from ${event.source}, ${event.parallel} at a time`,
      );
    case "item_started":
      return row("neutral", "Item", event.label);
    case "item_finished":
      return event.state === "done"
        ? row("ok", `Done: ${event.label}`, event.output, event.output)
        : row(
            event.state === "parked" ? "waiting" : "failed",
            `${ITEM_ENDS[event.state]}: ${event.label}`,
            event.message,
            event.message,
            event.output,
          );
    case "reply_unread":
      return row("failed", "Reply unread", event.told);
    case "usage_reported":
      return row("neutral", "Reported", plural(event.spend.input_tokens + event.spend.output_tokens, "token"));
    case "turn_given":
      return row("ok", `Allowed ${event.action}`, event.note, event.note);
    case "notice":
      return row(
        event.level === "warning" ? "waiting" : "neutral",
        event.level === "warning" ? "Warning" : "Notice",
        event.message,
      );
    case "approval_used":
      return row(
        "ok",
        `Breakpoint ${event.breakpoint}`,
        `passed on the approval that ${event.by} gave for the subtree`,
      );
    case "rules_accepted":
      return row(
        "ok",
        "Rules in force",
        `the plan's pass rules, as accepted ${event.remembered ? "for this plan before" : "just now"}`,
      );
    case "consent_given": {
      const sections = consentSections(event).map(({ title, lines }) => `${title}: ${lines.join("; ")}.`);
      return row("ok", "Allowed for this run", sections.join(" "), ...sections);
    }
    case "ceiling_raised":
      return row("ok", "Ceiling raised", `${event.label}, ${raiseWords(event)}, by ${event.by} for this run`);
    case "grant_issued":
      return row(
        "ok",
        "Grant",
        `${event.by} lets ${event.grant.tool} run ${plural(event.grant.uses_left, "more time")} under ${event.grant.node_id}`,
      );
    case "grant_revoked":
      return row("neutral", "Grant revoked", `${event.grant.tool}, by ${event.by}`);
    case "draft_reviewed":
      return row(
        event.accepted ? "ok" : "refused",
        event.accepted ? "Draft accepted" : "Draft rejected",
        `by ${event.by}${event.reason && `: ${event.reason}`}`,
      );
    case "undo_finished": {
      const kept = event.conflicts > 0 ? `, ${plural(event.conflicts, "conflict")}` : "";
      const detail = `${plural(event.restored, "file")} by ${event.by}${kept}`;
      return row(kept ? "waiting" : "neutral", event.redoes ? "Redone" : "Undone", detail);
    }
    case "mode_changed":
      return row("neutral", event.mode === "step" ? "Paused" : "Resumed", `by ${event.by}`);
    case "breakpoint_added":
      return row("neutral", "Breakpoint added", `on "${goalAt(spec, event.node_id ?? "root")}", by ${event.by}`);
    case "breakpoint_removed":
      return row("neutral", "Breakpoint removed", `from "${goalAt(spec, event.node_id ?? "root")}", by ${event.by}`);
    case "note_sent":
      return row("neutral", event.carried ? "Earlier note" : "Note", event.text, event.text);
    case "prompt_given":
      return row("neutral", "Prompt", event.text, event.text);
    case "note_missed":
      return row(
        "failed",
        "Note not delivered",
        event.text,
        `The task ended before its agent could read this note:\n${event.text}`,
      );
    default:
      return row("neutral", event?.kind ?? "", "");
  }
}
