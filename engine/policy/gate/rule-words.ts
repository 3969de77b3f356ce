import type { Rule } from "./rule.ts";

// A rule in plain words. The window edits a simple `when` as a list of comparisons, with the same parts.

export const COMPARISONS = {
  "==": "is",
  "!=": "is not",
  "<": "is under",
  "<=": "is at most",
  ">": "is over",
  ">=": "is at least",
  startsWith: "starts with",
  endsWith: "ends with",
  contains: "contains",
} as const;

export interface Comparison {
  /** `args.NAME`, `tool`, `effect` or `source`. */
  subject: string;
  is: keyof typeof COMPARISONS;
  value: string | number | boolean;
}

const SUBJECT = String.raw`(args(?:\.[A-Za-z_]\w*)+|tool|effect|source)`;
const TEXT = String.raw`"(?:[^"\\]|\\["\\nt])*"|'[^'"\\]*'`;
const VALUE = String.raw`(-?(?:0|[1-9]\d{0,14})(?:\.\d+)?|true|false|${TEXT})`;
const COMPARISON = String.raw`\s*${SUBJECT}(?:\s*([=!<>]=|[<>])\s*${VALUE}|\.(startsWith|endsWith|contains)\((${TEXT})\))\s*(?:&&(?!\s*$)|$)`;

/** The comparisons that `when` joins with `&&`, or null when it is anything else. */
export function comparisonsOf(when: string): Comparison[] | null {
  const found = [...when.matchAll(new RegExp(COMPARISON, "gy"))];
  if (found.map(([whole]) => whole).join("") !== when) return null;
  try {
    return found.map(([, subject = "", sign, value, method, text]) => ({
      subject,
      is: (sign ?? method) as Comparison["is"],
      value: JSON.parse((value ?? text ?? "").replace(/^'|'$/g, '"')),
    }));
  } catch {
    return null;
  }
}

export function whenOf(comparisons: readonly Comparison[]): string {
  return comparisons
    .map(({ subject, is, value }) =>
      /^\w/.test(is) ? `${subject}.${is}(${JSON.stringify(value)})` : `${subject} ${is} ${JSON.stringify(value)}`,
    )
    .join(" && ");
}

const plain = (subject: string): string => subject.replace(/^args\.([\w.]+)$/, "$1");

function whenWords(when: string): string {
  const undoable = /^\s*(!?)\s*undoable\s*$/.exec(when);
  if (undoable) return `what it changes ${undoable[1] ? "cannot" : "can"} be undone`;
  const words = comparisonsOf(when)?.map(({ subject, is, value }, index, all) => {
    const again = all[index - 1]?.subject === subject;
    return `${again ? "" : `${plain(subject)} `}${COMPARISONS[is]} ${JSON.stringify(value)}`;
  });
  return words?.join(" and ") ?? when;
}

export function limitWords({ sum, max, per }: NonNullable<Rule["limit"]>): string {
  const most = max.toLocaleString("en-US", { maximumFractionDigits: 10 });
  return `${sum ? `a total ${plain(sum)} of ${most}` : `${most} call${max === 1 ? "" : "s"}`} a ${per}`;
}

/** One sentence, with no full stop. */
export function describeRule({ tool, command, path, folder, when, action, limit, repeats }: Rule): string {
  const what = [tool, command && `commands that start with “${command}”`].filter(Boolean).join(" ") || "any call";
  const where = [what, path && `on ${path}`, folder && `while working in ${folder}`, when && `when ${whenWords(when)}`];
  return [
    `${{ pass: "Pass", hold: "Hold", refuse: "Refuse" }[action]} ${where.filter(Boolean).join(" ")}`,
    limit && `up to ${limitWords(limit)}`,
    repeats && "also if an earlier run made the same call",
  ]
    .filter(Boolean)
    .join(", ");
}

/** What cards and records call a rule. */
export const ruleName = (rule: Rule): string => rule.name ?? describeRule(rule);
