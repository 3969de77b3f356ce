import type { EventKind, EventOf, RunEvent } from "../events.ts";

export type Tone = "busy" | "ok" | "refused" | "failed" | "waiting" | "neutral";

/** One row of the step log in words: what was done (`label`), to what (`target`), and how it went (`detail`). */
export interface Row {
  tone: Tone;
  label: string;
  target: string;
  detail: string;
  /** The full text behind the line. */
  body: string;
}

export function eventOf<Kind extends EventKind>(events: readonly RunEvent[], kind: Kind): EventOf<Kind> | undefined {
  return events.findLast((event) => event.kind === kind) as EventOf<Kind> | undefined;
}

export function inOneLine(text: string, length = 300): string {
  return text.trim().slice(0, length).replace(/\s+/g, " ").toWellFormed();
}

export function row(tone: Tone, label: string, detail: string, ...body: string[]): Row {
  return { tone, label, target: "", detail: inOneLine(detail), body: body.filter(Boolean).join("\n\n") };
}

export const lineOf = ({ label, target, detail }: Omit<Row, "tone" | "body">): string =>
  [label, target, detail].filter(Boolean).join("  ");
