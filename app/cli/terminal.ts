import { failureOf } from "../../engine/core/halt.ts";
import { escapeInJson, revealHidden, revealInProse } from "../../engine/core/hidden-characters.ts";
import type { Envelope } from "../../engine/goal/envelope.ts";
import { writeOutput } from "./output.ts";

/** Text that cannot move the cursor, recolour the terminal or reorder what a person reads. */
function terminalText(text: string): string {
  return revealHidden(text.replaceAll("\r\n", "\n"));
}

/** JSON.stringify leaves these raw. Some terminals obey them, and some readers split lines at them. */
const RAW_CONTROLS = /[\u007f-\u009f\u2028\u2029]/g;

/** An `indent` of 0 gives one line. */
export function jsonText(value: unknown, indent: number): string {
  const json = JSON.stringify(value, null, indent);
  return process.stdout.isTTY ? escapeInJson(json) : escapeInJson(json, RAW_CONTROLS);
}

export function printJson(value: unknown, indent = 2): void {
  void writeOutput(`${jsonText(value, indent)}\n`);
}

/** Exact for a pipe or a file. */
export const csvText = (part: string): string =>
  process.stdout.isTTY ? terminalText(part.replace(/^\uFEFF/, "")) : part;

export function printText(text: string): void {
  void writeOutput(`${terminalText(text)}\n`);
}

const proseText = (text: string): string => revealInProse(text.replaceAll("\r\n", "\n"));

/** Exact for a pipe or a file. */
export function printAnswer(text: string): void {
  void writeOutput(`${process.stdout.isTTY ? proseText(text) : text}\n`);
}

/** An answer among lines of ours is for a person, also through a pipe, as to `head` or a pager. */
export function printQuotedAnswer(heading: string, text: string): void {
  void writeOutput(`${heading}\n${indented(proseText(text))}\n`);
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
