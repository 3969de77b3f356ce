import { expect, test } from "vitest";
import { namesForModel } from "./model-names.ts";

const long = (middle) => `a_server_with_a_long_name.${middle}_${"x".repeat(50)}`;

test("a name that fits is only respelt", () => {
  const longest = `s.${"x".repeat(61)}`;
  expect([...namesForModel(["read_file", "fs.read", longest]).values()]).toEqual([
    "read_file",
    "fs__read",
    longest.replace(".", "__"),
  ]);
});

test("long names, and those that would be spelt alike, are told apart in any order", () => {
  const lookalike = namesForModel([long("a")]).get(long("a"));
  const names = [long("a"), long("b"), lookalike, "a.b.c", "a.b__c", "a.b:c", "a__b__c"];
  const given = namesForModel(names);
  expect(new Set(given.values()).size).toBe(names.length);
  for (const name of given.values()) expect(name).toMatch(/^[A-Za-z][\w-]{0,63}$/);
  expect(given.get("a__b__c")).toBe("a__b__c");
  expect(namesForModel(names.toReversed())).toEqual(given);
});
