import type { Check } from "./checks.ts";

const IN_WORDS: Record<Check["op"], string> = {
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

export function checkText({ path = "the answer", op, value }: Check): string {
  return `${path} ${IN_WORDS[op]} ${JSON.stringify(value) ?? ""}`.trim();
}
