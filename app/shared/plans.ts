import { z } from "zod";
import { PlanEdit } from "../../engine/plan/editing/plan-edit.ts";
import type { Template } from "../../engine/plan/examples.ts";
import type { Outline } from "../../engine/plan/outline/types.ts";
import { QuickTask } from "../../engine/plan/quick-task.ts";
import { CARRIED } from "../../engine/run/continuing/forecast.ts";
import type { PlanPreview } from "../../engine/run/dry-run/types.ts";
import { EarlierPrice } from "../../engine/settings/schema.ts";
import { id, none, path, run, takes } from "./declare-call.ts";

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

/** The calls of the Plans screen, Quick task and drafting. */
export const PLAN_CALLS = {
  /** Without a path, shows a file dialog. A path must be one that the person has opened before. */
  openPlan: takes(z.strictObject({ path: path.optional() })).returns<PlanDocument | null>(),
  /** Opens any path, so only the preload script calls it, with the path of a file that was dropped. */
  openDropped: takes(z.strictObject({ path })).returns<PlanDocument>(),
  /** The plan as it ran, whatever its file says now. */
  planOfRun: takes(z.strictObject(run)).returns<{ document: PlanDocument; file_differs: boolean }>(),
  savePlan: takes(z.strictObject({ document: PlanDocument, save_as: z.boolean() })).returns<PlanDocument | null>(),
  previewPlan: takes(
    z.strictObject({
      document: PlanDocument,
      model_id: id.nullable(),
      continues: id.nullish(),
      drop: z.array(z.enum(CARRIED)).optional(),
    }),
  ).returns<PlanPreview>(),
  /** Starts the MCP servers that a plan uses, to list their tools. Later dry runs go by what they offered. */
  checkServers: takes(z.strictObject({ document: PlanDocument })).returns<null>(),
  /** The person's word on what a model's earlier, unpriced calls cost. */
  priceEarlierCalls: takes(z.strictObject({ model: z.string().max(1000), price: EarlierPrice })).returns<null>(),
  planLibrary: takes(none).returns<{ recent: string[]; templates: Template[] }>(),
  planSchema: takes(none).returns<Record<string, unknown>>(),
  /** Asks for a folder, copies the template and its inputs into it, and opens the copy. */
  copyTemplate: takes(z.strictObject({ name: id })).returns<PlanDocument | null>(),
  /** Tells main whether closing the window would lose an edit. */
  setUnsaved: takes(z.strictObject({ unsaved: z.boolean() })).returns<null>(),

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
