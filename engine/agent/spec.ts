import { z } from "zod";
import { PYTHON_SPEC, ToolSpec } from "../tools/spec.ts";

const Permissions = z
  .strictObject({
    workspace: z.string().min(1).max(1000).nullable().default(null).describe("The only folder that tools may touch."),
    read_files: z.boolean().default(false),
    write_files: z.boolean().default(false),
    shell: z.boolean().default(false),
    network: z.boolean().default(false),
  })
  .superRefine((permissions, context) => {
    for (const key of ["read_files", "write_files", "shell"] as const) {
      if (permissions[key] && permissions.workspace === null) {
        context.addIssue({ code: "custom", path: [key], message: "needs a workspace: name its folder beside it" });
      }
    }
  });
export type Permissions = z.infer<typeof Permissions>;

export const AgentSpec = z
  .strictObject({
    agent_type: z.enum(["toolcalling", "code"]).default("toolcalling").describe("Calls tools, or writes Python."),
    program: z
      .string()
      .min(1)
      .max(40)
      .optional()
      .describe("The name of a program in settings, which does the work behind the gateway."),
    tools: z.array(ToolSpec).max(30).default([]),
    max_steps: z.int().min(1).max(1000).default(8).describe("Model turns; the trusted policy may allow fewer."),
    max_tool_calls: z.int().min(0).max(5000).default(20),
    code_timeout_s: z.number().positive().max(3600).default(30).describe("The time limit of one code step."),
    instructions: z.string().max(20_000).default("").describe("Added to the agent's system prompt."),
    permissions: Permissions.prefault({}),
    syntax: z
      .enum(["default", "extended", "full"])
      .default("default")
      .describe(
        "extended adds classes, with, match, global and decorators. full is ordinary Python with installed packages. Both need confinement.",
      ),
  })
  .superRefine((agent, context) => {
    if (agent.program && (agent.agent_type === "code" || agent.instructions !== ""))
      context.addIssue({
        code: "custom",
        path: ["program"],
        message: "has its own loop, so agent_type and instructions do not apply",
      });
    if (agent.syntax === "full" && agent.agent_type !== "code")
      context.addIssue({ code: "custom", path: ["syntax"], message: "full needs agent_type: code" });
    agent.tools.forEach(({ name }, index) => {
      if (agent.syntax === "full" && name === PYTHON_SPEC.name)
        context.addIssue({
          code: "custom",
          path: ["tools", index, "name"],
          message: "comes with syntax: full: remove it",
        });
      if (agent.tools.findIndex((tool) => tool.name === name) < index) {
        context.addIssue({ code: "custom", path: ["tools", index, "name"], message: `${name} is declared twice` });
      }
    });
  });
export type AgentSpec = z.infer<typeof AgentSpec>;
export type AgentSpecInput = z.input<typeof AgentSpec>;

/** The tools that Holdpoint runs for it. A program runs its own, and declares one only to give its effect. */
export function toolsOf({ syntax, tools, program }: AgentSpec): ToolSpec[] {
  if (program) return [];
  return syntax === "full" ? [PYTHON_SPEC, ...tools] : tools;
}

/** What its confined programs may do with its workspace. */
export function reachOf({ read_files, write_files, shell }: Permissions): { readable: boolean; writable: boolean } {
  return { readable: read_files || write_files || shell, writable: write_files || shell };
}
