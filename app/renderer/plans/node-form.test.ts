import { expect, test } from "vitest";
import { nodeOf, valueShown } from "./node-form.ts";

const node = { goal: "x", constraints: ["a\nb"], budget: { max_cost_usd: 1 }, agent: { max_steps: 3 }, later: 1 };
const read = (form) => nodeOf({ node, lines: {}, numbers: {}, ...form });

test("only what was typed in changes, and a number that cannot be read removes no limit", () => {
  expect(read({ numbers: { max_cost_usd: "$3" }, lines: { success_criteria: "p\n\nq\n" } }).node).toEqual({
    ...node,
    budget: { max_cost_usd: 3 },
    success_criteria: ["p", "q"],
  });
  expect(read({ numbers: { max_cost_usd: "", max_steps: "" } }).node).toEqual({
    ...node,
    budget: undefined,
    agent: {},
  });
  expect(read({ numbers: { max_cost_usd: "three" } })).toEqual({ fault: expect.stringContaining("Budget") });
});

test.each(["paid", "42", 42, true, "12345678901234567890", [1]])(
  "a check's value %j is read as it is shown",
  (value) => {
    const checks = [{ op: "eq", typed: valueShown({ op: "eq", value }) }];
    expect(read({ checks }).node.checks).toEqual([{ op: "eq", value }]);
  },
);
