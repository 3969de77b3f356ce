import { basename, dirname, join } from "node:path";
import { type BrowserWindow, dialog } from "electron";
import { Halt } from "../../../engine/core/halt.ts";
import { folderOf } from "../../../engine/plan/agent-choices.ts";
import { copyTemplate, templates } from "../../../engine/plan/examples.ts";
import { quickTaskText } from "../../../engine/plan/quick-task.ts";
import { planJsonSchema } from "../../../engine/plan/schema.ts";
import type { PlanDocument } from "../../shared/ipc.ts";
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

export function planCalls({ engine, documents, plans, browser }: CallContext) {
  const saveAs = async (document: PlanDocument, defaultPath: string): Promise<PlanDocument | null> => {
    const { canceled, filePath } = await dialog.showSaveDialog(browser, {
      defaultPath,
      filters,
      properties: ["showOverwriteConfirmation"],
    });
    return canceled
      ? null
      : documents.save(filePath, await plans.relocate(document, filePath), document.path ?? filePath);
  };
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
      const document: PlanDocument = path === null ? { path, text } : documents.assume(path, text);
      return { document, file_differs: document.set_aside !== undefined };
    },
    async savePlan({ document, save_as }) {
      const { path, text } = document;
      documents.requireKnown(path);
      if (!path || save_as) return saveAs(document, path ?? "plan.yaml");
      return !documents.changedOnDisk(document) || (await mayReplace(browser, path))
        ? documents.save(path, text)
        : null;
    },
    saveQuickTask(choices) {
      const near = choices.files[0] ?? folderOf(choices.agent);
      return saveAs({ path: null, text: quickTaskText(choices) }, join(near ? dirname(near) : "", "plan.yaml"));
    },
    planChange(document) {
      documents.requireKnown(document.path);
      return documents.unseenChange(document);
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
