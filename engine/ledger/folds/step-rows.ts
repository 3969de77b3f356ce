import { plural } from "../../core/plural.ts";
import type { StepResult } from "../../sandbox/types.ts";
import type { EventOf, RunEvent } from "../events.ts";
import { exitWords, faultWords, resultWords, targetOf } from "./call-words.ts";
import { changeWords } from "./changes.ts";
import { eventOf, inOneLine, type Row, row, type Tone } from "./row.ts";
import { codeIn } from "./wording.ts";

// The rows of what an agent does: model turns, code steps and tool calls.

/** Where a reply's words end, and its code or its call begins. */
const ACTION = /```|<code>|<tool_call>|^ *Action:|\{\s{0,20}"name"\s{0,5}:/m;

/** The start of what the model said, as it wrote it, without its reasoning. */
export function wordsIn(reply: string): string {
  const reasoned = reply.indexOf("</think>");
  const start = reasoned < 0 ? 0 : reasoned + "</think>".length;
  const [words = ""] = reply.slice(start, start + 2000).split(ACTION, 1);
  return words.trim().toWellFormed();
}

export function modelRow({ step, purpose }: EventOf<"model_called">, events: readonly RunEvent[]): Row {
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
  return row("neutral", label, wordsIn(reply.text) || asked, reply.text);
}

export function codeRow({ code }: EventOf<"code_started">, events: readonly RunEvent[]): Row {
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

export function toolRow(called: EventOf<"tool_called">, events: readonly RunEvent[]): Row {
  const { call, decision, facts } = eventOf(events, "tool_decided") ?? { ...called, decision: null, facts: undefined };
  const finished = eventOf(events, "tool_finished");
  const settled = eventOf(events, "call_settled");
  const code = codeIn(call);
  if (finished?.step) return stepRow(code ?? "", finished.step, finished.pictures?.length);
  const args = code ?? JSON.stringify(call.arguments);
  const describe = (tone: Tone, detail: string): Row => ({
    ...row(tone, called.check ? "Check" : call.tool, detail, args, changeWords(events), finished?.told ?? ""),
    target: code === null ? targetOf(call.arguments, facts?.folder) : inOneLine(code),
  });
  if (settled)
    return describe("neutral", `${settled.by} says that it ${settled.happened ? "happened" : "did not happen"}`);
  if (eventOf(events, "tool_started")?.handed_over && (finished?.status ?? "unknown") === "unknown")
    return describe("waiting", "left to the agent's own prompt, and no result was reported");
  if (!finished)
    return decision?.verdict === "hold" && !eventOf(events, "tool_started")
      ? describe("waiting", `held: ${decision.reason}`)
      : describe("busy", "");
  if (finished.code === "G6_E_PARKED") return describe("waiting", "parked until a person answers");
  if (finished.status === "unknown") return describe("waiting", "outcome unknown");
  if (finished.exit_status) return describe("failed", exitWords(finished.exit_status, finished.told));
  if (finished.status !== "ok")
    return describe(
      ["refused", "rejected"].includes(finished.status) ? "refused" : "failed",
      faultWords(finished.told),
    );
  // What the agent was told starts with a person's edit, which the target shows already.
  const told = finished.told.replace(/^A person changed the arguments to .*\n/, "");
  return describe("ok", resultWords(call.arguments, told, facts));
}

export function programRow({ command, isolation }: EventOf<"program_started">, events: readonly RunEvent[]): Row {
  const end = eventOf(events, "program_finished");
  const label = isolation.backend ? "Program" : "Program (unconfined)";
  const body = [command, isolation.backend ? `Confined by ${isolation.backend}.` : isolation.why, changeWords(events)];
  const tone = !end ? "busy" : end.exit_status === 0 ? "ok" : "failed";
  return { ...row(tone, label, end?.ended_by ?? "", ...body, end?.errors ?? ""), target: inOneLine(command, 200) };
}
