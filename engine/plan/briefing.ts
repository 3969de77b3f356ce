import type { Leaf } from "./leaves.ts";

export const EARLIER_ANSWERS_CHARS = 12_000;
const REJECTED_DRAFT_CHARS = 4000;
const PYTHON_IS_NEW = "That attempt's variables and imports are gone, so load again what you need.";

export interface EarlierAnswer {
  goal: string;
  output: string;
  /** Set on a batch's answers, for the task that comes next. */
  uncut?: boolean;
}

const bulleted = (title: string, items: readonly string[]): string[] =>
  items.length > 0 ? [[`${title}:`, ...items.map((item) => `- ${item}`)].join("\n")] : [];

/** What a leaf's agent is told of its place in the plan. Checks are never part of it. */
export function background({ lineage }: Leaf): string[] {
  const specs = lineage.map(({ spec }) => spec);
  return [
    ...bulleted(
      "Your task is one part of",
      specs.slice(0, -1).map(({ goal }) => goal),
    ),
    ...bulleted(
      "Context",
      specs.flatMap(({ context }) => context || []),
    ),
    ...bulleted(
      "Constraints",
      specs.flatMap(({ constraints }) => constraints),
    ),
    ...bulleted(
      "Success criteria",
      specs.flatMap(({ success_criteria }) => success_criteria),
    ),
  ];
}

/** The latest answers that fit, oldest first. */
function latest(earlier: readonly EarlierAnswer[]): { shown: string[]; cut: boolean } {
  const shown: string[] = [];
  let room = EARLIER_ANSWERS_CHARS;
  for (let index = earlier.length - 1; index >= 0; index--) {
    const text = `Earlier task: ${earlier[index]?.goal}\nIts answer: ${earlier[index]?.output}`;
    if (earlier[index]?.uncut) room += text.length;
    if (text.length > room) {
      const rest = shown.length === 0 ? [`${text.slice(0, room).toWellFormed()}\n[the rest is cut]`] : [];
      return { shown: ["[Some of the earlier answers are left out.]", ...rest, ...shown], cut: true };
    }
    shown.unshift(text);
    room -= text.length;
  }
  return { shown, cut: false };
}

/** What is known of earlier attempts at a leaf: the calls that they made, and a draft that a person rejected. */
export interface Attempts {
  calls: readonly string[];
  rejected: { output: string; rejected: string | null } | null;
}

function rejection({ rejected: draft }: Attempts): string[] {
  if (!draft) return [];
  const shown = draft.output.slice(0, REJECTED_DRAFT_CHARS).toWellFormed();
  return [
    `The person overseeing you rejected an earlier answer to this task.\nThat answer: ${shown}\nTheir reason: ${draft.rejected?.trim() || "none was given"}`,
  ];
}

export function briefing(
  leaf: Leaf,
  earlier: readonly EarlierAnswer[],
  attempts: Attempts,
): { task: string; cut: boolean } {
  const { shown, cut } = latest(earlier);
  const title = attempts.rejected
    ? "An earlier attempt at this task made these calls. Repeat one only if it must be redone"
    : "An earlier attempt at this task was interrupted. Do not repeat what it did";
  const parts = [
    ...background(leaf),
    ...shown,
    ...bulleted(title, attempts.calls),
    ...(leaf.agent.syntax === "full" && attempts.calls.length > 0 ? [PYTHON_IS_NEW] : []),
    ...rejection(attempts),
    `Task: ${leaf.goal}`,
  ];
  return { task: parts.join("\n\n"), cut };
}
