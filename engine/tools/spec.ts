import { z } from "zod";
import { EFFECTS } from "../policy/gate/effects.ts";

export const ToolSpec = z.strictObject({
  name: z
    .string()
    .regex(/^[A-Za-z][A-Za-z0-9_.:-]{0,79}$/, "must start with a letter and hold up to 80 letters, digits or _ . : -")
    .describe("A built-in tool, or server.tool for an MCP server in settings."),
  effect: z.enum(EFFECTS).describe("What the tool does. This can make a tool's known effect stricter, never milder."),
  online: z.boolean().default(false).describe("Whether the tool reaches the network."),
  description: z.string().max(500).default("").describe("Shown to the model in place of the tool's own description."),
});
export type ToolSpec = z.infer<typeof ToolSpec>;

/** No plan declares this: `syntax: full` does. */
export const PYTHON_SPEC: ToolSpec = { name: "python", effect: "shell", online: false, description: "" };
