import type { Action, Rule } from "../../../engine/policy/gate/rule.ts";
import { type Comparison, comparisonsOf, whenOf } from "../../../engine/policy/gate/rule-words.ts";
import { type NumberRule, numberText, readNumber } from "../kit/numbers.ts";

// A rule as the form holds it, which is as text that may not make sense yet.

export interface ConditionRow {
  subject: string;
  is: Comparison["is"];
  value: string;
}

export interface RuleDraft {
  action: Action;
  name: string;
  tool: string;
  command: string;
  path: string;
  folder: string;
  /** Null when the condition is edited as the text in `when`. */
  rows: ConditionRow[] | null;
  when: string;
  limit: "none" | "count" | "sum";
  sum: string;
  max: string;
  per: "run" | "day";
  repeats: boolean;
}

/** What is wrong, by the rule's field. */
export type Faults = Partial<Record<string, string>>;

const NAME = /^[A-Za-z_]\w*(\.[A-Za-z_]\w*)*$/;
const NUMBER = /^-?(0|[1-9]\d{0,14})(\.\d+)?$/;
const AMOUNT: NumberRule = { kind: "amount", required: true };
const OF_THE_CALL = /^(tool|effect|source|args\..+)$/;

const subjectOf = (typed: string): string => (OF_THE_CALL.test(typed) ? typed : `args.${typed}`);
const sumOf = (typed: string): string => (NAME.test(typed) ? subjectOf(typed) : typed);

/** `args.amount` is typed as `amount`. An argument that is itself called `source` keeps its `args.`. */
function shortened(subject: string): string {
  const short = subject.replace(/^args\./, "");
  return NAME.test(short) && subjectOf(short) === subject ? short : subject;
}

/** Quotes make text of what would be read as a number. Undefined when it cannot be compared in this way. */
function typedValue({ is, value }: Omit<ConditionRow, "subject">): Comparison["value"] | undefined {
  const typed = value.trim();
  if (/^".*"$/.test(typed)) {
    try {
      return String(JSON.parse(typed));
    } catch {
      return undefined;
    }
  }
  if (typed === "") return undefined;
  if (/^\w/.test(is)) return typed;
  // Only a number can be more or less, so `$50` is one here. To be equal, it may as well be text.
  if (is !== "==" && is !== "!=" && !typed.startsWith("-")) return readNumber(typed, AMOUNT).value ?? undefined;
  if (NUMBER.test(typed)) return Number(typed);
  if (is !== "==" && is !== "!=") return undefined;
  return typed === "true" || typed === "false" ? typed === "true" : typed;
}

/** Null when rows cannot say what `when` says. */
export function rowsOf(when: string): ConditionRow[] | null {
  const comparisons = comparisonsOf(when.trim());
  const rows = comparisons?.map(({ subject, is, value }) => {
    const bare = String(value);
    const fits = !/[\n\r]/.test(bare) && typedValue({ is, value: bare }) === value;
    return { subject: shortened(subject), is, value: fits ? bare : JSON.stringify(value) };
  });
  return rows?.every((row, index) => typedValue(row) === comparisons?.[index]?.value) ? rows : null;
}

function rowFault(row: ConditionRow): string | null {
  const subject = row.subject.trim();
  if (!NAME.test(subject)) return "Each condition needs an argument's name, such as amount.";
  if (typedValue(row) !== undefined) return null;
  return /^[<>]/.test(row.is)
    ? `Compare ${subject} with a number. ${readNumber(row.value, AMOUNT).fault}`
    : `Say what to compare ${subject} with.`;
}

/** The condition as text. It stays as it was written while its meaning does, since a rule's counts go by that text. */
export function conditionOf({ rows, when }: Pick<RuleDraft, "rows" | "when">): string {
  if (rows === null) return when.trim();
  const made = whenOf(
    rows.map((row) => ({ subject: subjectOf(row.subject.trim()), is: row.is, value: typedValue(row) ?? row.value })),
  );
  const written = comparisonsOf(when.trim());
  return written && whenOf(written) === made ? when.trim() : made;
}

export function draftOf({ action, limit, repeats = false, when = "", ...texts }: Rule): RuleDraft {
  const { name = "", tool = "", command = "", path = "", folder = "" } = texts;
  return {
    ...{ action, name, tool, command, path, folder, when, repeats },
    rows: rowsOf(when),
    limit: limit ? (limit.sum ? "sum" : "count") : "none",
    sum: shortened(limit?.sum ?? ""),
    max: numberText(limit?.max, "amount"),
    per: limit?.per ?? "day",
  };
}

const limitRule = ({ limit }: RuleDraft): NumberRule => (limit === "count" ? { ...AMOUNT, kind: "whole" } : AMOUNT);

/** Null while there are faults: a half-typed condition or limit is never left out, which would widen the rule. */
export function ruleOf(draft: RuleDraft): { rule: Rule | null; faults: Faults } {
  const { action, name, tool, command, path, folder, per } = draft;
  const sum = draft.sum.trim();
  const max = readNumber(draft.max, limitRule(draft));
  const limit = action === "pass" ? draft.limit : "none";
  const faults: Faults = {};
  const badRow = draft.rows?.map(rowFault).find((fault) => fault !== null);
  if (badRow) faults.when = badRow;
  if (limit === "sum" && sum === "") faults["limit.sum"] = "Name the argument to add up, such as amount.";
  if (limit !== "none" && max.fault) faults["limit.max"] = `The limit needs a number. ${max.fault}`;
  if (Object.keys(faults).length > 0) return { rule: null, faults };

  const texts = Object.entries({ name, tool, command, path, folder, when: conditionOf(draft) });
  const rule: Rule = {
    ...Object.fromEntries(texts.map(([key, text]) => [key, text.trim()]).filter(([, text]) => text !== "")),
    action,
    ...(limit !== "none" && { limit: { ...(limit === "sum" && { sum: sumOf(sum) }), max: max.value ?? 0, per } }),
    ...(action === "pass" && draft.repeats && { repeats: true }),
  };
  return { rule, faults };
}
