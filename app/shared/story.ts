import { z } from "zod";
import type { Recaps } from "../../engine/ledger/folds/recap-words.ts";
import type { Part } from "../../engine/ledger/folds/story.ts";
import type { RunSummary } from "../../engine/ledger/ledger.ts";
import { count, id as run_id, takes } from "./declare-call.ts";

export const STORY_CALLS = {
  openRuns: takes(z.undefined()).returns<RunSummary[]>(),
  logParts: takes(z.strictObject({ run_id, seqs: z.array(count).max(500) })).returns<[seq: number, part: Part][]>(),
  recap: takes(z.strictObject({ run_id, up_to: count.optional() })).returns<Recaps>(),
  /** Asks where, and returns the file that was written. */
  saveAnswer: takes(
    z.strictObject({ text: z.string().max(20_000_000), extension: z.enum(["txt", "md", "json", "csv", "tsv"]) }),
  ).returns<string | null>(),
};
