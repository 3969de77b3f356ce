import { basename } from "node:path";
import { type BrowserWindow, dialog } from "electron";
import { Halt } from "../../../engine/core/halt.ts";
import { copyTemplate, templates } from "../../../engine/plan/examples.ts";
import { planJsonSchema } from "../../../engine/plan/schema.ts";
import type { CallContext, Calls } from "./context.ts";

const filters = [{ name: "Plans", extensions: ["yaml", "yml", "json"] }];

async function mayReplace(browser: BrowserWindow, path: string): Promise<boolean> {
  const message = `${basename(path)} was changed by another program since you opened it.`;
  return (
    (
      await dialog.showMessageBox(browser, {
        type: "warning",
        message,
        buttons: ["Cancel", "Replace it"],
        defaultId: 0,
        cancelId: 0,
      })
    ).response === 1
  );
}

export function planCalls({ engine, documents, browser }: CallContext) {
  return {
    async openPlan({ path }) {
      documents.requireKnown(path ?? null);
      const file = path ?? (await dialog.showOpenDialog(browser, { filters, properties: ["openFile"] })).filePaths[0];
      return file ? documents.open(file) : null;
    },
    openDropped: ({ path }) => documents.open(path),
    async planOfRun({ run_id }) {
      const plan = (await engine.ledger.view(run_id))?.started.plan;
      if (!plan) throw new Halt("G6_E_RUN_UNKNOWN", "There is no such run.");
      const { path, text } = plan;
      if (path !== null) documents.assume(path, text);
      return { document: { path, text }, file_differs: path !== null && documents.changedOnDisk(path) };
    },
    async savePlan({ document: { path, text }, save_as }) {
      documents.requireKnown(path);
      if (path && !save_as)
        return !documents.changedOnDisk(path) || (await mayReplace(browser, path)) ? documents.save(path, text) : null;
      const { canceled, filePath } = await dialog.showSaveDialog(browser, {
        defaultPath: path ?? "plan.yaml",
        filters,
        properties: ["showOverwriteConfirmation"],
      });
      return canceled ? null : documents.save(filePath, text);
    },
    async pickWorkspace() {
      const title = "Choose the folder to work in";
      const picked = await dialog.showOpenDialog(browser, { title, properties: ["openDirectory", "createDirectory"] });
      return picked.filePaths[0] ?? null;
    },
    planLibrary: () => ({ recent: documents.recent(), templates: templates() }),
    planSchema: planJsonSchema,
    async copyTemplate({ name }) {
      const title = "Choose where the template's folder goes";
      const [parent] = (
        await dialog.showOpenDialog(browser, {
          title,
          buttonLabel: "Copy here",
          properties: ["openDirectory", "createDirectory"],
        })
      ).filePaths;
      return parent ? documents.open(copyTemplate(name, parent)) : null;
    },
    setUnsaved({ unsaved }) {
      documents.unsaved = unsaved;
      return null;
    },
  } satisfies Partial<Calls>;
}
