import { ABILITIES, folderOf, kindOf } from "../../plan/agent-choices.ts";
import { inline } from "../../plan/editing/spell.ts";
import { withInputs } from "../../plan/inputs/names.ts";
import type { KnownEffects } from "../../plan/outline/types.ts";
import type { QuickTask } from "../../plan/quick-task.ts";

const MOST_SERVER_TOOLS = 100;

/** The part of a plan's keys that most jobs need. The whole schema would fill a small model's context. */
export const GUIDE = `You write a plan that other agents will carry out. Do not do the job yourself. Reply with one YAML document and nothing else.

A plan is a tree of tasks. Tasks without subtasks are done in order, and each sees the earlier answers. Use as few tasks, tools and permissions as the job needs. Put quotes around text that holds a colon.

Keys of a task. Only goal is required, and there are no others:
- goal: what to do, in full
- context: background
- constraints, success_criteria: lists of sentences
- subtasks: a list of tasks. They inherit agent and inputs
- inputs: files by variable name, as { orders: PATH }
- agent: without it, the task answers in text
  - agent_type: code (writes Python with the standard library; each input is a variable that holds its text) or toolcalling
  - syntax: full, with agent_type code, for Python that needs packages or files; each input is then a path
  - tools: a list of { name, effect }, from those that you are given
  - permissions: { workspace: FOLDER, read_files, write_files, shell, network }, each true or absent. The effect read needs read_files; write and delete need write_files; shell needs shell; all of those need a workspace. The effects network, send and pay need network
  - max_steps: model turns, 8 by default
- for_each: { files: PATTERN } or { rows: CSV_PATH } does the task once for each, given as the input item
- checks: a list of { path: KEY_IN_A_JSON_ANSWER, op: eq|ne|gt|gte|lt|lte|contains, value }, { file: NAME } or { command: LINE }
- breakpoints: [{ name: WORD }] waits for the person before the task. Put one before anything is sent or paid
- review: true waits for the person after the task. Use it when files are changed

The form of a plan:
goal: The whole job
subtasks:
  - goal: The first task
    agent: { agent_type: code }
  - goal: The second task`;

/** What the model is told of the person's choices: names and paths, and nothing that is in the files. */
export function choicesInWords({ files, folders, agent }: QuickTask, known: KnownEffects): string {
  const ofServers = Object.entries(known).map(([name, effect]) => ({ name, effect }));
  const chosen = (agent.tools ?? []).map(({ name, effect }) => ({ name, effect }));
  const others = [...Object.values(ABILITIES).flat(), ...ofServers.slice(0, MOST_SERVER_TOOLS)].filter(
    (tool) => !chosen.some(({ name }) => name === tool.name),
  );
  const folder = folderOf(agent);
  return [
    files.length > 0
      ? `The person gave these inputs: ${inline(withInputs({}, files), "block")}`
      : "The person gave no input files.",
    folder ? `The workspace is ${inline(folder, "json")}.` : "If a task needs a workspace, use out.",
    folders.length > 0 &&
      `Commands and full Python can read more folders with needs: ${inline({ read: folders }, "block")}`,
    kindOf(agent) === "full" && "The person chose Python with packages (syntax: full).",
    chosen.length > 0 && `The person chose these tools: ${inline(chosen, "block")}`,
    `Tools that a task may have if it needs them: ${inline(others, "block")}`,
  ]
    .filter(Boolean)
    .join("\n");
}
