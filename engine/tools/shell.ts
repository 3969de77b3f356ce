import { z } from "zod";
import { defineTool } from "./define.ts";
import type { Tool } from "./types.ts";

/** The most that the gate reads of a shell line. */
const MOST_CHARS = 32_768;

export const SHELL: Tool = {
  ...defineTool({
    name: "shell",
    description:
      "Runs a bash command in the workspace, and gives its output. Each command starts afresh, with no input, and " +
      "all that it started ends with it. It sees only the workspace and installed programs, and .git is read-only.",
    effect: "shell",
    parameters: z.strictObject({
      command: z
        .string()
        .min(1)
        .max(MOST_CHARS)
        .refine((text) => !text.includes("\0"), "must not hold a NUL"),
      timeout_s: z.number().positive().max(3600).optional().describe("Seconds, for a slow command."),
    }),
    run({ command, timeout_s }, { runCommand }) {
      if (!runCommand) throw new Error("A command runs only in a task.");
      return runCommand(command, timeout_s);
    },
  }),
  confined: true,
};
