import { basename } from "node:path";
import { Halt } from "../../core/halt.ts";
import type { EarlierAnswer } from "../../plan/briefing.ts";
import type { TaskFiles } from "../../plan/files.ts";
import { MAX_PROMPT_CHARS } from "../../plan/inputs/inputs.ts";
import type { Given } from "../../plan/items/list.ts";
import { isConfined, type Leaf } from "../../plan/leaves.ts";
import type { Content } from "../../tools/contents/content.ts";
import { faultOfFile, fileForModel } from "../../tools/contents/file-work.ts";

const VARIABLE = "INPUT_item";

/** The plan's files, and one input more. `copy` is its file, if it is one. */
function withInput(files: TaskFiles, name: string, { text, picture }: Content, copy?: string): TaskFiles {
  return {
    workspaceOf: (leaf) => files.workspaceOf(leaf),
    workspaceRoots: files.workspaceRoots,
    workspaceRoot: (leaf) => files.workspaceRoot(leaf),
    inputsOf: (leaf, part) => ({ ...files.inputsOf(leaf, part), [name]: part === "path" ? (copy ?? text) : text }),
    picturesOf: (leaf) => [...files.picturesOf(leaf), ...(picture ? [picture] : [])],
    copiesOf(leaf) {
      const { read, env } = files.copiesOf(leaf);
      return copy ? { read: [...read, copy], env: { ...env, [VARIABLE]: copy } } : { read, env };
    },
  };
}

const unreadable = (why: string): Halt =>
  new Halt("G6_E_INPUT_VALIDATION", `The item cannot be read: ${why}.`, "Mend the file, then continue the run.");

async function inPrompt(copy: string, { agent }: Leaf, signal: AbortSignal): Promise<Content> {
  const content = await fileForModel(copy, signal).catch((error: unknown) => faultOfFile(error));
  const fits = typeof content !== "string" && content.text.length <= MAX_PROMPT_CHARS;
  if (isConfined(agent)) {
    const where = `[This is ${basename(copy)}, a read-only file. In a shell command, write its path as "$${VARIABLE}".]`;
    return fits ? { ...content, text: `${where}\n${content.text}` } : { text: where };
  }
  if (fits) return content;
  throw unreadable(typeof content === "string" ? content : `it has more than ${MAX_PROMPT_CHARS} characters`);
}

/** The files of one leaf of an item. `text` is that of its file, where some leaf writes restricted code. */
export async function withItem(
  files: TaskFiles,
  leaf: Leaf,
  { given, text }: { given: Given; text: string | null },
  signal: AbortSignal,
): Promise<TaskFiles> {
  if ("fault" in given) throw unreadable(given.fault);
  if ("json" in given) return withInput(files, "item", { text: given.json });
  const content =
    leaf.agent.agent_type === "toolcalling" ? await inPrompt(given.copy, leaf, signal) : { text: text ?? "" };
  return withInput(files, "item", content, given.copy);
}

/** What the task after a batch gets: every answer in its prompt, and for code in the variable `answers`. */
export function withAnswers(
  files: TaskFiles,
  { agent, inputs }: Leaf,
  earlier: readonly EarlierAnswer[],
  answers: string,
): { files: TaskFiles; earlier: EarlierAnswer[] } {
  const asVariable = agent.agent_type === "code" && !Object.hasOwn(inputs, "answers");
  const output = asVariable && answers.length > MAX_PROMPT_CHARS ? "It is in the variable `answers`." : answers;
  return {
    files: asVariable ? withInput(files, "answers", { text: answers }) : files,
    earlier: [...earlier.slice(0, -1), { goal: earlier.at(-1)?.goal ?? "", output, uncut: true }],
  };
}
