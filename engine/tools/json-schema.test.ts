import { expect, test } from "vitest";
import { schemaCheck } from "./json-schema.ts";

const D4 = "http://json-schema.org/draft-04/schema#";
const D7 = "http://json-schema.org/draft-07/schema#";
const D2019 = "https://json-schema.org/draft/2019-09/schema";
const D2020 = "https://json-schema.org/draft/2020-12/schema";
const pair = [{ type: "string" }, { type: "number" }];

test.each([
  [D2020, { prefixItems: pair, items: false }, ["a", 1], ["a", 1, 2]],
  [undefined, { prefixItems: pair, items: false }, ["a", 1], [1, "a"]],
  [D7, { items: pair, additionalItems: false }, ["a", 1], ["a", 1, 2]],
  [undefined, { items: pair, additionalItems: false }, ["a", 1], [1, "a"]],
  [D7, { prefixItems: pair, items: { type: "number" } }, [1], ["a"]],
  [D2019, { items: pair, unevaluatedItems: false }, ["a", 1], ["a", 1, 2]],
  [D2020, { allOf: [{ properties: { x: true } }], unevaluatedProperties: false }, { x: 1 }, { y: 1 }],
  [D2020, { dependentRequired: { x: ["y"] } }, { x: 1, y: 1 }, { x: 1 }],
  [D4, { id: "#a", minimum: 0, exclusiveMinimum: true, maximum: 5, exclusiveMaximum: false }, 5, 0],
  [D4, { properties: { id: { enum: [{ id: 1 }] } } }, { id: { id: 1 } }, { id: {} }],
  [undefined, { nullable: true, anyOf: [{ type: "string", nullable: true }] }, null, 1],
  [undefined, { pattern: "^[a-z\\_]+$" }, "a_b", "a b"],
  [undefined, { pattern: "^\\p{L}+$" }, "é", "1"],
  [undefined, { format: "date" }, "2026-01-31", "Tuesday"],
  ["https://example.com/own", { $async: true, type: "string" }, "a", 1],
])("%s reads %j by its own rules", ($schema, a, good, bad) => {
  const check = schemaCheck({ $schema, type: "object", properties: { a } });
  expect([good, bad].map((value) => check({ a: value }, 60_000))).toEqual([
    { fault: null },
    { fault: expect.stringContaining("data/a") },
  ]);
});

test("a reference to another document is not followed", () => {
  expect(schemaCheck({ $ref: "other.json" })({}, 60_000)).toEqual({
    unchecked: expect.stringContaining("other.json"),
    late: false,
  });
});
