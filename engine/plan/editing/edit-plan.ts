import { z } from "zod";
import { Halt } from "../../core/halt.ts";
import { parsePlan } from "../load.ts";
import type { PlanText } from "../worker.ts";
import { Editor, type Path } from "./editor.ts";
import type { PlanEdit } from "./plan-edit.ts";

const pathOf = (at: readonly number[]): Path => at.flatMap((index) => ["subtasks", index]);
const Tasks = z.array(z.unknown()).catch([]);

function apply(editor: Editor, edit: PlanEdit): void {
  const path = pathOf(edit.at);
  if (editor.get(path) === undefined) throw new Halt("G6_E_INPUT_VALIDATION", "That task is no longer in the plan.");
  const list = edit.type === "add" ? [...path, "subtasks"] : path.slice(0, -1);
  const tasks = Tasks.parse(editor.get(list));
  if (edit.type === "change") {
    for (const key of Object.keys({ ...edit.node, ...Object(editor.get(path)) }))
      if (key !== "subtasks") editor.set([...path, key], edit.node[key]);
  } else if (edit.type === "add") {
    // Only leaves are done, so a task that becomes a group hands its own work to the first of them.
    editor.set(list, [...(tasks.length > 0 ? tasks : [{ goal: editor.get([...path, "goal"]) }]), edit.node]);
  } else if (edit.type === "remove") editor.set(tasks.length === 1 ? list : path, undefined);
  else editor.swap(list, (edit.at.at(-1) ?? 0) - (edit.type === "up" ? 1 : 0));
}

/** The plan's text with a budget for all of it, in place of any that it had. */
export function withBudget({ text, path }: PlanText, max_cost_usd: number): string {
  const editor = new Editor(text, path);
  editor.set(["budget"], { max_cost_usd });
  return editor.text;
}

/** The plan's text after one edit of its outline. Throws, rather than give a plan that is not valid. */
export function editPlan({ text, path }: PlanText, edit: PlanEdit): string {
  const editor = new Editor(text, path);
  apply(editor, JSON.parse(JSON.stringify(edit)));
  const parsed = parsePlan(editor.text, path);
  if (parsed.ok) return editor.text;
  throw new Halt("G6_E_INPUT_VALIDATION", parsed.problems.map(({ message }) => `${message}.`).join("\n"));
}
