import { z } from "zod";
import type { EventOf } from "../../engine/ledger/events.ts";
import { LOG_KINDS, type LogEntry } from "../../engine/ledger/folds/log.ts";
import type { RunView } from "../../engine/ledger/folds/run-view.ts";
import type { RunSummary, Timeline, Verification } from "../../engine/ledger/ledger.ts";
import type { SearchPage } from "../../engine/ledger/search/search.ts";
import { SteeringCommand } from "../../engine/policy/approvals/steering-command.ts";
import type { Picture } from "../../engine/policy/events.ts";
import { CARRIED } from "../../engine/run/continuing/forecast.ts";
import { count, id, none, page, run, takes } from "./declare-call.ts";
import { PlanDocument } from "./plans.ts";

/** The calls that read, start and steer runs. */
export const RUN_CALLS = {
  listRuns: takes(page).returns<RunSummary[]>(),
  runView: takes(z.strictObject({ ...run, up_to: count.optional() })).returns<RunView | null>(),
  controlsAt: takes(
    z.strictObject({ ...run, node_id: id, up_to: count.optional() }),
  ).returns<EventOf<"controls_read"> | null>(),
  logIndex: takes(
    z.strictObject({
      ...run,
      node_id: id.optional(),
      kinds: z.array(z.enum(LOG_KINDS)).optional(),
      batch_item: count.nullish(),
    }),
  ).returns<number[]>(),
  logEntries: takes(z.strictObject({ ...run, seqs: z.array(count).max(500) })).returns<LogEntry[]>(),
  drawnPictures: takes(z.strictObject(run)).returns<Picture[]>(),
  timeline: takes(z.strictObject(run)).returns<Timeline>(),
  search: takes(
    z.strictObject({
      text: z.string().min(1).max(500),
      from: z.strictObject({ before: count, one_run: z.boolean() }).optional(),
    }),
  ).returns<SearchPage>(),
  verify: takes(z.strictObject({ run_id: id.optional() })).returns<Verification>(),
  /** Returns the file that was written. */
  exportRun: takes(z.strictObject({ ...run, format: z.enum(["jsonl", "html", "csv"]) })).returns<string | null>(),
  deleteRuns: takes(
    z.union([z.strictObject({ run_ids: z.array(id).max(10_000) }), z.strictObject({ before: count })]),
  ).returns<string[]>(),

  startRun: takes(
    z.strictObject({
      document: PlanDocument,
      model_id: id.nullable(),
      accept_gaps: z.boolean(),
      step_mode: z.boolean(),
      continues: id.nullable(),
      drop: z.array(z.enum(CARRIED)).optional(),
    }),
  ).returns<{ run_id: string }>(),
  startGuidedExample: takes(none).returns<{ run_id: string }>(),
  followUp: takes(z.strictObject({ ...run, text: z.string().trim().min(1).max(20_000) })).returns<{ run_id: string }>(),
  killRun: takes(z.strictObject(run)).returns<null>(),
  steerRun: takes(z.strictObject({ ...run, command: SteeringCommand })).returns<null>(),
  reviewDraft: takes(
    z.strictObject({ ...run, node_id: id, accepted: z.boolean(), reason: z.string().max(4000) }),
  ).returns<null>(),
  settleCall: takes(z.strictObject({ ...run, item: count, happened: z.boolean() })).returns<null>(),
};
