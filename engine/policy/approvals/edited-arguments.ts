import { parseExact } from "../../core/json/exact.ts";
import { valueFault } from "../../core/json/faults.ts";
import type { Answer } from "./requests.ts";

type Edit = Extract<Answer, { decision: "edit" }>;

/** The answer that edits a call, from what a person typed, or why that cannot be its arguments. */
export function editOf(text: string): { answer: Edit; fault: null } | { answer: null; fault: string } {
  let edited: unknown;
  try {
    edited = parseExact(text);
  } catch {
    edited = null;
  }
  const isObject = typeof edited === "object" && edited !== null && !Array.isArray(edited);
  const fault = isObject ? valueFault(edited) : "That is not a JSON object.";
  if (fault !== null) return { answer: null, fault };
  return { answer: { decision: "edit", arguments: edited as Edit["arguments"] }, fault };
}
