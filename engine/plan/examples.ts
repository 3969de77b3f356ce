import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { loadDocument } from "../core/document/index.ts";
import { Halt, orThrow } from "../core/halt.ts";
import { PACKAGE_FILE } from "../core/version.ts";
import { ScriptedReplies, scriptedModel } from "../models/scripted.ts";
import type { Model } from "../models/types.ts";
import { loadPlan, type Plan } from "./load.ts";

const EXAMPLES = join(dirname(PACKAGE_FILE), "examples");
const TEMPLATES = join(EXAMPLES, "plans");

export interface Template {
  name: string;
  title: string;
  description: string;
}

export function guidedExample(options: { paceMs: number }): { plan: Plan; model: Model } {
  const replies = orThrow(loadDocument(join(EXAMPLES, "guided", "replies.yaml"), ScriptedReplies));
  return { plan: orThrow(loadPlan(join(EXAMPLES, "guided", "plan.yaml"))), model: scriptedModel(replies, options) };
}

/** A template's description is the comment on its first line. */
export function templates(): Template[] {
  return readdirSync(TEMPLATES).map((name) => {
    const { spec, text } = orThrow(loadPlan(join(TEMPLATES, name, "plan.yaml")));
    return { name, title: spec.goal, description: /^# (.*)/.exec(text)?.[1] ?? "" };
  });
}

/** Copies a template and its inputs into a new folder under `parent`, and returns the copy's plan file. */
export function copyTemplate(name: string, parent: string): string {
  if (!readdirSync(TEMPLATES).includes(name)) throw new Halt("G6_E_INPUT_VALIDATION", `There is no template ${name}.`);
  const taken = new Set(readdirSync(parent));
  let folder = name;
  for (let copy = 2; taken.has(folder); copy++) folder = `${name}-${copy}`;
  // By hand, as cpSync cannot read from the app's archive.
  const copy = (from: string, to: string): void => {
    if (!statSync(from).isDirectory()) writeFileSync(to, readFileSync(from), { flag: "wx" });
    else {
      mkdirSync(to);
      for (const entry of readdirSync(from)) if (entry !== "out") copy(join(from, entry), join(to, entry));
    }
  };
  copy(join(TEMPLATES, name), join(parent, folder));
  return join(parent, folder, "plan.yaml");
}
