import { rulesForPrompt } from "../sandbox/rules.ts";
import type { StepResult } from "../sandbox/types.ts";
import type { ModelTool } from "./models/types.ts";
import type { AgentSpec } from "./spec.ts";

/** The most that the model is told of one step's output or one tool's result. */
const OBSERVATION_CHARS = { code: 8000, tool: 50_000 };
const PREVIEW = { lines: 3, chars: 300 };

const paragraphs = (...parts: (string | false)[]): string => parts.filter(Boolean).join("\n\n");

// The example has no answer in it: small models copy one, and give it for every task.
export function codeSystemPrompt(agent: AgentSpec): string {
  return paragraphs(
    "You solve the task by writing Python. Each reply holds one ```python block, which is run; you then see what it " +
      "printed. Variables persist between steps. When you have the result, call final_answer(result) in the block.",
    "Example reply:\n```python\nresult = ...  # your code\nfinal_answer(result)\n```",
    rulesForPrompt(agent.syntax),
    agent.instructions,
  );
}

export function codeTask(task: string, inputs: Record<string, string>): string {
  const described = Object.entries(inputs).map(([name, text]) => {
    const start = text.slice(0, PREVIEW.chars).split("\n").slice(0, PREVIEW.lines).join("\n");
    return `The variable \`${name}\` is already defined: a str of ${text.length} characters that starts:\n${start}`;
  });
  return paragraphs(
    ...described,
    task,
    "Reply with a ```python block alone, which works this out and calls final_answer(result).",
  );
}

/** Shown a JSON Schema, a small model sends it back as the arguments. So only a nested argument gets its schema. */
function argumentsInWords({ parameters: { properties, required } }: ModelTool): string {
  const described = Object.entries<Record<string, unknown>>(Object(properties)).map(([name, given]) => {
    const { type, description = "", ...rest } = Object(given);
    const isPlain = ["string", "number", "integer", "boolean"].includes(type) && !("enum" in rest);
    const optional = Array.isArray(required) && required.includes(name) ? "" : ", optional";
    return `${name} (${isPlain ? type : JSON.stringify({ type, ...rest })}${optional}) ${description}`.trim();
  });
  return described.join("; ") || "none";
}

export function toolSystemPrompt(agent: AgentSpec, tools: readonly ModelTool[], native: boolean): string {
  if (tools.length === 0)
    return paragraphs("Do the task. Reply with the result alone. You have no tools.", agent.instructions);
  const listed = tools.map((tool) => `- ${tool.name}: ${tool.description} Arguments: ${argumentsInWords(tool)}`);
  return paragraphs(
    "Do the task with your tools. A call may be refused, or wait for a person. When the task is done, reply with the " +
      "result in plain text and no tool call.",
    !native && `Tools:\n${listed.join("\n")}`,
    !native && 'To call a tool, write "Action:" and a JSON object with the keys "name" and "arguments", and stop.',
    agent.instructions,
  );
}

/** Small models forget a system prompt's call form, so it is repeated beside the task, with no sample to copy. */
export function toolTask(task: string, inputs: Record<string, string>, textTools: readonly ModelTool[]): string {
  const signatures = textTools.map(
    ({ name, parameters }) => `${name}(${Object.keys(Object(parameters.properties)).join(", ")})`,
  );
  return paragraphs(
    ...Object.entries(inputs).map(([name, text]) => `<input name="${name}">\n${text}\n</input>`),
    task,
    signatures.length > 0 &&
      `Your tools are ${signatures.join(", ")}. Reply with the one call that you need first, as JSON with the keys "name" (the tool's) and "arguments".`,
  );
}

export function shortened(text: string, kind: keyof typeof OBSERVATION_CHARS): string {
  const half = OBSERVATION_CHARS[kind] / 2;
  if (text.length <= half * 2) return text;
  return `${text.slice(0, half)}\n[${text.length - half * 2} characters cut]\n${text.slice(-half)}`.toWellFormed();
}

export function codeObservation({ status, stdout, error }: StepResult): string {
  const printed = stdout !== "" && `Output:\n${shortened(stdout.trimEnd(), "code")}`;
  if (status !== "ok") return paragraphs(printed, shortened(error ?? status, "code"));
  return paragraphs(
    printed || "The code ran and printed nothing.",
    "If you have the result, call final_answer(result).",
  );
}
