import { stat } from "node:fs/promises";
import { dirname, relative, sep } from "node:path";
import { dialog } from "electron";
import { Halt } from "../../../engine/core/halt.ts";
import { knownEffects } from "../../../engine/plan/outline/known-effects.ts";
import { draftPlan } from "../../../engine/run/drafting/draft-plan.ts";
import { readSettings } from "../../../engine/settings/store.ts";
import { isInside, realLocation } from "../../../engine/workspace/paths.ts";
import type { Picked } from "../../shared/plans.ts";
import type { CallContext, Calls } from "./context.ts";

/** Making and changing a plan without its text. */
export function authoringCalls({ engine, documents, plans, browser }: CallContext) {
  /** By the run that writes each. */
  const drafts = new Map<string, Promise<string>>();
  return {
    async startDrafting({ choices, model_id }) {
      const { run_id, text } = await draftPlan(engine, plans, choices, model_id);
      drafts.set(run_id, text);
      return { run_id };
    },
    async draftedPlan({ run_id }) {
      const text = drafts.get(run_id);
      if (!text) throw new Halt("G6_E_RUN_UNKNOWN", "That run is not drafting a plan.");
      drafts.delete(run_id);
      return { path: null, text: await text };
    },
    outlinePlan({ document, rows }) {
      documents.requireKnown(document.path);
      const settings = readSettings(engine.home);
      return plans.outline(document, settings.ok ? knownEffects(settings.value) : {}, rows);
    },
    editPlan({ document, edit }) {
      documents.requireKnown(document.path);
      return plans.edit(document, edit);
    },
    async pickPaths({ kind, beside }) {
      documents.requireKnown(beside);
      const dir = beside ? dirname(beside) : undefined;
      const { filePaths } = await dialog.showOpenDialog(browser, {
        title: kind === "files" ? "Choose the files to work on" : "Choose a folder",
        defaultPath: dir,
        properties: kind === "files" ? ["openFile", "multiSelections"] : ["openDirectory", "createDirectory"],
      });
      const paths = filePaths.map((path) =>
        dir && isInside(dir, realLocation(path)) ? relative(dir, realLocation(path)).replaceAll(sep, "/") || "." : path,
      );
      return kind === "files" ? { files: paths, folders: [] } : { files: [], folders: paths };
    },
    async sortDropped({ paths }) {
      const picked: Picked = { files: [], folders: [] };
      for (const path of paths) {
        const found = await stat(path).catch(() => null);
        if (!found) throw new Halt("G6_E_INPUT_VALIDATION", "That is not a file on this computer.", "Save it first.");
        picked[found.isDirectory() ? "folders" : "files"].push(path);
      }
      return picked;
    },
  } satisfies Partial<Calls>;
}
