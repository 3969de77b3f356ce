import type { ModelInfo } from "../../models/types.ts";
import type { FrozenPlan } from "../../plan/leaves.ts";
import type { Price } from "../../policy/budget/spend.ts";
import type { Forecast } from "../forecast.ts";

export interface Finding {
  /** `stops`: the run will end here. `warns`: it may. `notes`: worth knowing. */
  severity: "stops" | "warns" | "notes";
  node_id: string | null;
  code: string;
  message: string;
  suggested_action: string;
}

export interface Preflight {
  /** Gravest first. Like findings on many leaves are given once, with their count. */
  findings: Finding[];
  /** Approvals that the run is sure to ask for: breakpoints, and access outside the plan's folder. */
  approvals: number;
  /** The higher limits that the card at the start asks for, in words. A task's own `limits` are those without it. */
  asked_limits?: string[];
  /** Tools whose calls may each be held as well. */
  held_tools: string[];
  leaves: number;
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
