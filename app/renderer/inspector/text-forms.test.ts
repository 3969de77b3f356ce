import { expect, test } from "vitest";
import { formsOf } from "./text-forms.ts";

test("JSON and tables keep every value as it was written", () => {
  const { json, table } = formsOf('[{"id":12345678901234567890,"a":"x, {y}"}]');
  expect(json).toBe('[\n  {\n    "id": 12345678901234567890,\n    "a": "x, {y}"\n  }\n]');
  expect(table[1]).toEqual(["12345678901234567890", "x, {y}"]);
  expect(formsOf('id,sum\r\n007,"1,50"\r\n')).toMatchObject({ table: { 1: ["007", "1,50"] }, extension: "csv" });
  expect(formsOf("Well, it is done.\nYes, all of it.").table).toBeNull();
});
