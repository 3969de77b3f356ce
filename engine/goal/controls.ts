import { causeOf } from "../core/cause.ts";
import { specDigest } from "./digest.ts";
import { type Card, type Envelope, envelope, type Ids } from "./envelope.ts";
import { type PauseRequest, pauseScope } from "./pauses.ts";
import { SOURCE } from "./plan-tree.ts";
import { buildPredicate, hasLimit, type Reading, readBounds, type Verdict } from "./predicates.ts";
import {
  asGoalSpec,
  BOUNDS_CONTROL,
  type CheckpointSpec,
  type GoalSpec,
  type GoalSpecInput,
  type GuardrailSpec,
  Observation,
  type ObservationInput,
} from "./spec.ts";
import { lineageOf } from "./subtree.ts";

export interface ControlResult {
  kind: "guardrail" | "checkpoint";
  name: string;
  declared_by: string;
  predicate: string;
  verdict: Verdict;
  reason: string;
  /** Empty on a pass. */
  code: string;
  message: string;
}

export interface ControlReport extends Envelope {
  node_id: string;
  spec_digest: string;
  results: ControlResult[];
  pauses: PauseRequest[];
  blocked: boolean;
  may_proceed: boolean;
}

const CODES = {
  guardrail: { pass: "", fail: "G6_E_GOAL_GUARDRAIL_FAILED", unknown: "G6_E_GOAL_GUARDRAIL_UNKNOWN" },
  checkpoint: { pass: "", fail: "G6_E_GOAL_CHECKPOINT_FAILED", unknown: "G6_E_GOAL_CHECKPOINT_UNKNOWN" },
};

const isVerdict = (value: unknown): value is Verdict => value === "pass" || value === "fail" || value === "unknown";

function asReading(answer: unknown): Reading {
  if (typeof answer === "boolean") return [answer ? "pass" : "fail", ""];
  if (isVerdict(answer)) return [answer, ""];
  if (Array.isArray(answer) && answer.length === 2 && isVerdict(answer[0]) && typeof answer[1] === "string") {
    return [answer[0], answer[1]];
  }
  return ["unknown", "the predicate's answer is not a verdict"];
}

function read(
  kind: ControlResult["kind"],
  control: GuardrailSpec | CheckpointSpec,
  observation: Observation,
): Pick<ControlResult, "verdict" | "reason" | "code"> {
  const built = buildPredicate(control);
  if ("code" in built) return { verdict: "unknown", reason: built.reason, code: built.code };
  try {
    const [verdict, reason] = asReading(built.predicate(observation));
    return { verdict, reason, code: CODES[kind][verdict] };
  } catch (error) {
    return { verdict: "unknown", reason: causeOf(error), code: "G6_E_GOAL_PREDICATE_ERROR" };
  }
}

function resultsAt(declared_by: string, spec: GoalSpec, observation: Observation): ControlResult[] {
  // Frozen, so that one predicate cannot change what the next one reads.
  for (const part of [observation, observation.usage, observation.metrics]) Object.freeze(part);
  const results: ControlResult[] = [];
  if (hasLimit(spec.resource_bounds)) {
    const [verdict, reason] = readBounds(spec.resource_bounds, observation);
    const control = { kind: "guardrail", name: BOUNDS_CONTROL, declared_by, predicate: "resource_limit" } as const;
    results.push({ ...control, verdict, reason, code: CODES.guardrail[verdict], message: "" });
  }
  for (const control of [...spec.guardrails, ...spec.checkpoints]) {
    const [kind, message] =
      "message" in control ? (["guardrail", control.message] as const) : (["checkpoint", control.description] as const);
    results.push({
      kind,
      name: control.name,
      declared_by,
      predicate: control.predicate,
      ...read(kind, control, observation),
      message,
    });
  }
  return results;
}

function sentence({ kind, name, declared_by, verdict, reason, message }: ControlResult): string {
  const what = `The ${kind} ${name} of ${declared_by} ${verdict === "fail" ? "failed" : "cannot be decided"}`;
  return `${reason ? `${what}: ${reason}` : what}. ${message}`.trim();
}

function cardFor(results: ControlResult[], pauses: PauseRequest[]): Card {
  const advice = {
    fail: "Change the work or the guardrail before going on.",
    unknown: "Supply what the guardrail reads. Unknown is never a pass.",
  };
  for (const verdict of ["fail", "unknown"] as const) {
    const stopping = results.filter((result) => result.kind === "guardrail" && result.verdict === verdict);
    if (stopping.length === 0) continue;
    return {
      code: CODES.guardrail[verdict],
      message: stopping.map(sentence).join(" "),
      suggested_action: advice[verdict],
    };
  }
  if (pauses.length > 0) {
    const message = `Work waits at ${pauses.map((pause) => pause.breakpoint).join(", ")}.`;
    return { code: "G6_E_GOAL_APPROVAL_REQUIRED", message, suggested_action: "A person must approve each pause." };
  }
  const message = "No guardrail objects to the figures that were reported. Nothing has checked those figures.";
  return {
    code: "G6_E_GOAL_OBSERVATION_UNCHECKED",
    message,
    suggested_action: "Go on, and ask again before the next action.",
  };
}

function unreadable(
  code: string,
  message: string,
  about: Pick<ControlReport, "node_id" | "spec_digest">,
  ids: Ids,
): ControlReport {
  const card = { code, message, suggested_action: "Mend that, and ask again." };
  const wrapping = envelope("blocked-escalated", card, [{ code, message, source: SOURCE }], ids);
  return { ...about, results: [], pauses: [], blocked: true, may_proceed: false, ...wrapping };
}

/** As `evaluateControls`, for an executor that measures each declaring node's subtree by itself. */
export function evaluateMeasured(
  spec: GoalSpec,
  node_id: string,
  observe: (declaredBy: string) => Omit<Observation, "node">,
  ids: Ids = {},
  boundsOf = (_declaredBy: string, declared: GoalSpec["resource_bounds"]) => declared,
): ControlReport {
  const spec_digest = specDigest(spec);
  const lineage = lineageOf(spec, node_id);
  if (!lineage)
    return unreadable("G6_E_GOAL_NODE_UNKNOWN", `The spec has no node ${node_id}.`, { node_id, spec_digest }, ids);

  const results = lineage.flatMap((above) =>
    resultsAt(
      above.node_id,
      { ...above.spec, resource_bounds: boundsOf(above.node_id, above.spec.resource_bounds) },
      { ...observe(above.node_id), node: node_id },
    ),
  );
  const pauses = lineage.flatMap(({ node_id: declared_by, spec: above }) =>
    above.breakpoints
      .filter(({ active }) => active)
      .map(({ name, description }) => {
        const scope = pauseScope(spec_digest, node_id, declared_by, name);
        return { node_id, breakpoint: name, declared_by, description, scope, run_id: ids.runId ?? "" };
      }),
  );
  const guardrails = results.filter(({ kind }) => kind === "guardrail");
  const blocked = guardrails.some(({ verdict }) => verdict !== "pass");
  const may_proceed = !blocked && pauses.length === 0;
  const card = cardFor(results, pauses);
  const counts = {
    guardrails: guardrails.length,
    checkpoints: results.length - guardrails.length,
    pauses: pauses.length,
  };
  const evidence = [
    { code: card.code, message: card.message, source: SOURCE, node_id, ...counts },
    ...results
      .filter(({ verdict }) => verdict !== "pass")
      .map((result) => ({ code: result.code, message: sentence(result), source: SOURCE, node_id: result.declared_by })),
    ...pauses.map(({ breakpoint, scope }) => {
      return {
        code: "G6_E_GOAL_APPROVAL_REQUIRED",
        message: `${breakpoint} waits for a person.`,
        source: SOURCE,
        scope,
      };
    }),
  ];
  const wrapping = envelope(may_proceed ? "qualified-draft" : "blocked-escalated", card, evidence, ids);
  return { node_id, spec_digest, results, pauses, blocked, may_proceed, ...wrapping };
}

/** Reads every control on a node and above it against one observation. It enforces nothing. */
export function evaluateControls(
  given: GoalSpec | GoalSpecInput,
  reported: ObservationInput,
  ids: Ids = {},
): ControlReport {
  const spec = asGoalSpec(given);
  const observation = Observation.safeParse(reported).data;
  if (spec && observation) return evaluateMeasured(spec, observation.node, () => observation, ids);
  const message = spec ? "The observation is not valid." : "The spec is not a valid GoalSpec.";
  return unreadable("G6_E_GOAL_INPUT_INVALID", message, { node_id: observation?.node ?? "", spec_digest: "" }, ids);
}
