import type { AnswerCheck, Check } from "./checks.ts";

export const OPERATOR_WORDS: Record<AnswerCheck["op"], string> = {
  eq: "equals",
  equals: "equals",
  ne: "differs from",
  not_equals: "differs from",
  gt: "is over",
  gte: "is at least",
  lt: "is under",
  lte: "is at most",
  truthy: "is not empty, zero or false",
  falsey: "is empty, zero or false",
  len_gte: "has a length of at least",
  contains: "contains",
  not_contains: "does not contain",
};

export function checkText(check: Check): string {
  if ("file" in check) return `${check.file} exists`;
  if ("command" in check) return `${check.command} succeeds`;
  const { path = "the answer", op, value } = check;
  return `${path} ${OPERATOR_WORDS[op]} ${JSON.stringify(value) ?? ""}`.trim();
}
