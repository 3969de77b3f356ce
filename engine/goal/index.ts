export { type ControlReport, type ControlResult, evaluateControls, evaluateMeasured } from "./controls.ts";
export { canonicalJson, specDigest } from "./digest.ts";
export type { CompletionState, Envelope, WarningCard } from "./envelope.ts";
export { type PauseRequest, pauseScope, releasePause } from "./pauses.ts";
export { buildPlanTree, DEFAULT_MAX_DEPTH, type DroppedNode, type PlanNode, type PlanTree } from "./plan-tree.ts";
export {
  HAZARDS,
  listPredicates,
  type Predicate,
  type PredicateFactory,
  registerPredicate,
  type Verdict,
} from "./predicates.ts";
export {
  BreakpointSpec,
  CheckpointSpec,
  GoalSpec,
  type GoalSpecInput,
  GuardrailSpec,
  Observation,
  type ObservationInput,
  ResourceBoundsSpec,
} from "./spec.ts";
