import * as fc from "fast-check";
import { expect, test } from "vitest";
import { type NumberKind, numberText, readNumber } from "./numbers.ts";

test.each<[NumberKind, string, number | null]>([
  ["money", "$3", 3],
  ["money", "3 USD", 3],
  ["money", " US$ 3.50 ", 3.5],
  ["money", "1,000", 1000],
  ["money", "$1,000.50", 1000.5],
  ["money", "1.000,50", 1000.5],
  ["money", "1\u202f000,5", 1000.5],
  ["money", "2,5", 2.5],
  ["money", "0,125", 0.125],
  ["money", ".5", 0.5],
  ["money", "３", 3],
  ["money", "  ", null],
  ["price", "1.125", 1.125],
  ["whole", "1.000", 1000],
  ["whole", "1,000,000", 1_000_000],
])("%s: %j is %j", (kind, text, value) => expect(readNumber(text, { kind })).toEqual({ value }));

test.each<[NumberKind, string, string]>([
  ["money", "1.000", "Type 1000 or 1."],
  ["price", "1,250", "Type 1250 or 1.25."],
  ["money", "$", "Type a number"],
  ["money", "three", "Type a number"],
  ["money", "1,00,0", "Type a number"],
  ["money", "1,000,5", "Type a number"],
  ["money", "0x10", "Type a number"],
  ["money", "3 4", "Type a number"],
  ["money", "€3", "US dollars"],
  ["money", "-3", "less than zero"],
  ["money", "9".repeat(400), "at most"],
  ["whole", "2.5", "whole number"],
  ["whole", "$3", "Type a number"],
])("%s: %j is a fault, and has no value", (kind, text, words) =>
  expect(readNumber(text, { kind })).toEqual({ fault: expect.stringContaining(words) }),
);

test("a saved value is shown as text that reads as the same value", () => {
  const values = fc.oneof(
    fc.double({ min: 0, max: 1e15, noNaN: true }),
    fc.nat(2_000_000).map((count) => count / 1000),
  );
  fc.assert(
    fc.property(values, fc.constantFrom<NumberKind>("money", "price", "amount"), (value, kind) => {
      expect(readNumber(numberText(value, kind), { kind })).toEqual({ value });
    }),
    { seed: 19, numRuns: 500 },
  );
});
