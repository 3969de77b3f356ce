import { z } from "zod";
import type { RefusalCount, RefusalDetail, RefusalSummary } from "../../engine/ledger/ledger.ts";
import type { ScratchResult } from "../../engine/run/scratch/scratch.ts";
import { count, id, none, run, takes } from "./declare-call.ts";

/** The calls of the Refusals screen and its scratch editor. */
export const REFUSAL_CALLS = {
  listRefusals: takes(z.strictObject({ rule: id.optional(), run_id: id.optional(), limit: count.max(5000) })).returns<{
    refusals: RefusalSummary[];
    counts: RefusalCount[];
  }>(),
  refusalDetail: takes(z.strictObject({ ...run, seq: count })).returns<RefusalDetail | null>(),
  /** Runs code in a confined child. It calls off the try before it. */
  tryCode: takes(
    z.strictObject({
      code: z.string().max(1_000_000),
      setting: z.union([
        z.strictObject({ ...run, seq: count }),
        z.strictObject({ syntax: z.enum(["default", "extended"]) }),
      ]),
    }),
  ).returns<ScratchResult | null>(),
  stopTrying: takes(none).returns<null>(),
};
