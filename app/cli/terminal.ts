import { failureOf } from "../../engine/core/halt.ts";
import { revealHidden } from "../../engine/core/hidden-characters.ts";
import type { Envelope } from "../../engine/goal/envelope.ts";

/** Text that cannot move the cursor, recolour the terminal or reorder what a person reads. */
function terminalText(text: string): string {
  return revealHidden(text.replaceAll("\r\n", "\n"));
}

/** JSON.stringify leaves DEL and the C1 controls raw, and some terminals obey them. */
export function escapeControls(json: string): string {
  return json.replace(/[\u007f-\u009f]/g, (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export function jsonLine(value: unknown, indent?: number): string {
  return escapeControls(JSON.stringify(value, null, indent));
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

/** For a place where a line break would let the text pose as a line of ours. */
export function oneLine(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}

export function indented(text: string): string {
  return text.trimEnd().replace(/^/gm, "  | ");
}

export function printCard({ warning_card: { message, suggested_action, code } }: Envelope): void {
  printText(`${message}\n${suggested_action} (${code})`);
}

export const exitStatus = ({ completion_state }: Envelope): number =>
  completion_state === "blocked-escalated" ? 1 : 0;

/** Reports why a command could not do its work, and gives the exit status. */
export function reportFailure(error: unknown, json: boolean): number {
  const refusal = failureOf(error);
  if (json) printJson({ error: refusal });
  printError([refusal.message, refusal.suggested_action].filter(Boolean).join("\n"));
  return refusal.code === "G6_E_INPUT_VALIDATION" || refusal.code === "G6_E_RUN_UNKNOWN" ? 2 : 1;
}
