import * as fc from "fast-check";
import { expect, test } from "vitest";
import { forAll, nested, textOf } from "../../../testing/fuzz.ts";
import { parseExact, writeExact } from "./exact.ts";
import { MAX_CALL_VALUES, TOO_DEEP, TOO_MANY, textFault, valueFault } from "./faults.ts";
import { compareDecimals, LongNumber } from "./numbers.ts";
import { startOfJson } from "./start.ts";

test.each([
  "0",
  "-0",
  "1.0",
  "1.50",
  "1E3",
  "0.1",
  "9007199254740991",
  "0.30000000000000004",
  "1e308",
  "5e-324",
  "0e999",
  "1.00000000000000000000",
])("%s is kept", (literal) =>
  expect([textFault(`[${literal}]`), parseExact(literal)]).toEqual([null, Number(literal)]),
);

test.each([
  "1234567890123456789",
  "-9007199254740993",
  "98765432109876543.21",
  "0.10000000000000001",
  "1e999",
  "1e-999",
  `1${"0".repeat(23)}`,
])("%s is refused as an argument, and otherwise kept as it was written", (literal) => {
  const text = `{"a":["\\"${literal}",{"b":${literal}}]}`;
  expect(textFault(text)).toBe(`${literal} cannot be kept exactly as a number. Send it as a string, in quotes.`);
  expect([valueFault(parseExact(text)), writeExact(parseExact(text))]).toEqual([textFault(text), text]);
  expect(textFault(JSON.stringify([text]))).toBeNull();
});

test("600 levels are the most, and any number can be read and begun", () => {
  expect([600, 601].flatMap((n) => [textFault(nested(n)), valueFault(parseExact(nested(n)))])).toEqual([
    null,
    null,
    TOO_DEEP,
    TOO_DEEP,
  ]);
  const deep = nested(50_000).replace("[]", "[1e999]");
  expect(startOfJson(parseExact(deep), 200_000)).toBe(deep);
});

test.each([Infinity, Number.NaN, 1n, JSON.parse('{"__proto__":1}')])("a program's %s is refused", (a) => {
  expect(valueFault({ a })).not.toBeNull();
});

test("fuzz: it accepts what JSON.parse does, and nothing else", async () => {
  const outcome = (parse) => {
    try {
      return JSON.stringify(parse(), (_key, part) => (part instanceof LongNumber ? Number(part.text) : part));
    } catch (error) {
      return error.message;
    }
  };
  const tokens = [
    "[",
    "]",
    "{",
    "}",
    ",",
    ":",
    '"',
    '"a"',
    "\\",
    "-",
    "0",
    ".",
    "e",
    "  ",
    "1e999",
    "1234567890123456789",
  ];
  await forAll(fc.oneof(textOf(...tokens), fc.json(), fc.constant("{1e999:1}")), (text) =>
    expect(outcome(() => parseExact(text))).toBe(outcome(() => JSON.parse(text))),
  );
});

test("fuzz: what JSON.stringify wrote is exact, and is written the same again", async () => {
  await forAll(fc.tuple(fc.json(), fc.nat(60)), ([text, length]) => {
    expect([textFault(text), writeExact(parseExact(text))]).toEqual([null, text]);
    expect(startOfJson(JSON.parse(text), length)).toBe(text.slice(0, length).toWellFormed());
  });
});

test("fuzz: whole numbers keep every digit, and their order", async () => {
  const whole = fc.bigInt(-(10n ** 30n), 10n ** 30n);
  await forAll(fc.tuple(whole, fc.bigInt(-2n, 2n)), ([a, step]) => {
    expect(writeExact(parseExact(`[${a}]`))).toBe(`[${a}]`);
    expect(Math.sign(compareDecimals(`${a + step}`, `${a}.00`))).toBe(Math.sign(Number(step)));
  });
});

test("text and value agree on how many values a call may have", () => {
  const texts = [MAX_CALL_VALUES, MAX_CALL_VALUES + 1].map((count) => JSON.stringify({ a: Array(count).fill(1) }));
  expect(texts.flatMap((text) => [textFault(text), valueFault(JSON.parse(text))])).toEqual([
    null,
    null,
    TOO_MANY,
    TOO_MANY,
  ]);
});
