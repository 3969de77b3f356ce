import { digestOf } from "../../core/digest.ts";
import { messageOf } from "../../core/halt.ts";
import { stampOf } from "../../workspace/stamp.ts";
import type { Provenance } from "../approvals/addresses.ts";
import type { Question, ToolCall } from "../approvals/requests.ts";
import { isDefaultHold } from "./built-in.ts";
import type { CallRequest } from "./call-request.ts";
import { gravestEffect } from "./effects.ts";
import { allPaths, type ToolProfile } from "./facts.ts";
import type { Judged } from "./judge.ts";
import { proposeRules } from "./propose.ts";
import type { RuleSet } from "./rules.ts";

const ASKED_AGAIN = "A file changed after this call was first shown, so you are asked again.";
const UNDOABLE = "What it changes in the workspace can be undone.";

/** Stands for the call and for what it would destroy. A person's answer is good only while this stays the same. */
export function stateOf({ digest, facts }: Judged): string {
  // A command's other operands are often logs and caches, which never stand still.
  const atStake = allPaths(facts).filter(({ use }) => use === "change" || (use === "unknown" && !facts.is_shell));
  return digestOf([digest, atStake.map(({ real }) => [real, stampOf(real)])]);
}

function ownerOfHold({ judgement: { code, declared_by }, facts }: Judged, call: ToolCall, tool: ToolProfile): string {
  if (code === "G6_E_AGENT_HELD_UNCLASSIFIED") return "settings";
  if (code !== "G6_E_AGENT_HELD_EFFECT" || facts.source !== "plan") return declared_by;
  if (gravestEffect(tool.facts) !== tool.facts.known) return tool.declaredBy ?? declared_by;
  return call.tool.includes(".") ? "settings" : declared_by;
}

/** What a person is shown of a held call. `again`: they have answered once, before a file changed. */
export async function cardFor(
  call: ToolCall,
  tool: ToolProfile,
  judged: Judged,
  {
    rules,
    again,
    conversation,
    provenance,
  }: { rules: RuleSet; again: boolean; conversation?: string; provenance?: Provenance },
): Promise<Question> {
  const { judgement, facts } = judged;
  const { verdict, code, reason, rule } = judgement;
  const state = stateOf(judged);
  // A card is recorded, and a secret's content must not enter the ledger by way of a diff.
  const diff = facts.paths.some(({ secret }) => secret)
    ? null
    : await tool.preview?.(call.arguments, facts.paths).catch((error) => `No diff could be made: ${messageOf(error)}`);
  const routine = isDefaultHold(judgement);
  return {
    kind: "tool_call",
    call,
    effect: tool.facts.known && gravestEffect(tool.facts),
    rule: {
      code,
      reason: [again && ASKED_AGAIN, verdict === "hold" && reason, facts.undoable && UNDOABLE]
        .filter(Boolean)
        .join(" "),
      declared_by: ownerOfHold(judged, call, tool),
      name: rule,
    },
    diff: diff || null,
    state,
    claims: tool.claims ?? null,
    editable: tool.editFault !== undefined,
    grantable: routine,
    proposals: routine ? proposeRules(call, facts, rules) : [],
    ...(provenance && { provenance }),
    ...(facts.source !== "plan" && { origin: { source: facts.source, folder: facts.folder, conversation } }),
  };
}

/** What a card says will follow each answer. */
export function outcomesOf({ site, check, tool }: CallRequest): { if_approved: string; if_rejected: string } {
  if (tool?.facts.by_provider)
    return {
      if_approved:
        "The provider may use it as often as the model likes, for the rest of this task. Its fees are not counted.",
      if_rejected: "The request is not sent, and the program gets an error.",
    };
  if (check) return { if_approved: "It runs once, as a check of the task's work.", if_rejected: "The check fails." };
  return {
    if_approved:
      site.source === "plan"
        ? "This exact call runs once, and the model reads its result."
        : "The agent is told that it may make this exact call, once.",
    if_rejected: "The call does not run. The agent reads your reason and goes on.",
  };
}
