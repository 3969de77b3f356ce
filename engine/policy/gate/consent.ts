// What a person's yes to a held call covers, and when the question has changed under them.
import type { Answer, Person } from "../approvals/requests.ts";
import type { Judgement } from "./decision.ts";
import type { Judged } from "./judge.ts";
import type { RuleSet } from "./rules.ts";

/** How often a waiting card looks for a change of rules, which another process may have saved. */
const RULES_POLL_MS = 500;

/** A person's yes, and what it was given for. */
export interface Consent {
  state: string;
  ground: string;
  undoable: boolean;
  answer: Answer;
  person: Person;
}

/** Stands for why a call got its verdict. A yes to one rule's hold is no yes to another's. */
export function groundOf({ code, rule_ids }: Judgement): string {
  return [code, ...rule_ids].join();
}

/** A yes to a call that could be undone is no yes to one that cannot. */
export function stands(consent: Consent, { judgement, facts }: Pick<Judged, "judgement" | "facts">): boolean {
  return consent.ground === groundOf(judgement) && (facts.undoable || !consent.undoable);
}

/** Its signal aborts when a change of rules means that the card no longer says why the call is held. */
export function watchRules(
  shown: RuleSet,
  ground: string,
  rules: () => RuleSet,
  judgeAgain: () => Promise<{ judgement: Judgement }>,
): { signal: AbortSignal; stop(): void } {
  const overtaken = new AbortController();
  let known = shown;
  const look = async (): Promise<void> => {
    const before = known;
    known = rules();
    const fresh = known === before ? null : await judgeAgain();
    if (fresh && groundOf(fresh.judgement) !== ground) overtaken.abort();
  };
  // Rules that cannot be read change nothing here: the judgement that follows an answer refuses the call.
  const timer = setInterval(() => look().catch(() => {}), RULES_POLL_MS).unref();
  return { signal: overtaken.signal, stop: () => clearInterval(timer) };
}
