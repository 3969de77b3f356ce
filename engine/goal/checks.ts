import { isDeepStrictEqual } from "node:util";
import { z } from "zod";

const ON_NUMBERS = ["gt", "gte", "lt", "lte", "len_gte"] as const;
const WITHOUT_VALUE = ["truthy", "falsey"] as const;

export const Check = z
  .strictObject({
    path: z
      .string()
      .min(1)
      .optional()
      .describe("Dotted keys and list indices in a JSON answer. Absent: the whole answer."),
    op: z.enum(["eq", "equals", "ne", "not_equals", ...ON_NUMBERS, ...WITHOUT_VALUE, "contains", "not_contains"]),
    value: z.json().optional(),
  })
  .superRefine(({ op, value }, context) => {
    const fault = (message: string): void => context.addIssue({ code: "custom", path: ["value"], message });
    if (WITHOUT_VALUE.some((name) => name === op)) {
      if (value !== undefined) fault(`${op} takes no value`);
    } else if (value === undefined) fault(`${op} needs a value`);
    else if (ON_NUMBERS.some((name) => name === op) && typeof value !== "number")
      fault(`${op} needs a number, without quotes`);
  });
export type Check = z.infer<typeof Check>;

export interface CheckResult {
  check: Check;
  passed: boolean;
  reason: string;
}

/** An answer as JSON, also when it is wrapped in one Markdown fence. Undefined when it is not JSON. */
export function answerJson(answer: string): unknown {
  const text = answer.trim();
  try {
    return JSON.parse(/^```(?:json)?\s*\n([\s\S]*)```$/i.exec(text)?.[1] ?? text);
  } catch {
    return undefined;
  }
}

function follow(value: unknown, key: string): unknown {
  if (Array.isArray(value)) return key === "count" ? value.length : /^\d+$/.test(key) ? value[Number(key)] : undefined;
  return typeof value === "object" && value !== null && Object.hasOwn(value, key) ? Reflect.get(value, key) : undefined;
}

const textOf = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value));
const folded = (value: unknown): string => textOf(value).normalize().toLowerCase();
const kindOf = (value: unknown): string => (Array.isArray(value) ? "list" : typeof value);

function lengthOf(value: unknown): number | null {
  if (typeof value === "string") return [...value].length;
  return typeof value === "object" && value !== null ? Object.keys(value).length : null;
}

/** Null when the types do not fit, which is a fail. */
function holds(found: unknown, { op, value }: Check): boolean | null {
  const compare = (figure: unknown, test: (a: number, b: number) => boolean): boolean | null =>
    typeof figure === "number" && typeof value === "number" ? test(figure, value) : null;
  const equal = found === value || isDeepStrictEqual(found, value);
  const comparable = found === null || value === null || kindOf(found) === kindOf(value);
  switch (op) {
    case "eq":
    case "equals":
      return comparable ? equal : null;
    case "ne":
    case "not_equals":
      return comparable ? !equal : null;
    case "gt":
      return compare(found, (a, b) => a > b);
    case "gte":
      return compare(found, (a, b) => a >= b);
    case "lt":
      return compare(found, (a, b) => a < b);
    case "lte":
      return compare(found, (a, b) => a <= b);
    case "len_gte":
      return compare(lengthOf(found), (a, b) => a >= b);
    case "truthy":
    case "falsey":
      return (Boolean(found) && lengthOf(found) !== 0) === (op === "truthy");
    case "contains":
    case "not_contains":
      return folded(found).includes(folded(value)) === (op === "contains");
  }
}

function judge(check: Check, answer: string, json: unknown): CheckResult {
  const { path, op, value } = check;
  const fail = (reason: string): CheckResult => ({ check, passed: false, reason });
  if (path !== undefined && json === undefined) return fail("the answer is not JSON");
  // The whole answer "42" is the text 42 to a check on text, and the number to a check on a number.
  const asText =
    json === undefined || op.endsWith("contains") || (typeof value === "string" && typeof json !== "string");
  const found = path === undefined ? (asText ? answer.trim() : json) : path.split(".").reduce(follow, json);
  if (found === undefined) return fail(`the answer has no ${path}`);
  const seen = `${path ?? "the answer"} is ${JSON.stringify(found).slice(0, 120).toWellFormed()}`;
  const passed = holds(found, check);
  return passed === null ? fail(`${seen}, which is the wrong type for this check`) : { check, passed, reason: seen };
}

export function judgeChecks(checks: readonly Check[], answer: string): CheckResult[] {
  const json = checks.length > 0 ? answerJson(answer) : undefined;
  return checks.map((check) => judge(check, answer, json));
}
