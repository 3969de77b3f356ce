import type { Answer } from "./requests.ts";

/** The answer that edits a call, from what a person typed. Null when that is not a JSON object. */
export function editOf(text: string): Answer | null {
  try {
    const edited = JSON.parse(text);
    return edited?.constructor === Object ? { decision: "edit", arguments: edited } : null;
  } catch {
    return null;
  }
}
