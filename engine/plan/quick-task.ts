import { z } from "zod";
import { AgentSpec } from "../agent/spec.ts";
import { type Agent, can, folderOf, kindOf } from "./agent-choices.ts";
import { yamlOf } from "./editing/spell.ts";
import { withInputs } from "./inputs/names.ts";

const paths = z.array(z.string().min(1).max(1000)).max(100);

/** What a person chooses in Quick task. The run asks them before it touches any of these paths. */
export const QuickTask = z.strictObject({
  task: z.string().trim().min(1).max(100_000),
  files: paths,
  /** Besides the agent's workspace, and only to be read. */
  folders: paths,
  /** Kept as it was given, so that a saved plan is not filled with defaults. */
  agent: z.custom<Agent>().superRefine((agent, context) => {
    for (const { message, path } of AgentSpec.safeParse(agent).error?.issues ?? [])
      context.addIssue({ code: "custom", message, path });
  }),
  budget: z.number().min(0).nullable(),
});
export type QuickTask = z.infer<typeof QuickTask>;

/** A plan of one task. If it can change a folder, it asks for what real work there needs, and ends with a review. */
export function quickTaskText({ task, files, folders, agent, budget }: QuickTask): string {
  const changes = can(agent, "write_files") || can(agent, "shell");
  const room = changes
    ? { max_steps: 200, max_tool_calls: 500, code_timeout_s: 600 }
    : (agent.tools?.length || kindOf(agent) === "full") && { max_steps: 25, max_tool_calls: 50 };
  const needs = {
    ...(folders.length > 0 && { read: folders }),
    ...(changes && { max_working_seconds: 3600, max_files_changed: 200 }),
  };
  return yamlOf({
    goal: task,
    ...(folders.length > 0 && { context: `Commands and Python may also read: ${folders.join(", ")}` }),
    ...(files.length > 0 && { inputs: withInputs({}, files) }),
    ...(budget !== null && { budget: { max_cost_usd: budget } }),
    agent: { ...room, ...agent },
    ...(changes && { rules: [{ when: "undoable", folder: folderOf(agent), action: "pass" }], review: true }),
    ...(Object.keys(needs).length > 0 && { needs }),
  });
}
