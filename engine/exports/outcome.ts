import { randomBytes } from "node:crypto";
import type { Refusal } from "../core/halt.ts";
import type { CheckResult } from "../goal/checks.ts";
import { type Envelope, envelope } from "../goal/envelope.ts";
import type { NewEvent } from "../ledger/events.ts";
import { codeIn } from "../ledger/folds/wording.ts";
import type { Usage } from "../policy/budget/gauge.ts";
import type { LeafLimits } from "../policy/budget/room.ts";
import { LIMITS } from "../sandbox/rules.ts";
import type { StepResult } from "../sandbox/types.ts";
import { decisionsIn, type OutcomeDecision } from "./outcome-decisions.ts";

const MOST_EVENTS = 500;
const STEP_CHARS = 4000;

export interface OutcomeStep {
  step: number;
  code: string | null;
  model_output: string;
  observations: string;
  error: string | null;
}

/** One leaf's result, in the shape of the agent adapter's specification. */
export interface LeafOutcome extends Envelope {
  node_id: string;
  adapter: "holdpoint";
  code: string;
  message: string;
  output: string;
  claimed_status: string;
  checks: CheckResult[];
  decisions: OutcomeDecision[];
  events: { seq: number; kind: "step" | "tool_result" | "message" | "finished"; payload: object }[];
  usage: Usage & { decisions: number; tool_calls_run: number; limits: LeafLimits };
  detail: Record<string, unknown>;
}

export interface LeafEnd extends Refusal {
  node_id: string;
  run_id: string;
  status: string;
  output: string;
  checks: CheckResult[];
  usage: Usage;
}

export function agentEnvelope({ status, run_id, ...card }: Refusal & { status: string; run_id: string }): Envelope {
  const evidence = [{ kind: "agent_run", code: card.code, message: card.message, independent_check: null }];
  const ids = { requestId: randomBytes(6).toString("hex"), runId: run_id };
  return envelope(status === "draft" ? "qualified-draft" : "blocked-escalated", card, evidence, ids);
}

export function leafOutcome(
  end: LeafEnd,
  limits: LeafLimits,
  parts: Pick<LeafOutcome, "decisions" | "events" | "detail">,
): LeafOutcome {
  const { node_id, code, message, output, checks, usage } = end;
  return {
    node_id,
    adapter: "holdpoint",
    code,
    message,
    output,
    checks,
    claimed_status: output.trim().split("\n", 1)[0]?.trim().slice(0, 200).toWellFormed() ?? "",
    ...parts,
    usage: { ...usage, decisions: parts.decisions.length, tool_calls_run: usage.tool_calls, limits },
    ...agentEnvelope(end),
  };
}

const brief = (text: string): string => text.slice(0, STEP_CHARS).toWellFormed();

function resultIn(event: NewEvent): StepResult | undefined {
  return event.kind === "code_finished" ? event.result : event.kind === "tool_finished" ? event.step : undefined;
}

function stepsIn(events: readonly NewEvent[]): OutcomeStep[] {
  const steps: OutcomeStep[] = [];
  for (const event of events) {
    if (event.kind === "model_called")
      steps.push({ step: event.step, code: null, model_output: "", observations: "", error: null });
    const step = steps.at(-1);
    if (!step) continue;
    const result = resultIn(event);
    if (event.kind === "model_replied") step.model_output = brief(event.text);
    else if (event.kind === "model_failed") step.error = brief(event.message);
    else if (event.kind === "reply_unread") step.error = event.told;
    else if (event.kind === "code_started") step.code = event.code;
    else if (event.kind === "tool_decided" && event.facts?.tool?.step) step.code = codeIn(event.call);
    else if (result)
      Object.assign(step, { observations: brief(result.stdout), error: result.error && brief(result.error) });
    else if (event.kind === "tool_finished")
      step.observations = brief([step.observations, event.told].filter(Boolean).join("\n"));
    else if (event.kind === "code_cancelled")
      Object.assign(step, { observations: brief(event.stdout), error: brief(event.told) });
  }
  return steps;
}

function sandboxDetail(results: StepResult[]): object {
  const ran = results.filter((result) => result.ran);
  return {
    os_sandbox: ran.length > 0 && ran.every((result) => result.os_sandbox),
    isolation: (results.find((result) => !result.os_sandbox) ?? results[0])?.isolation ?? {
      backend: null,
      why: "no code step ran",
    },
    runs: ran.map(({ status, limits, os_sandbox }) => ({ status, ...limits, os_sandbox })),
  };
}

/** Folds one leaf's events, which end with its `node_finished`. */
export function outcomeOf(
  events: readonly NewEvent[],
  end: Extract<NewEvent, { kind: "node_finished" }>,
  limits: LeafLimits,
): LeafOutcome {
  const started = events.find((event) => event.kind === "node_started");
  const steps = stepsIn(events);
  const results = events.flatMap((event) => resultIn(event) ?? []);
  const decisions = decisionsIn(events);
  const told: Omit<LeafOutcome["events"][number], "seq">[] = [];
  for (const event of events) {
    const decided = decisions.get(event.item);
    if (event.kind === "model_called") told.push({ kind: "step", payload: { step: event.step } });
    else if (event.kind === "notice") told.push({ kind: "message", payload: { message: event.message } });
    else if (event.kind === "tool_finished") {
      const { status, code } = event;
      told.push({
        kind: "tool_result",
        payload: { call_id: decided?.call_id ?? null, status, code, text: brief(event.told) },
      });
    }
  }
  told.push({ kind: "finished", payload: { code: end.code } });
  return leafOutcome({ ...end, node_id: end.node_id ?? "root" }, limits, {
    decisions: [...decisions.values()],
    events: told.slice(0, MOST_EVENTS).map((event, index) => ({ seq: index + 1, ...event })),
    detail: {
      agent_type: started?.agent_type ?? null,
      steps,
      limit: limits.max_steps,
      random_seed: started?.seed ?? null,
      code_runs: results.filter((result) => result.ran).length,
      sandbox: started?.agent_type === "code" ? sandboxDetail(results) : null,
      ...(end.kept_from && { kept_from: end.kept_from }),
      ...(end.output.length >= LIMITS.answer_chars && { output_truncated_at: LIMITS.answer_chars }),
    },
  });
}
