import { digestOf } from "../../core/digest.ts";
import type { ToolCall } from "../approvals/requests.ts";
import { decide, isOutwardCall } from "./decide.ts";
import type { Judgement, LimitCharge } from "./decision.ts";
import { isOnceOnly } from "./effects.ts";
import type { CallFacts, ToolProfile } from "./facts.ts";
import type { CallStore, HistoryQuery } from "./history.ts";
import type { RuleSet } from "./rules.ts";

export interface Judged {
  judgement: Judgement;
  facts: CallFacts;
  /** Covers the tool, its arguments, its folder and its real paths. */
  digest: string;
  identity: HistoryQuery["identity"];
  /** What the ledger was asked. */
  query: HistoryQuery;
}

/** The facts or the rules could not be had. */
export type Unjudged = Pick<Judged, "judgement" | "digest"> & { facts: undefined };

export interface Judging extends Pick<HistoryQuery, "run_id" | "item" | "continues"> {
  rules: RuleSet;
  history: CallStore["callHistory"];
}

/** Decides a call in the light of earlier ones. The ledger is asked only when a repeat or a limit could matter. */
export async function judge(
  call: ToolCall,
  tool: ToolProfile | null,
  gathered: CallFacts,
  judging: Judging,
): Promise<Judged> {
  const { rules, history, ...place } = judging;
  const reals = gathered.paths.filter(({ possible }) => !possible).map(({ real }) => real);
  const digest = digestOf([call.tool, call.arguments, gathered.folder, reals]);
  const identity =
    tool && isOutwardCall(gathered)
      ? {
          name: tool.alias ?? call.tool,
          arguments: call.arguments,
          digest,
          once: isOnceOnly(tool.facts),
          onceBy: tool.onceBy,
          resultOptional: gathered.source === "gateway" && gathered.tool?.declared === "none",
        }
      : null;

  // A first decision, as if nothing had been spent, shows which limits the real one will read.
  const charges: LimitCharge[] = [];
  const first = decide(call, gathered, rules, (charge) => {
    charges.push(charge);
    return 0;
  });
  // What can be undone is no repeat.
  const query = { ...place, identity: gathered.undoable ? null : identity, charges };
  if (first.verdict === "refused" || (query.identity === null && charges.length === 0))
    return { judgement: first, facts: gathered, digest, identity, query };

  const { repeat, spent } = await history(query);
  const facts = { ...gathered, repeat };
  const spentOf = ({ rule_id, name_id, per }: LimitCharge): number =>
    spent[charges.findIndex((each) => each.rule_id === rule_id && each.name_id === name_id && each.per === per)] ??
    Infinity;
  const changed = repeat !== null || charges.length > 0;
  return { judgement: changed ? decide(call, facts, rules, spentOf) : first, facts, digest, identity, query };
}
