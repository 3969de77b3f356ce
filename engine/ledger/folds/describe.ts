import { plural } from "../../core/plural.ts";
import type { GoalSpec } from "../../goal/spec.ts";
import { goalAt } from "../../goal/subtree.ts";
import type { StepResult } from "../../sandbox/types.ts";
import type { EventKind, EventOf, RunEvent } from "../events.ts";
import { NO_CALLS, troubleWords } from "./calls.ts";
import { changeWords } from "./changes.ts";
import { consentSections } from "./consent.ts";
import { codeIn, lastLineOf, raiseWords, requestTitle, resolutionWords } from "./wording.ts";

export type Tone = "busy" | "ok" | "refused" | "failed" | "waiting" | "neutral";

/** One row of the step log in words. `body` is the full text behind the one-line `detail`. */
export interface Row {
  tone: Tone;
  label: string;
  detail: string;
  body: string;
}

const ITEM_ENDS = { failed: "Failed", parked: "Parked", unfinished: "Cut short" };

export function eventOf<Kind extends EventKind>(events: readonly RunEvent[], kind: Kind): EventOf<Kind> | undefined {
  return events.findLast((event) => event.kind === kind) as EventOf<Kind> | undefined;
}

function row(tone: Tone, label: string, detail: string, ...body: string[]): Row {
  return {
    tone,
    label,
    detail: detail.trim().slice(0, 300).replace(/\s+/g, " ").toWellFormed(),
    body: body.filter(Boolean).join("\n\n"),
  };
}

function modelRow({ step, purpose }: EventOf<"model_called">, events: readonly RunEvent[]): Row {
  const failed = eventOf(events, "model_failed");
  const reply = eventOf(events, "model_replied");
  const label = `Turn ${step}${purpose ? { summary: ", a summary", embeddings: ", embeddings" }[purpose] : ""}`;
  if (failed) return row("failed", label, failed.message, failed.text, failed.suggested_action);
  if (!reply) return row("busy", label, "");
  const asked =
    reply.tool_calls.length > 0
      ? `asks for ${reply.tool_calls.map(({ name }) => name).join(", ")}`
      : purpose
        ? "wrote nothing"
        : "wrote code";
  return row("neutral", label, reply.text.split(/```|<code>/, 1)[0]?.trim() || asked, reply.text);
}

function codeRow({ code }: EventOf<"code_started">, events: readonly RunEvent[]): Row {
  const cancelled = eventOf(events, "code_cancelled");
  if (cancelled)
    return row(
      "failed",
      cancelled.why === "killed" ? "Code killed" : "Turned down",
      cancelled.why === "killed" ? code : cancelled.told,
      code,
      cancelled.stdout,
    );
  const result = eventOf(events, "code_finished")?.result;
  return result ? stepRow(code, result) : row("busy", "Code", code, code);
}

function stepRow(code: string, result: StepResult, pictures = 0): Row {
  const { status, stdout, error, violations, answer, os_sandbox } = result;
  const body = [code, stdout, error ?? ""];
  const badge = os_sandbox || !result.ran ? "" : " (unconfined)";
  if (status === "refused")
    return row("refused", `Refused${badge}`, violations.map(({ message }) => message).join("; "), ...body);
  if (status !== "ok")
    return row(
      "failed",
      `${status === "timeout" ? "Timed out" : "Raised"}${badge}`,
      error?.slice(error.lastIndexOf("\n") + 1) ?? "",
      ...body,
    );
  return row(
    "ok",
    `Code${badge}`,
    answer !== null
      ? `answered ${answer}`
      : stdout
        ? `printed ${stdout}`
        : pictures > 0
          ? `drew ${plural(pictures, "picture")}`
          : "ran, and printed nothing",
    ...body,
  );
}

function toolRow(called: EventOf<"tool_called">, events: readonly RunEvent[]): Row {
  const { call, decision } = eventOf(events, "tool_decided") ?? { ...called, decision: null };
  const finished = eventOf(events, "tool_finished");
  const settled = eventOf(events, "call_settled");
  const code = codeIn(call);
  if (finished?.step) return stepRow(code ?? "", finished.step, finished.pictures?.length);
  const args = code ?? JSON.stringify(call.arguments);
  const describe = (tone: Tone, detail: string): Row =>
    row(tone, called.check ? "Check" : call.tool, detail, args, changeWords(events), finished?.told ?? "");
  if (settled)
    return describe("neutral", `${settled.by} says that it ${settled.happened ? "happened" : "did not happen"}`);
  if (eventOf(events, "tool_started")?.handed_over && (finished?.status ?? "unknown") === "unknown")
    return describe("waiting", "left to the agent's own prompt, and no result was reported");
  if (!finished)
    return decision?.verdict === "hold" && !eventOf(events, "tool_started")
      ? describe("waiting", `held: ${decision.reason}`)
      : describe("busy", args);
  if (finished.code === "G6_E_PARKED") return describe("waiting", `parked: ${args}`);
  if (finished.status === "unknown") return describe("waiting", "outcome unknown");
  if (finished.exit_status !== undefined) {
    const status = finished.exit_status === 0 ? "" : `exit status ${finished.exit_status}: `;
    return describe(
      status ? "failed" : "ok",
      `${String(call.arguments.command).slice(0, 100)} → ${status}${lastLineOf(finished.told)}`,
    );
  }
  const tone =
    finished.status === "ok"
      ? "ok"
      : finished.status === "refused" || finished.status === "rejected"
        ? "refused"
        : "failed";
  return describe(tone, finished.told.replace(/^\[G6_E_\w+\] /, ""));
}

function programRow({ command, isolation }: EventOf<"program_started">, events: readonly RunEvent[]): Row {
  const end = eventOf(events, "program_finished");
  const label = isolation.backend ? "Program" : "Program (unconfined)";
  const body = [command, isolation.backend ? `Confined by ${isolation.backend}.` : isolation.why, changeWords(events)];
  if (!end) return row("busy", label, command, ...body);
  return row(
    end.exit_status === 0 ? "ok" : "failed",
    label,
    `${command.slice(0, 200)} → ${end.ended_by}`,
    ...body,
    end.errors,
  );
}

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
    case "request_opened": {
      const resolution = eventOf(events, "request_closed")?.resolution;
      if (!resolution) return row("waiting", requestTitle(event.request), "waiting for a person");
      if (resolution.outcome === "parked") return row("waiting", requestTitle(event.request), "Parked");
      const yes = resolution.outcome === "answered" && !["reject", "undo"].includes(resolution.answer.decision);
      return row(yes ? "ok" : "refused", requestTitle(event.request), resolutionWords(resolution, event.request.kind));
    }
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
