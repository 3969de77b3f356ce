// What a report holds, and the words for it that the window and the terminal share.
import { plural } from "../../core/plural.ts";
import type { Person } from "../../policy/approvals/requests.ts";
import type { Proposal } from "../../policy/gate/propose.ts";
import { figure } from "../folds/wording.ts";

export const NO_SPEND = {
  calls: 0,
  input_tokens: 0,
  output_tokens: 0,
  /** Of the calls that have a price. */
  known_cost_usd: 0,
  /** The part of that which rests on estimated tokens. */
  estimated_cost_usd: 0,
  unpriced_calls: 0,
  estimated_calls: 0,
  /** By an outside agent's own word. */
  reported_calls: 0,
  list_price_calls: 0,
};
export type Amounts = typeof NO_SPEND;
export const AMOUNTS = Object.keys(NO_SPEND) as (keyof Amounts)[];

export interface SpendRow extends Amounts {
  /** Local, as 2026-03-31. */
  day: string;
  /** The plan's file, or the run's title where there is none. Null once the run is deleted. */
  plan: string | null;
  title: string | null;
  model: string;
  scripted: boolean;
  /** Null when any call has no price. */
  cost_usd: number | null;
}

/** Scripted replies' tokens are made up, so such calls are only counted, apart from the rest. */
export interface SpendTotal extends Amounts {
  key: string | null;
  label: string;
  scripted_calls: number;
}

export interface SpendTotals {
  total: SpendTotal;
  /** Oldest first. */
  days: SpendTotal[];
  /** The dearest first. */
  plans: SpendTotal[];
  models: SpendTotal[];
}

export const OUTCOME_WORDS = {
  approved: "Approved",
  rejected: "Rejected",
  edited: "Edited",
  granted: "Granted",
  revoked: "Revoked",
  passed: "Passed",
  refused: "Refused",
  held: "Held",
  handed_over: "Handed over",
  expired: "Expired",
  unattended: "Nobody to ask",
  parked: "Parked",
  withdrawn: "Withdrawn",
  voided: "Voided",
  settled: "Settled",
  undone: "Undone",
  stopped: "Stopped",
  rearmed: "Re-armed",
  deleted: "Deleted",
};
export type Outcome = keyof typeof OUTCOME_WORDS;
export const OUTCOMES = Object.keys(OUTCOME_WORDS) as Outcome[];

export const DECIDER_WORDS = {
  person: "A person",
  rule: "A rule",
  grant: "A grant",
  holdpoint: "Holdpoint",
  nobody: "Nobody",
};
export type Decider = keyof typeof DECIDER_WORDS;
export const DECIDERS = Object.keys(DECIDER_WORDS) as Decider[];

export interface DecisionRow {
  /** Its event's place in the whole ledger. */
  id: number;
  at: number;
  outcome: Outcome;
  /** The tool, or the kind of question. */
  action: string;
  /** The command, the paths, or else the arguments. */
  subject: string;
  decided_by: Decider;
  by: string | null;
  via: Person["via"] | null;
  /** The rule that passed, refused or held it. Null for a built-in verdict, which `code` names. */
  rule: string | null;
  code: string | null;
  reason: string;
  /** Null for the kill switch and for deletions. */
  run_id: string | null;
  plan: string | null;
  title: string | null;
  scripted: boolean;
  node_id: string | null;
  /** The label of a batch's item. */
  item: string | null;
  /** Its log row. */
  seq: number | null;
}

export interface Suggestion extends Proposal {
  /** How many of the person's approvals it would have spared them. */
  approvals: number;
  /** The subject of the latest. */
  example: string;
}

export function dayOf(at: number | Date): string {
  const date = new Date(at);
  const two = (part: number): string => String(part).padStart(2, "0");
  return `${String(date.getFullYear()).padStart(4, "0")}-${two(date.getMonth() + 1)}-${two(date.getDate())}`;
}

/** Local midnight, `later` days on. A day is not always 24 hours long. */
export function startOfDay(day: string, later = 0): Date {
  const date = new Date(`${day}T12:00`);
  date.setDate(date.getDate() + later);
  date.setHours(0);
  return date;
}

export function addAmounts(sum: Amounts, more: Amounts): void {
  for (const name of AMOUNTS) sum[name] += more[name];
}

export const tokensOf = ({ input_tokens, output_tokens }: Amounts): number => input_tokens + output_tokens;

/** Such as "$1.20", "≈ $1.20", "$1.20 + unknown" or "unknown". */
export function totalCostWords({ calls, known_cost_usd, estimated_cost_usd, unpriced_calls }: Amounts): string {
  if (calls > 0 && unpriced_calls === calls) return "unknown";
  return `${estimated_cost_usd > 0 ? "≈ " : ""}${figure(known_cost_usd, "usd")}${unpriced_calls > 0 ? " + unknown" : ""}`;
}

export const totalTokenWords = (amounts: Amounts): string =>
  `${amounts.estimated_calls > 0 ? "≈ " : ""}${figure(tokensOf(amounts), "tokens")}`;

/** All that a reader should know before trusting a total. */
export function caveatsOf(total: SpendTotal): string[] {
  const { unpriced_calls, estimated_calls, estimated_cost_usd, reported_calls, list_price_calls } = total;
  const notes: [count: number, words: string][] = [
    [unpriced_calls, "with no price, so of unknown cost"],
    [
      estimated_calls,
      `with estimated tokens (≈)${estimated_cost_usd > 0 ? `, for ${figure(estimated_cost_usd, "usd")}` : ""}`,
    ],
    [reported_calls, "as reported by an outside agent"],
    [list_price_calls, "at list price"],
    [total.scripted_calls, "scripted, and left out of the totals"],
  ];
  return notes.filter(([count]) => count > 0).map(([count, words]) => `${plural(count, "call")} ${words}`);
}

export function deciderWords({ decided_by, by, via }: DecisionRow): string {
  if (by === null) return DECIDER_WORDS[decided_by];
  return decided_by === "grant" ? `${by}'s grant` : `${by}${via === "terminal" ? " (terminal)" : ""}`;
}
