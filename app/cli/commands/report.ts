import { existsSync, realpathSync } from "node:fs";
import { Halt } from "../../../engine/core/halt.ts";
import { plural } from "../../../engine/core/plural.ts";
import { allDecisions, type ReportTable, reportCsv } from "../../../engine/ledger/export/report.ts";
import type { Ledger } from "../../../engine/ledger/ledger.ts";
import { Day, type ReportFilter } from "../../../engine/ledger/reports/filter.ts";
import {
  caveatsOf,
  DECIDERS,
  type DecisionRow,
  deciderWords,
  OUTCOME_WORDS,
  OUTCOMES,
  type SpendTotal,
  totalCostWords,
  totalTokenWords,
} from "../../../engine/ledger/reports/report.ts";
import { describeRule } from "../../../engine/policy/gate/rule-words.ts";
import { dataFolder } from "../../../engine/settings/data-folder.ts";
import { requireSettings } from "../../../engine/settings/store.ts";
import { outputLost, writeOutput } from "../output.ts";
import { suspendBetweenWrites } from "../suspend.ts";
import { csvText, jsonText, oneLine, printText } from "../terminal.ts";
import { readLedger } from "./ledger.ts";

const PRINTED = { totals: 31, decisions: 50, subjectChars: 120 };

type Flags = Partial<Record<"since" | "until" | "plan" | "model" | "by" | "outcome" | "match", string>> & {
  only?: ReportTable;
  csv?: boolean;
  json?: boolean;
};

function refuse(message: string): never {
  throw new Halt("G6_E_INPUT_VALIDATION", message);
}

function oneOf<Word extends string>(flag: string, given: string | undefined, words: Word[]): Word | undefined {
  if (given === undefined) return undefined;
  return words.find((word) => word === given) ?? refuse(`${flag} takes one of: ${words.join(", ")}.`);
}

function filterOf({ since, until, plan, model, by, outcome, match }: Flags): ReportFilter {
  for (const [flag, day] of Object.entries({ since, until }))
    if (day !== undefined && !Day.safeParse(day).success)
      refuse(`--${flag} takes a day of the calendar, written as 2026-03-31, and not "${oneLine(day)}".`);
  if (since && until && since > until) refuse("--since is after --until.");
  return {
    since,
    until,
    plan: plan && existsSync(plan) ? realpathSync(plan) : plan,
    model,
    decided_by: oneOf("--by", by, DECIDERS),
    outcome: oneOf("--outcome", outcome, OUTCOMES),
    text: match,
  };
}

/** In parts, since a ledger can have more decisions than one string should hold. */
async function* reportJson(ledger: Ledger, filter: ReportFilter, only?: ReportTable): AsyncGenerator<string> {
  const lines = (rows: object[]): string => rows.map((row) => `\n    ${jsonText(row, 0)}`).join(",");
  yield `{\n  "spend": [${lines(only === "decisions" ? [] : await ledger.spendRows(filter))}\n  ],\n  "decisions": [`;
  let comma = "";
  for await (const page of only === "spend" ? [] : allDecisions(ledger, filter)) {
    if (page.length > 0) yield comma + lines(page);
    comma = ",";
  }
  yield "\n  ]\n}\n";
}

function totalLines(title: string, totals: SpendTotal[]): string[] {
  const shown = totals.slice(0, PRINTED.totals);
  const width = Math.max(...shown.map((total) => totalCostWords(total).length));
  const line = (total: SpendTotal): string => {
    const scripted = total.scripted_calls > 0 ? ` (${plural(total.scripted_calls, "scripted call")})` : "";
    const figures = `${totalCostWords(total).padEnd(width)}  ${totalTokenWords(total).padStart(8)} tokens`;
    return `  ${figures}  ${oneLine(total.label).slice(0, PRINTED.subjectChars)}${scripted}`;
  };
  const rest = totals.length - shown.length;
  return ["", title, ...shown.map(line), ...(rest > 0 ? [`  and ${rest} more, which --csv and --json list`] : [])];
}

async function spendLines(ledger: Ledger, filter: ReportFilter): Promise<string[]> {
  const { total, days, plans, models } = await ledger.spendTotals(filter);
  if (days.length === 0) return ["No model calls."];
  return [
    `Spend: ${totalCostWords(total)}, for ${totalTokenWords(total)} tokens in ${plural(total.calls, "call")}`,
    ...caveatsOf(total).map((caveat) => `  ${caveat}`),
    ...totalLines("By day", days.toReversed()),
    ...totalLines("By plan", plans),
    ...totalLines("By model", models),
  ];
}

function decisionLine(row: DecisionRow): string {
  const what = oneLine(`${row.action} ${row.subject}`);
  const shown = what.length > PRINTED.subjectChars ? `${what.slice(0, PRINTED.subjectChars)}…` : what;
  const who = oneLine([deciderWords(row), row.rule, row.scripted && "scripted"].filter(Boolean).join(" · "));
  const time = new Date(row.at).toLocaleString("sv-SE").slice(0, 16);
  return `  ${time}  ${(row.run_id ?? "").slice(0, 8).padEnd(8)}  ${OUTCOME_WORDS[row.outcome].padEnd(13)}  ${shown}  [${who}]`;
}

async function decisionLines(ledger: Ledger, filter: ReportFilter): Promise<string[]> {
  const count = await ledger.countDecisions(filter);
  if (count === 0) return ["No decisions."];
  // Routine passes give way to the rest when not all can be shown, unless they are what was asked for.
  const routine = count <= PRINTED.decisions || Boolean(filter.text || filter.outcome || filter.decided_by);
  const { decisions } = await ledger.decisionRows({ ...filter, routine }, PRINTED.decisions);
  const which = `These are the latest ${decisions.length}${routine ? "" : ", without routine passes"}`;
  const rest = decisions.length < count ? `. ${which}; --csv and --json list them all` : "";
  return [`${plural(count, "decision")}${rest}:`, ...decisions.map(decisionLine)];
}

async function suggestionLines(ledger: Ledger): Promise<string[]> {
  const { rules, outside } = requireSettings(dataFolder());
  return (await ledger.suggestRules({ rules, outside: outside.rules })).flatMap((suggestion) => [
    "",
    `You approved ${plural(suggestion.approvals, "call")} that this would pass. Add it under Reports, or to "rules" in settings:`,
    ...suggestion.rules.flatMap((rule) => [`  ${oneLine(describeRule(rule))}.`, `  ${JSON.stringify(rule)}`]),
  ]);
}

export function report(flags: Flags): Promise<number> {
  const filter = filterOf(flags);
  const { only, csv, json } = flags;
  // The report's tables are brought up to date first, under the ledger's lock.
  suspendBetweenWrites();
  return readLedger(async (ledger) => {
    if (csv || json) {
      for await (const part of (csv ? reportCsv : reportJson)(ledger, filter, only)) {
        await writeOutput(csv ? csvText(part) : part);
        if (outputLost()) break;
      }
      return 0;
    }
    if (only !== "decisions") printText((await spendLines(ledger, filter)).join("\n") + (only ? "" : "\n"));
    if (only === "spend") return 0;
    // Settings that cannot be read cost the report its suggestions alone.
    const lines = [...(await decisionLines(ledger, filter)), ...(await suggestionLines(ledger).catch(() => []))];
    printText(lines.join("\n"));
    return 0;
  });
}
