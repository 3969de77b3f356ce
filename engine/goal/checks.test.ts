import * as fc from "fast-check";
import { expect, test } from "vitest";
import { forAll, nested, textOf } from "../../testing/fuzz.ts";
import { answerJson, judgeChecks, Operator } from "./checks.ts";

const passes = (answer, check) => judgeChecks([check], answer)[0].passed;

test.each([
  ["1234567890123456789", "eq", 1234567890123456800, false],
  ["1234567890123456789", "ne", 1234567890123456800, true],
  ["1234567890123456789", "lt", 1234567890123456800, true],
  ["1234567890123456789", "contains", "456789", true],
  ["1234567890123456789", "len_gte", 1, false],
  ["[9007199254740993]", "eq", [9007199254740992], false],
  ["1e999", "eq", { text: "1e999" }, false],
  ["0.10000000000000000001", "gt", 0.1, true],
  ["98765432109876543.21", "gt", 0, true],
  ["1e-999", "truthy", undefined, true],
  ["100000000000000000000000", "eq", 1e23, true],
])("%s %s %j is %s", (number, op, value, passed) => {
  expect(passes(`{"id": ${number}}`, { path: "id", op, value })).toBe(passed);
});

test("a long number is shown with its digits, and a whole answer can be compared as text", () => {
  const [{ passed, reason }] = judgeChecks([{ path: "id", op: "eq", value: 1 }], '{"id": 1234567890123456789}');
  expect([passed, reason]).toEqual([false, "id is 1234567890123456789"]);
  expect(
    ["88", "89"].map((end) => passes("1234567890123456789", { op: "eq", value: `12345678901234567${end}` })),
  ).toEqual([false, true]);
});

test("a deeply nested answer is judged", () => {
  const checks = [
    { path: "n", op: "eq", value: 1 },
    { op: "truthy" },
    { path: "a", op: "eq", value: [[]] },
    { path: "a", op: "not_contains", value: "[" },
  ];
  expect(judgeChecks(checks, `{"n": 1, "a": ${nested(100_000)}}`).map(({ passed }) => passed)).toEqual([
    true,
    true,
    false,
    false,
  ]);
});

test("a fence that never closes is read in one pass", () => {
  expect(answerJson(`\`\`\`json${"\n".repeat(1e6)}x`)).toBeUndefined();
});

test("fuzz: any check judges any answer, and a fence changes nothing", async () => {
  const check = fc.record({
    path: fc.constantFrom(undefined, "a", "0", "a.text", "count"),
    op: fc.constantFrom(...Operator.options),
    value: fc.jsonValue(),
  });
  const answer = fc.oneof(fc.json(), textOf('{"a":', "}", "[", "]", "1e999", "1", '"', "```json\n", "```"));
  await forAll(fc.tuple(check, answer), ([each, text]) => expect(passes(text, each)).toBeTypeOf("boolean"));
  await forAll(fc.json(), (text) => expect(answerJson(`\`\`\`json \n${text}\n\`\`\``)).toEqual(JSON.parse(text)));
});
