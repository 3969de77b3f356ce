import type { Effect } from "./effects.ts";

/** The gate's answer for one tool call. */
export interface Decision {
  call_id: string;
  tool: string;
  effect: Effect | null;
  verdict: "run" | "hold" | "refused" | "dry_run";
  code: string;
  reason: string;
  outward: boolean;
  paths: string[];
}
