import type { Effect } from "./effects.ts";

/** The one vocabulary of verdicts. Rules and the socket keep their own released words, mapped where they come in. */
export type Verdict = "run" | "hold" | "refused";

export const VERDICT_OF = { pass: "run", hold: "hold", refuse: "refused" } as const;

/** A verdict, and why. */
export interface Ruling {
  verdict: Verdict;
  code: string;
  reason: string;
}

/** The gate's answer for one tool call, as it is recorded. */
export interface Decision extends Ruling {
  call_id: string;
  tool: string;
  effect: Effect | null;
  outward: boolean;
  paths: string[];
  /** The name of the rule that decided it. Null for a built-in verdict, and absent from records older than rules. */
  rule?: string | null;
}

/** What one call takes from one rule's limit. */
export interface LimitCharge {
  rule_id: string;
  /** Stands for the rule's name and `sum`, so that editing its conditions does not empty its limit. */
  name_id: string;
  per: "run" | "day";
  max: number;
  amount: number;
}

/** Sums of prices are not exact in floating point, and 0.1 + 0.2 must fit under 0.3. */
export const fitsLimit = ({ amount, max }: LimitCharge, spent: number): boolean => spent + amount <= max + 1e-9;

/** A ruling, with the rules behind it. */
export interface Judgement extends Ruling {
  rule: string | null;
  /** `holdpoint` for a built-in verdict, `settings`, or the id of a plan's node. */
  declared_by: string;
  rule_ids: string[];
  /** Due if the call runs on this judgement. */
  charges: LimitCharge[];
}
