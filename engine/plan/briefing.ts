import type { Leaf } from "./leaves.ts";

export const EARLIER_ANSWERS_CHARS = 12_000;

export interface EarlierAnswer {
  goal: string;
  output: string;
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
    if (text.length > room) {
      const rest = shown.length === 0 ? [`${text.slice(0, room).toWellFormed()}\n[the rest is cut]`] : [];
      return { shown: ["[Some of the earlier answers are left out.]", ...rest, ...shown], cut: true };
    }
    shown.unshift(text);
    room -= text.length;
  }
  return { shown, cut: false };
}

/** `calls` says what an earlier attempt at this leaf did. */
export function briefing(
  leaf: Leaf,
  earlier: readonly EarlierAnswer[],
  calls: readonly string[],
): { task: string; cut: boolean } {
  const { shown, cut } = latest(earlier);
  const attempt = bulleted("An earlier attempt at this task was interrupted. Do not repeat what it did", calls);
  return { task: [...background(leaf), ...shown, ...attempt, `Task: ${leaf.goal}`].join("\n\n"), cut };
}
