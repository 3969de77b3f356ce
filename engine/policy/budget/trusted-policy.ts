import { z } from "zod";

const tokens = z.int().min(0).nullable().default(null);
const dollars = z.number().min(0).nullable().default(null);

/** The person's own ceilings. A plan gets more only with their consent, and for one run. */
export const TrustedPolicy = z.strictObject({
  // For each leaf.
  max_steps: z.int().min(1).default(25),
  max_tool_calls: z.int().min(0).default(50),
  max_files_changed: z.int().min(0).default(25),
  max_working_seconds: z.number().positive().max(86_400).default(900),
  // For each run.
  max_tokens_per_run: tokens,
  max_cost_per_run_usd: dollars,
  // Rolling, across all runs.
  max_tokens_per_day: tokens,
  max_tokens_per_month: tokens,
  max_cost_per_day_usd: dollars,
  max_cost_per_month_usd: dollars,
  /** When not empty, the only tools that any agent may call. */
  allowed_tools: z.array(z.string()).default([]),
  /** A request that nobody answers in this time expires, which counts as a no. */
  request_expiry_minutes: z.number().positive().max(20_160).default(1440),
});
export type TrustedPolicy = z.infer<typeof TrustedPolicy>;
