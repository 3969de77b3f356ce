import { plural } from "../../core/plural.ts";
import type { Preflight } from "./types.ts";

// What the window and the terminal both say of a dry run. Each is empty when there is nothing to say.

const MOST_REASONS = 3;

export function expectWords({ leaves, leaves_to_do, approvals, held_tools }: Preflight): string {
  const tasks =
    leaves_to_do === leaves ? plural(leaves, "task") : `${plural(leaves_to_do, "task")} to do, of ${leaves}`;
  const held = held_tools.length > 0 ? `, and one for each call of ${held_tools.join(", ")} that no rule passes` : "";
  return `${tasks}. Expect ${plural(approvals, "approval")}${held}.`;
}

export function likelyWords({ likely_approvals }: Preflight): string {
  if (likely_approvals.length === 0) return "";
  const reasons = [...new Set(likely_approvals)];
  const shown = reasons.slice(0, MOST_REASONS).join(" ") + (reasons.length > MOST_REASONS ? " …" : "");
  return `Expect ${likely_approvals.length} more if it makes the same calls as last time: ${shown}`;
}

export function allClearWords({ all_clear, first_call: { input_tokens } }: Preflight): string {
  if (!all_clear) return "";
  const first =
    input_tokens === undefined
      ? "It has nothing to ask a model."
      : `Its first prompt, estimated at ${plural(input_tokens, "token")}, fits every ceiling.`;
  return `Nothing was found that would stop this run. ${first}`;
}
