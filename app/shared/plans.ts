import { z } from "zod";
import { PlanEdit } from "../../engine/plan/editing/plan-edit.ts";
import type { Outline } from "../../engine/plan/outline/types.ts";
import { QuickTask } from "../../engine/plan/quick-task.ts";
import { takes } from "./declare-call.ts";

const id = z.string().min(1).max(1000);
const path = z.string().min(1).max(4096);
const digest = z.string().max(100).optional();

/** A plan as it stands in the editor. `path` is null until it is saved. Main refuses a path that it did not give. */
export const PlanDocument = z.strictObject({
  path: path.nullable(),
  text: z.string().max(20_000_000),
  /** Of the text that this one began as. Saving over any other asks first. */
  base: digest,
  /** Of a text in its file that the person knows to differ, and has set aside. */
  set_aside: digest,
});
export type PlanDocument = z.infer<typeof PlanDocument>;

export interface Picked {
  files: string[];
  folders: string[];
}

const quickTask = z.strictObject({ choices: QuickTask, model_id: id.nullable() });

/** The calls of Quick task, drafting and the outline. */
export const PLAN_CALLS = {
  startQuickTask: takes(quickTask).returns<{ run_id: string }>(),
  saveQuickTask: takes(QuickTask).returns<PlanDocument | null>(),
  /** Starts the run in which the model writes a plan. */
  startDrafting: takes(quickTask).returns<{ run_id: string }>(),
  /** Returns when that run has ended. */
  draftedPlan: takes(z.strictObject({ run_id: id })).returns<PlanDocument>(),
  outlinePlan: takes(z.strictObject({ document: PlanDocument, rows: z.int().min(1) })).returns<Outline>(),
  /** Returns the new text, and writes no file. */
  editPlan: takes(z.strictObject({ document: PlanDocument, edit: PlanEdit })).returns<string>(),
  /** The digest of a change to its file that the person has not seen, if there is one. */
  planChange: takes(PlanDocument.omit({ text: true })).returns<string | null>(),
  /** What lies within the folder of the plan `beside` is given relative to that. */
  pickPaths: takes(z.strictObject({ kind: z.enum(["files", "folder"]), beside: path.nullable() })).returns<Picked>(),
  /** Only the preload script calls it, with the paths of what was dropped. */
  sortDropped: takes(z.strictObject({ paths: z.array(z.string().max(4096)).max(1000) })).returns<Picked>(),
};
