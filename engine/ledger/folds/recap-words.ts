import { type Entry, RECAP_PARTS, type Recap, type RecapPart } from "./recap.ts";
import type { Tone } from "./row.ts";

/** A run's own recap, and that of the runs which it continues. */
export interface Recaps {
  own: Recap;
  earlier: Recap | null;
}

export interface RecapLine {
  part: RecapPart | "earlier";
  title: string;
  tone: Tone;
  /** Such as "9 payments, 1,234.50 in all". */
  headline: string;
  /** The latest, oldest first. `unlisted` more came before them. */
  entries: Entry[];
  unlisted: number;
}

const TITLES: Record<RecapPart, string> = {
  trouble: "Went wrong",
  paid: "Paid",
  sent: "Sent",
  changed: "Changed",
  ran: "Ran",
  decided: "Decided",
};
const NOUN =
  /^(model call|other call|code step|(?:unconfined )?program|call|item|check|note|payment|message|file|command)\b/;
const MONEY = new Intl.NumberFormat("en-US", { minimumFractionDigits: 2, maximumFractionDigits: 8 });

function headlineOf(recap: Recap, part: RecapPart): string {
  const counts = [...recap[part].counts]
    .map(([what, count]) => `${count.toLocaleString("en-US")} ${count === 1 ? what : what.replace(NOUN, "$1s")}`)
    .join(", ");
  // "3 approved by ann, 1 rejected by ann" names her once.
  if (part === "decided") return counts.replace(/ by ([^,]+)(?=, [\d,]+ [a-z ]+ by \1(,|$))/g, "");
  if (part === "changed")
    return `${recap.more_files ? "more than " : ""}${counts}${recap.bulk ? " and caches or packages" : ""}`;
  if (part !== "paid" || !recap.amounts) return counts;
  // Binary fractions would show in the last digits of a large sum.
  const sums = [...recap.amounts.values()].map(({ sum, currency }) =>
    `${MONEY.format(Number(sum.toPrecision(12)))} ${currency}`.trim(),
  );
  return `${counts}, ${sums.join(" and ")} in all`;
}

function ownLines(recap: Recap): RecapLine[] {
  return RECAP_PARTS.filter((part) => recap[part].total > 0).map((part) => ({
    part,
    title: TITLES[part],
    tone: part === "trouble" ? "refused" : "neutral",
    headline: headlineOf(recap, part),
    entries: recap[part].entries,
    unlisted: recap[part].total - recap[part].entries.length,
  }));
}

/** The gravest first. A part with nothing in it has no line. */
export function recapLines({ own, earlier }: Recaps): RecapLine[] {
  const before = earlier ? ownLines(earlier).filter(({ part }) => part !== "ran" && part !== "decided") : [];
  if (before.length === 0) return ownLines(own);
  const headline = before.map((line) => `${line.headline}${line.part === "changed" ? " changed" : ""}`).join("; ");
  const entries = before.flatMap((line) => line.entries);
  const unlisted = before.reduce((sum, line) => sum + line.unlisted, 0);
  return [...ownLines(own), { part: "earlier", title: "Earlier runs", tone: "neutral", headline, entries, unlisted }];
}
