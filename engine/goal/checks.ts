import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { composed } from "../core/composed.ts";
import { parseExact, writeExact } from "../core/json/exact.ts";
import { compareDecimals, LongNumber } from "../core/json/numbers.ts";
import { startOfJson } from "../core/json/start.ts";
import { contains } from "../core/seek.ts";

const ON_NUMBERS = ["gt", "gte", "lt", "lte", "len_gte"] as const;
const WITHOUT_VALUE = ["truthy", "falsey"] as const;

export const Operator = z.enum([
  "eq",
  "equals",
  "ne",
  "not_equals",
  ...ON_NUMBERS,
  ...WITHOUT_VALUE,
  "contains",
  "not_contains",
]);

/** Judges the answer's text. */
export interface AnswerCheck {
  path?: string;
  op: z.infer<typeof Operator>;
  value?: z.core.util.JSONType;
}

/** Judges the workspace. The keys of an answer's check can be read on any check. */
export type WorkCheck = ({ file: string } | { command: string }) & { [Key in keyof AnswerCheck]?: undefined };
export type Check = AnswerCheck | WorkCheck;

// One shape, and not a union, so that a mistyped key is named as such.
export const Check = z
  .strictObject({
    path: z
      .string()
      .min(1)
      .optional()
      .describe("Dotted keys and list indices in a JSON answer. Absent: the whole answer."),
    op: Operator.optional(),
    value: z.json().optional(),
    file: z.string().min(1).max(1000).optional().describe("A file that must exist in the workspace."),
    command: z.string().min(1).max(32_768).optional().describe("A confined command that must exit with 0."),
  })
  .superRefine((check, context) => {
    const { op, value } = check;
    const fault = (message: string, key = "value"): void => context.addIssue({ code: "custom", path: [key], message });
    const own = (["file", "command"] as const).find((key) => key in check);
    if (own) {
      for (const key of Object.keys(check)) if (key !== own) fault(`a check of a ${own} takes no ${key}`, key);
    } else if (op === undefined) fault("a check needs an op, a file or a command", "op");
    else if (WITHOUT_VALUE.some((name) => name === op)) {
      if (value !== undefined) fault(`${op} takes no value`);
    } else if (value === undefined) fault(`${op} needs a value`);
    else if (ON_NUMBERS.some((name) => name === op) && typeof value !== "number")
      fault(`${op} needs a number, without quotes`);
  }) as z.ZodType<Check>;

export const isAnswerCheck = (check: Check): check is AnswerCheck => "op" in check;

export interface CheckResult {
  check: Check;
  passed: boolean;
  reason: string;
}

function unfenced(answer: string): string {
  const text = answer.trim();
  const lineEnd = /^```(?:json)?\s*/i.exec(text)?.[0].lastIndexOf("\n") ?? -1;
  return lineEnd >= 0 && text.endsWith("```") ? text.slice(lineEnd + 1, -3) : text;
}

/** An answer as JSON, also when it is wrapped in one Markdown fence. Undefined when it is not JSON. */
export function answerJson(answer: string, parse: (text: string) => unknown = JSON.parse): unknown {
  try {
    return parse(unfenced(answer));
  } catch {
    return undefined;
  }
}

const kindOf = (value: unknown): string =>
  Array.isArray(value) ? "list" : value instanceof LongNumber ? "number" : typeof value;
const isMap = (value: unknown): value is object => value !== null && kindOf(value) === "object";

function follow(value: unknown, key: string): unknown {
  if (Array.isArray(value)) return key === "count" ? value.length : /^\d+$/.test(key) ? value[Number(key)] : undefined;
  return isMap(value) && Object.hasOwn(value, key) ? Reflect.get(value, key) : undefined;
}

export const valueAt = (json: unknown, path: string): unknown => path.split(".").reduce(follow, json);

/** Null for a value that is nested too deep to be written out. */
function folded(value: unknown): string | null {
  try {
    return composed(typeof value === "string" ? value : writeExact(value)).toLowerCase();
  } catch {
    return null;
  }
}

function lengthOf(value: unknown): number | null {
  if (Array.isArray(value)) return value.length;
  if (typeof value !== "string") return isMap(value) ? Object.keys(value).length : null;
  let length = 0;
  for (let at = 0; at < value.length; at += (value.codePointAt(at) ?? 0) > 0xffff ? 2 : 1) length++;
  return length;
}

function once<T>(make: () => T): () => T {
  let made: [T] | undefined;
  return () => {
    made ??= [make()];
    return made[0];
  };
}

/** A part of the answer. What takes a pass over it is worked out once, however many checks read it. */
interface Subject {
  found: unknown;
  shown(): string;
  length(): number | null;
  text(): string | null;
}

function subjectOf(found: unknown): Subject {
  return {
    found,
    shown: once(() => startOfJson(found, 120)),
    length: once(() => lengthOf(found)),
    text: once(() => folded(found)),
  };
}

/** Null when the types do not fit, which is a fail. */
function holds({ found, length, text }: Subject, { op, value }: AnswerCheck): boolean | null {
  const compare = (figure: unknown, test: (a: number, b: number) => boolean): boolean | null => {
    if (typeof value !== "number") return null;
    if (figure instanceof LongNumber) return test(compareDecimals(figure.text, String(value)), 0);
    return typeof figure === "number" ? test(figure, value) : null;
  };
  const equal = (): boolean =>
    found instanceof LongNumber
      ? compare(found, (a, b) => a === b) === true
      : found === value || isDeepStrictEqual(found, value);
  const comparable = found === null || value === null || kindOf(found) === kindOf(value);
  switch (op) {
    case "eq":
    case "equals":
      return comparable ? equal() : null;
    case "ne":
    case "not_equals":
      return comparable ? !equal() : null;
    case "gt":
      return compare(found, (a, b) => a > b);
    case "gte":
      return compare(found, (a, b) => a >= b);
    case "lt":
      return compare(found, (a, b) => a < b);
    case "lte":
      return compare(found, (a, b) => a <= b);
    case "len_gte":
      return compare(length(), (a, b) => a >= b);
    case "truthy":
    case "falsey":
      return (Boolean(found) && length() !== 0) === (op === "truthy");
    case "contains":
    case "not_contains": {
      const [whole, part] = [text(), folded(value)];
      return whole === null || part === null ? null : contains(whole, part) === (op === "contains");
    }
  }
}

function judge(check: AnswerCheck, answer: string, json: unknown, subjects: Map<unknown, Subject>): CheckResult {
  const { path, op, value } = check;
  const fail = (reason: string): CheckResult => ({ check, passed: false, reason });
  if (path !== undefined && json === undefined) return fail("the answer is not JSON");
  // The whole answer "42" is the text 42 to a check on text, and the number to a check on a number.
  const asText =
    json === undefined || op.endsWith("contains") || (typeof value === "string" && typeof json !== "string");
  const found = path === undefined ? (asText ? answer.trim() : json) : valueAt(json, path);
  if (found === undefined) return fail(`the answer has no ${path}`);
  const subject = subjects.get(found) ?? subjectOf(found);
  subjects.set(found, subject);
  const seen = `${path ?? "the answer"} is ${subject.shown()}`;
  const passed = holds(subject, check);
  return passed === null ? fail(`${seen}, which is the wrong type for this check`) : { check, passed, reason: seen };
}

export function judgeChecks(checks: readonly AnswerCheck[], answer: string): CheckResult[] {
  const json = checks.length > 0 ? answerJson(answer, parseExact) : undefined;
  const subjects = new Map<unknown, Subject>();
  return checks.map((check) => judge(check, answer, json, subjects));
}
