import { z } from "zod";
import { causeOf } from "../core/cause.ts";
import type { Effect } from "../policy/gate/effects.ts";
import type { Tool, ToolContext, ToolOutput } from "./types.ts";

export interface ToolDefinition<Args> {
  name: string;
  description: string;
  effect: Effect;
  online?: boolean;
  /** Whether it reaches all that lies below its paths. */
  deep?: true;
  parameters: z.ZodType<Args>;
  /** Needed for the effects read, write and delete. */
  paths?(args: Args): string[];
  bytesToWrite?(args: Args): number;
  preview?(args: Args, context: ToolContext): Promise<string>;
  run(args: Args, context: ToolContext): Promise<ToolOutput | string> | ToolOutput | string;
}

/** A tool whose arguments are described, checked and typed by one zod schema. */
export function defineTool<Args>(definition: ToolDefinition<Args>): Tool {
  const { name, description, effect, online = false, parameters, paths, bytesToWrite, preview, run } = definition;
  const { $schema: _dialect, ...schema } = z.toJSONSchema(parameters, { io: "input" });
  return {
    name,
    description,
    effect,
    online,
    ...(definition.deep && { deep: true }),
    parameters: schema,
    validate(args) {
      const { error } = parameters.safeParse(args);
      return error ? causeOf(error) : null;
    },
    paths: (args) => paths?.(parameters.parse(args)) ?? [],
    bytesToWrite: bytesToWrite && ((args) => bytesToWrite(parameters.parse(args))),
    preview: preview && ((args, context) => preview(parameters.parse(args), context)),
    async run(args, context) {
      const output = await run(parameters.parse(args), context);
      return typeof output === "string" ? { text: output } : output;
    },
  };
}
