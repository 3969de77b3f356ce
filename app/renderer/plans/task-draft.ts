import { type Agent, folderOf, kindOf, withAbility, withFolder, withKind } from "../../../engine/plan/agent-choices.ts";
import type { Picked } from "../../shared/plans.ts";
import { keepDraft, readDraft } from "../kit/drafts.ts";

export const TASK_DRAFT = "quick task";

/** Quick task as it has been filled in so far. */
export interface TaskDraft extends Picked {
  task: string;
  agent: Agent;
  /** As typed. */
  budget: string;
}

export const BLANK_TASK: TaskDraft = { task: "", files: [], folders: [], agent: { agent_type: "code" }, budget: "" };

/** Python in the sandbox gets an input as text, which these are not. */
export const isDocument = (path: string): boolean => /\.(pdf|docx|xlsx|png|jpe?g|gif|webp)$/i.test(path);

/** The first folder is the one to work in, with all the built-in tools. Any other is only read. */
function withPicked(draft: TaskDraft, picked: Picked): TaskDraft {
  const isNew = (folder: string): boolean => folder !== folderOf(draft.agent) && !draft.folders.includes(folder);
  const folders = picked.folders.filter(isNew);
  const workspace = folderOf(draft.agent) ? undefined : folders.shift();
  let { agent } = draft;
  if (kindOf(agent) === "code" && (workspace || picked.files.some(isDocument))) agent = withKind(agent, "toolcalling");
  if (workspace) {
    agent = withAbility(withAbility(withFolder(agent, workspace), "read_files", true), "write_files", true);
    agent = withAbility(agent, "shell", kindOf(agent) !== "full");
  }
  return {
    ...draft,
    agent,
    files: [...new Set([...draft.files, ...picked.files])],
    folders: [...draft.folders, ...folders],
  };
}

export function addToTask(picked: Picked | undefined): void {
  if (picked) keepDraft(TASK_DRAFT, withPicked(readDraft(TASK_DRAFT, BLANK_TASK), picked));
}
