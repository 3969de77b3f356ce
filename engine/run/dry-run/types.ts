import type { ModelInfo } from "../../models/types.ts";
import type { FrozenPlan } from "../../plan/leaves.ts";
import type { Price } from "../../policy/budget/spend.ts";
import type { Forecast } from "../continuing/forecast.ts";

/** The code of a finding that says what the dry run has not looked at. */
export const NOT_CHECKED = "G6_E_NOT_CHECKED";

export interface Finding {
  /** `stops`: the run will end here. `warns`: it may. `notes`: worth knowing. */
  severity: "stops" | "warns" | "notes";
  node_id: string | null;
  code: string;
  message: string;
  suggested_action: string;
}

/** How far the run's own code came, with every approval given. */
export interface FirstCall {
  /** `unknown`: the dry run could not look at all that comes first. `none`: the run would end well with no model call. */
  outcome: "reached" | "stopped" | "unknown" | "none";
  node_id: string | null;
  /** What a stopped run would end with. */
  code?: string;
  /** The estimate that would be reserved for the prompt. */
  input_tokens?: number;
}

export interface Preflight {
  /** Whether it looked at everything before the first model call, and found nothing that will or may stop the run. */
  all_clear: boolean;
  first_call: FirstCall;
  /** Gravest first. Like findings on many leaves are given once, with their count. */
  findings: Finding[];
  /** Approvals that the run is sure to ask for: breakpoints, reviews, the card at the start, and a parked call. */
  approvals: number;
  /** Why each of the last run's calls would be held if it were made again, besides those of `held_tools`. */
  likely_approvals: string[];
  /** The higher limits that the card at the start asks for, in words. A task's own `limits` are those without it. */
  asked_limits?: string[];
  /** Tools whose calls may each be held as well. */
  held_tools: string[];
  leaves: number;
  /** Those that keep no earlier answer. */
  leaves_to_do: number;
  /** The MCP servers that the tasks to do would use. */
  servers: string[];
  /** The models whose earlier calls have no price, where that stops the run. */
  unpriced_models: string[];
  /** The model's price, when it is not the person's own. */
  list_price?: Price;
}

/** What a person sees before starting a run. No model was asked and no code run to make it. */
export interface PlanPreview {
  title: string;
  plan: FrozenPlan;
  model: ModelInfo | null;
  can_start: boolean;
  /** For a continuation. */
  forecast: Forecast | null;
  preflight: Preflight;
}
