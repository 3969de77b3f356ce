import { orToast } from "../bridge.ts";
import { openDialog, useApp } from "../shell/app-store.ts";
import { editDocument } from "./plan-store.ts";
import { addToTask } from "./task-draft.ts";

/** One plan file opens. Anything else, or anything at all while Quick task is open, is something to work on. */
export async function takeDropped(files: File[]): Promise<void> {
  const [first, second] = files;
  if (first && !second && /\.(ya?ml|jsonc?)$/i.test(first.name) && useApp.getState().dialog !== "quick_task")
    return editDocument(orToast(await window.holdpoint.openDropped(first)));
  const picked = orToast(await window.holdpoint.sortDropped(files));
  addToTask(picked);
  if (picked) openDialog("quick_task");
}
