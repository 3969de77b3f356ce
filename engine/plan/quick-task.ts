import { FILE_TOOLS } from "../tools/files.ts";
import { SHELL } from "../tools/shell.ts";
import { planFromValue } from "./from-value.ts";
import type { Plan } from "./load.ts";

/** A plan for one sentence. With a `folder`, it asks for what real work there needs, and ends with a review. */
export function quickTask(goal: string, agent_type: "code" | "toolcalling", folder?: string): Plan {
  if (folder === undefined) return planFromValue({ goal, agent: { agent_type } });
  const means =
    agent_type === "code"
      ? { syntax: "full" }
      : { tools: [...FILE_TOOLS, SHELL].map(({ name, effect }) => ({ name, effect })) };
  return planFromValue({
    goal,
    rules: [{ when: "undoable", folder, action: "pass" }],
    needs: { max_working_seconds: 3600, max_files_changed: 200 },
    agent: {
      agent_type,
      ...means,
      max_steps: 200,
      max_tool_calls: 500,
      code_timeout_s: 600,
      permissions: { workspace: folder, read_files: true, write_files: true, shell: agent_type !== "code" },
    },
    review: true,
  });
}
