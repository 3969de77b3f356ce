import type { Check } from "../../../engine/goal/checks.ts";
import type { Agent } from "../../../engine/plan/agent-choices.ts";
import type { WrittenNode } from "../../../engine/plan/outline/types.ts";
import { type NumberRule, numberText, readNumber } from "../kit/numbers.ts";

/** A check, with its value as it was typed, if it was. */
export type TypedCheck = Check & { typed?: string };

/** One node of the outline, being changed or added. What the person has not touched stays as it was in `node`. */
export interface NodeForm {
  type: "change" | "add";
  at: number[];
  inherited: Agent;
  node: WrittenNode;
  touched: boolean;
  lines: Partial<Record<"constraints" | "success_criteria", string>>;
  numbers: Partial<Record<NumberName, string>>;
  checks?: TypedCheck[];
}

export type NumberName = keyof typeof NUMBERS;
type Place = [group: "agent" | "budget" | "resource_bounds" | null, label: string, rule: NumberRule];

export const NUMBERS = {
  max_cost_usd: ["budget", "Budget, in dollars", { kind: "money" }],
  max_execution_seconds: ["resource_bounds", "Seconds of work", { kind: "amount" }],
  max_tokens_per_hour: ["resource_bounds", "Tokens an hour", { kind: "whole" }],
  max_steps: ["agent", "Most turns", { kind: "whole", positive: true, max: 1000 }],
  max_tool_calls: ["agent", "Most tool calls", { kind: "whole", max: 5000 }],
  parallel: [null, "Items at a time", { kind: "whole", positive: true, max: 64 }],
} satisfies Record<string, Place>;

export function numberShown({ node, numbers }: NodeForm, name: NumberName): string {
  const [group, , { kind }] = NUMBERS[name];
  return numbers[name] ?? numberText(Object(group ? node[group] : node)[name], kind);
}

/** Text that would be read as something else is shown in quotes. */
export function valueShown({ typed, value }: TypedCheck): string {
  return typed ?? (typeof value === "string" && readValue(value) === value ? value : (JSON.stringify(value) ?? ""));
}

function readValue(typed: string): Check["value"] {
  try {
    const value = JSON.parse(typed);
    // A long id would lose digits as a number.
    return Number.isInteger(value) && !Number.isSafeInteger(value) ? typed : value;
  } catch {
    return typed;
  }
}

const orNone = <Value extends object>(value: Value): Value | undefined =>
  Object.values(value).some((each) => each !== undefined) ? value : undefined;

/** The node as it is to be written, or what is wrong with a number. */
export function nodeOf({ node: given, lines, numbers, checks }: NodeForm): { node: WrittenNode } | { fault: string } {
  if (given.goal.trim() === "") return { fault: "Say what is to be done." };
  let node = given;
  for (const [key, text] of Object.entries(lines))
    node = { ...node, [key]: orNone(text.split("\n").filter((line) => line.trim() !== "")) };
  for (const [name, typed] of Object.entries(numbers) as [NumberName, string][]) {
    const [group, label, rule] = NUMBERS[name];
    if ((group === "agent" && !node.agent) || (name === "parallel" && !node.for_each)) continue;
    const { value, fault } = readNumber(typed, rule);
    if (fault) return { fault: `${label}: ${fault}` };
    const part = { ...(group && node[group]), [name]: value ?? undefined };
    // An empty agent is not no agent, which would inherit.
    node = { ...node, ...(group ? { [group]: group === "agent" ? part : orNone(part) } : part) };
  }
  const written = checks?.map(({ typed, ...check }) =>
    typed === undefined ? check : { ...check, value: readValue(typed) },
  );
  return { node: written ? { ...node, checks: orNone(written as Check[]) } : node };
}
