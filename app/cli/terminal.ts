import { formatProblem, type Problem } from "../../engine/document/problem.ts";
import { revealHidden } from "../../engine/policy/hidden-characters.ts";

/** Text that cannot move the cursor, recolour the terminal or reorder what a person reads. */
export function terminalText(text: string): string {
  return revealHidden(text.replaceAll("\r\n", "\n"));
}

/** JSON.stringify leaves DEL and the C1 controls raw, and some terminals obey them. */
export function jsonLine(value: unknown, indent?: number): string {
  return JSON.stringify(value, null, indent).replace(
    /[\u007f-\u009f]/g,
    (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

export function printJson(value: unknown): void {
  process.stdout.write(`${jsonLine(value, 2)}\n`);
}

export function printText(text: string): void {
  process.stdout.write(`${terminalText(text)}\n`);
}

export function printError(text: string): void {
  process.stderr.write(`${terminalText(text)}\n`);
}

/** Reports bad input and gives its exit status. */
export function reportProblems(problems: readonly Problem[], json: boolean): 2 {
  const message = problems.map(formatProblem).join("\n");
  if (json) printJson({ error: { code: "G6_E_INPUT_VALIDATION", message, problems } });
  printError(message);
  return 2;
}
