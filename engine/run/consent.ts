import { digestOf } from "../core/digest.ts";
import { Halt } from "../core/halt.ts";
import type { PlanFiles } from "../plan/files.ts";
import { type FrozenPlan, isConfined, type Leaf } from "../plan/leaves.ts";
import { isAccepted, proposedRules } from "../plan/rules.ts";
import { type Consent, declined } from "../policy/approvals/requests.ts";
import type { Asking } from "../policy/approvals/run-approvals.ts";
import type { Settings } from "../settings/schema.ts";
import type { LiveRun } from "./live-run.ts";

type Card = Pick<Asking, "if_approved" | "if_rejected"> & { question: Extract<Asking["question"], { paths: unknown }> };

const largest = (figures: (number | undefined)[]): number => figures.reduce((a: number, b = 0) => Math.max(a, b), 0);

function limitsAsked(plan: FrozenPlan, leaves: readonly Leaf[], { policy }: Settings): Consent["limits"] {
  const needs = Object.values(plan.extras).flatMap((extras) => extras.needs ?? []);
  // Any other plan's agents are capped without a question.
  const agents = leaves
    .map(({ agent }) => agent)
    .filter((agent) => needs.length > 0 || isConfined(agent) || agent.program);
  return [
    ...(["max_steps", "max_tool_calls"] as const).map((name) => ({
      name,
      to: largest(agents.map((each) => each[name])),
    })),
    ...(["max_working_seconds", "max_files_changed"] as const).map((name) => ({
      name,
      to: largest(needs.map((each) => each[name])),
    })),
  ].flatMap(({ name, to }) => (to > policy[name] ? [{ name, from: policy[name], to }] : []));
}

/** The one card at a run's start, or null if there is nothing to ask. An outside agent has no `files`, and asks only for rules. */
export function consentCard(
  plan: FrozenPlan,
  leaves: readonly Leaf[],
  files: PlanFiles | null,
  settings: Settings,
): Card | null {
  const paths = files?.needingApproval ?? [];
  const rules = isAccepted(plan, settings) ? [] : proposedRules(plan);
  const variables = [...new Set(Object.values(plan.extras).flatMap(({ needs }) => needs?.variables ?? []))];
  const optional = files
    ? { rules, read: files.toRead, variables, limits: limitsAsked(plan, leaves, settings) }
    : { rules, read: [], variables: [], limits: [] };
  const blocked = "The run ends, blocked, and none of them is touched.";
  if (Object.values(optional).every((asked) => asked.length === 0)) {
    const if_approved = "The inputs are read and may be sent to the model. Tools may work in the folders.";
    return paths.length > 0 ? { question: { kind: "access", paths }, if_approved, if_rejected: blocked } : null;
  }
  return {
    question: { kind: "consent", paths, ...optional, can_remember: rules.length > 0 && plan.path !== null },
    if_approved: "The run gets all of this. Your own hold and refuse rules still win.",
    if_rejected: paths.length > 0 ? blocked : "The run goes on without it, and asks you about each held call.",
  };
}

/** Puts what a person agrees to in force. Throws if the run cannot go on without it. */
export async function askConsent(run: LiveRun, files: PlanFiles | null, leaves: readonly Leaf[]): Promise<void> {
  const { plan } = run.start;
  if (proposedRules(plan).length > 0 && isAccepted(plan, run.settings)) run.rules.accept("before");
  const card = consentCard(plan, leaves, files, run.settings);
  if (!card) return;
  const { question } = card;
  const scope = `${question.kind}:${digestOf(question)}`;
  const settlement = await run.approvals.ask({ ...card, node: { node_id: "root", goal: plan.spec.goal }, scope });
  const { resolution } = settlement;
  if (resolution.outcome !== "answered" || !run.approvals.redeem(settlement, scope)) {
    if (question.paths.length === 0) return;
    const code = resolution.outcome === "answered" ? "G6_E_APPROVAL_REJECTED" : "G6_E_GOAL_APPROVAL_REQUIRED";
    const message = `Access to ${question.paths.map(({ path }) => path).join(", ")} was ${declined(resolution)}`;
    throw new Halt(code, message, "Keep a plan's files in its own folder, or run it where a person can approve.");
  }
  if (question.kind === "access") return;
  const { rules, read, variables, limits } = question;
  const { answer, by, via } = resolution;
  if (rules.length > 0)
    run.rules.accept(answer.decision === "approve" && answer.remember ? "for the plan" : "for the run");
  if (read.length + variables.length + limits.length === 0) return;
  run.record(null, { kind: "consent_given", read, variables, limits, by, via });
  run.allowed = { read, variables, limits };
}
