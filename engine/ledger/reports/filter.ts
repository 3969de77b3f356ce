import { z } from "zod";
import { DECIDERS, OUTCOMES } from "./report.ts";

export const Day = z.iso.date();

/** Days are local, and both are included. */
export const ReportFilter = z.strictObject({
  since: Day.optional(),
  until: Day.optional(),
  /** Null keeps the spend of deleted runs. */
  plan: z.string().max(100_000).nullish(),
  /** For spend alone. */
  model: z.string().max(100_000).optional(),
  /** These four are for decisions alone. */
  decided_by: z.enum(DECIDERS).optional(),
  outcome: z.enum(OUTCOMES).optional(),
  text: z.string().max(500).optional(),
  /** False leaves out the calls that passed with no rule, grant or person. */
  routine: z.boolean().optional(),
});
export type ReportFilter = z.infer<typeof ReportFilter>;
