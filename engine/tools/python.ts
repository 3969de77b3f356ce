import { z } from "zod";
import { LIMITS } from "../sandbox/rules.ts";
import { defineTool } from "./define.ts";
import { PYTHON_SPEC } from "./spec.ts";
import type { Tool } from "./types.ts";

/** One step of full Python. */
export const PYTHON: Tool = {
  ...defineTool({
    name: PYTHON_SPEC.name,
    description: "Runs a step of ordinary Python.",
    effect: PYTHON_SPEC.effect,
    parameters: z.strictObject({ code: z.string().max(LIMITS.code_chars) }),
    run({ code }, { runPython }) {
      if (!runPython) throw new Error("Python runs only in a task.");
      return runPython(code);
    },
  }),
  confined: true,
  step: true,
};
