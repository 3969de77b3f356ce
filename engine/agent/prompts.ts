import { basename, isAbsolute } from "node:path";
import type { ModelTool } from "../models/types.ts";
import { rulesForPrompt } from "../sandbox/rules.ts";
import type { StepResult, Syntax } from "../sandbox/types.ts";
import { FILE_TOOLS } from "../tools/files.ts";
import type { Signature } from "./signatures.ts";
import { type AgentSpec, reachOf } from "./spec.ts";

/** The most that the model is told of one step's output or one tool's result. */
const OBSERVATION_CHARS = { code: 8000, tool: 50_000 };
const SUMMARY = { taskChars: 1000, words: 1000 };
const PREVIEW = { lines: 3, chars: 300 };
const READ_FIRST =
  "Files are in the current directory. Do not guess what one holds: call read_file. Work by calling tools, not by describing the steps.";

const paragraphs = (...parts: (string | false)[]): string => parts.filter(Boolean).join("\n\n");

function fullPythonInWords({ permissions, code_timeout_s }: AgentSpec): string {
  const { readable, writable } = reachOf(permissions);
  return [
    "This is ordinary Python, as in a notebook: you can import installed packages, and a last expression's value is printed.",
    "Nothing is imported for you, so import every module that you use.",
    writable
      ? "You can read and write files in the current directory. Save your results there."
      : readable
        ? "You can read the files in the current directory, but not change them."
        : "The current directory is temporary: no file in it is kept.",
    permissions.network ? "A new host may have to wait for a person." : "There is no network.",
    "Figures are shown to the person, and closed, at plt.show() and when a step ends, so call savefig before that.",
    `A step may take ${code_timeout_s} s.`,
  ].join(" ");
}

function functionsInWords(agent: AgentSpec, signatures: readonly Signature[]): string {
  const listed = signatures.map(({ name, tool, parameters }) => {
    const description = agent.tools.find((spec) => spec.name === tool.name)?.description || tool.description;
    const head = parameters.map((each) => each.name + (each.required ? "" : "=None")).join(", ");
    const properties = Object.fromEntries(parameters.map((each) => [each.name, each.schema]));
    const required = parameters.flatMap((each) => (each.required ? each.name : []));
    return `- ${name}(${head}): ${description} Arguments: ${argumentsInWords({ parameters: { properties, required } })}`;
  });
  return [
    "These tools are already defined as functions, and you can call them whatever is said above:",
    ...listed,
    "Each returns a str, or a dict if the tool gives structured data. A call may wait for a person. One that gives no " +
      "result raises ToolRefused, ToolFailed or ToolOutcomeUnknown, which `except ToolError` catches.",
  ].join("\n");
}

// The example has no answer in it: small models copy one, and give it for every task.
export function codeSystemPrompt(agent: AgentSpec, signatures: readonly Signature[] = []): string {
  return paragraphs(
    "You solve the task by writing Python. Each reply holds one ```python block, which is run; you then see what it " +
      "printed. Variables persist between steps. When you have the result, call final_answer(result) in the block.",
    "Example reply:\nI need ... (what the task asks for)\n```python\nimport ...  # each module that you use\n" +
      "result = ...  # your code\nfinal_answer(result)\n```",
    agent.syntax === "full" ? fullPythonInWords(agent) : rulesForPrompt(agent.syntax),
    signatures.length > 0 && functionsInWords(agent, signatures),
    agent.instructions,
  );
}

/** Shown the start of a text as it is, a small model types it out again and works on that part alone. */
function describeInput(name: string, text: string): string {
  const lines = text.slice(0, PREVIEW.chars).toWellFormed().trimEnd().split(/\r?\n/, PREVIEW.lines);
  const quoted = lines.map((line) => JSON.stringify(line)).join(", ");
  const about = `The variable \`${name}\` is already defined, as a str of ${text.length} characters. Do not assign to it.`;
  const start = lines.length === 1 ? `It begins ${quoted}.` : `Its first lines are ${quoted}.`;
  return [about, start, ...howToRead(name, lines)].join(" ");
}

/** One hint only: a small model follows whichever it is given, whatever the text is. */
function howToRead(name: string, [first = "", ...others]: string[]): string[] {
  if (/^\s*[[{]/.test(first)) return [`If it is JSON, \`import json; data = json.loads(${name})\` gives its value.`];
  if (others.length === 0) return [];
  if (!first.includes(",")) return [`\`${name}.splitlines()\` gives its lines.`];
  const asRows = `import csv, io; rows = list(csv.DictReader(io.StringIO(${name})))`;
  return [`If it is CSV, \`${asRows}\` gives a dict for each row, with str values.`];
}

function describePath(name: string, path: string): string {
  return `The variable \`${name}\` is already defined, as the path of a read-only file, ${JSON.stringify(basename(path))}. Open it by the variable, not by that name. Do not assign to it.`;
}

export function codeTask(task: string, inputs: Record<string, string>, syntax: Syntax = "default"): string {
  // A batch's row is JSON under any syntax.
  const describe = (name: string, text: string): string =>
    syntax === "full" && isAbsolute(text) ? describePath(name, text) : describeInput(name, text);
  return paragraphs(
    ...Object.entries(inputs).map(([name, text]) => describe(name, text)),
    task,
    // Asked for its method, a small model names a grand one and follows it.
    "Say in one sentence what is asked for. Then give short, direct Python that works it out and calls final_answer(result).",
  );
}

/** Shown a JSON Schema, a small model sends it back as the arguments. So only a nested argument gets its schema. */
function argumentsInWords({ parameters: { properties, required } }: Pick<ModelTool, "parameters">): string {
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
    // The one sample that does no harm when it is copied.
    !native &&
      tools.some(({ name }) => name === "read_file") &&
      'For example:\nAction: {"name": "read_file", "arguments": {"path": "notes.txt"}}',
    agent.instructions,
  );
}

/** Small models forget a system prompt's call form, so it is repeated beside the task, with no sample to copy. */
export function toolTask(
  task: string,
  inputs: Record<string, string>,
  tools: readonly ModelTool[],
  native: boolean,
): string {
  const textTools = native ? [] : tools;
  const signatures = textTools.map(
    ({ name, parameters }) => `${name}(${Object.keys(Object(parameters.properties)).join(", ")})`,
  );
  const onFiles = FILE_TOOLS.some((tool) => textTools.some(({ name }) => name === tool.name));
  const where = onFiles ? " Files are in the current directory." : "";
  return paragraphs(
    ...Object.entries(inputs).map(([name, text]) => `<input name="${name}">\n${text}\n</input>`),
    task,
    signatures.length > 0 &&
      `Your tools are ${signatures.join(", ")}.${where} Reply with the one call that you need first, as JSON with the keys "name" (the tool's) and "arguments".`,
    // Without this, a small model says that it cannot see a file, and makes one up.
    native && tools.some(({ name }) => name === "read_file") && READ_FIRST,
  );
}

export function shortened(text: string, kind: keyof typeof OBSERVATION_CHARS): string {
  const half = OBSERVATION_CHARS[kind] / 2;
  if (text.length <= half * 2) return text;
  return `${text.slice(0, half)}\n[${text.length - half * 2} characters cut]\n${text.slice(-half)}`.toWellFormed();
}

export function codeObservation(code: string, { status, stdout, error }: StepResult, notes: string[] = []): string {
  const printed = stdout !== "" && `Output:\n${shortened(stdout.trimEnd(), "code")}`;
  // Unless it is asked to explain, a small model sends the same code again.
  if (status !== "ok")
    return paragraphs(
      printed,
      shortened(error ?? status, "code"),
      notes.join("\n"),
      "Say what went wrong, then give corrected code.",
    );
  return paragraphs(
    printed || "The code ran and printed nothing.",
    notes.join("\n"),
    /^def final_answer\b/m.test(code)
      ? "Do not define final_answer: it exists already. Reply with a block that only calls it with the result."
      : "If you have the result, call final_answer(result).",
  );
}

/** `tokens` is a high estimate, so a third of it in words is about right. */
export function summaryRequest(task: string, turns: string, tokens: number): string {
  return paragraphs(
    `<task>\n${task.slice(-SUMMARY.taskChars).toWellFormed()}\n</task>`,
    `<record>\n${turns}\n</record>`,
    `Write the summary, in at most ${Math.min(SUMMARY.words, Math.ceil(tokens / 3))} words.`,
  );
}

export const sentBackWords = (reason: string): string =>
  `The person overseeing you has sent your work back. Mend it, then answer again.\nTheir reason: ${reason}`;

export function followUpWords(request: string, date: string, undone: boolean): string {
  const files = undone ? " They have since undone changes that you made to files." : "";
  return `The person overseeing you has read your answer.${files} Today's date is ${date}. Their further request:\n${request}`;
}

export const VARIABLES_GONE =
  "[Python was restarted. Your variables and imports are gone; the inputs' variables are set afresh. Files and completed calls stand: do not make those calls again.]";
