import { expect, test } from "vitest";
import { draftOf, ruleOf } from "./draft.ts";

test.each([
  { action: "hold", command: "git push" },
  { action: "pass", when: "args.amount>0 && args.amount<50", limit: { sum: "args.amount", max: 500, per: "day" } },
  { action: "pass", when: "undoable", folder: "~/shop", repeats: true, limit: { max: 0, per: "run" } },
  {
    action: "pass",
    when: 'args.source == "42" && source == "hook"',
    limit: { sum: "args.a * 2", max: 1.5, per: "day" },
  },
  { action: "refuse", when: 'args.to == " a\\nb" && args.x == "true" && args.y == "" && args.z == "\\"q\\""' },
  { action: "hold", when: "args.a < true" },
])("a rule comes back from the form as it went in: %j", (rule) => {
  expect(ruleOf(draftOf(rule))).toEqual({ rule, faults: {} });
});

test("rows become a condition, with numbers as numbers", () => {
  const rows = [
    { subject: "amount", is: "<=", value: " 50 " },
    { subject: "invoice", is: "==", value: '"7"' },
    { subject: "to", is: "endsWith", value: "42" },
  ];
  expect(ruleOf({ ...draftOf({ action: "pass" }), rows }).rule.when).toBe(
    'args.amount <= 50 && args.invoice == "7" && args.to.endsWith("42")',
  );
});

test("amounts are read as people write them", () => {
  const typed = {
    rows: [{ subject: "amount", is: "<", value: "$1,000" }],
    limit: "sum",
    sum: "amount",
    max: "1.000,50",
  };
  expect(ruleOf({ ...draftOf({ action: "pass" }), ...typed }).rule).toMatchObject({
    when: "args.amount < 1000",
    limit: { max: 1000.5 },
  });
});

test.each([
  { rows: [{ subject: "amount", is: "<", value: "fifty" }] },
  { rows: [{ subject: "", is: "==", value: "" }] },
  { rows: [{ subject: "a || true", is: "==", value: "1" }] },
  { rows: [{ subject: "amount", is: ">", value: "1.000" }] },
  { limit: "count", max: "" },
  { limit: "sum", sum: "amount", max: "1.000" },
  { limit: "sum", sum: "", max: "5" },
])("what is half typed gives no rule, and never a wider one: %j", (typed) => {
  expect(ruleOf({ ...draftOf({ action: "pass" }), ...typed }).rule).toBeNull();
});
