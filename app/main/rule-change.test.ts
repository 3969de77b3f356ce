import { expect, test } from "vitest";
import { digestOf } from "../../engine/core/digest.ts";
import { applyChange, faultsIn } from "./rule-change.ts";

const [a, b, c] = ["a", "b", "c"].map((tool) => ({ tool, action: "pass" }));

test("a change finds its rule wherever that now is, and leaves the others", () => {
  expect(applyChange([c, a, b], { remove: digestOf(a), add: [{ ...a, name: "A" }] })).toEqual([
    c,
    { ...a, name: "A" },
    b,
  ]);
  expect(applyChange([c, a], { remove: digestOf(a), add: [] })).toEqual([c]);
  expect(applyChange([a], { remove: digestOf(a), add: [a] })).toEqual([a]);
  expect(() => applyChange([b], { remove: digestOf(a), add: [c] })).toThrow("changed or removed");
});

test("a rule is never added twice, however its keys are ordered", () => {
  expect(applyChange([a], { remove: null, add: [{ action: "pass", tool: " a " }, b, b] })).toEqual([a, b]);
});

test("a bad rule is turned away with its field", () => {
  const add = [a, { action: "pass", folder: "relative" }];
  expect(faultsIn(add)).toEqual([{ index: 1, field: "folder", message: "must be a full path, or start with ~/" }]);
  expect(() => applyChange([], { remove: null, add })).toThrow("folder must be a full path");
});
