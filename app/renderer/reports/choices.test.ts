import { expect, test } from "vitest";
import { filterOf } from "./choices.ts";

test("routine passes are left out, unless they are all that the filters could find", () => {
  const routine = (more) => filterOf({ table: "decisions", span: "all", routine: false, ...more }).routine;
  expect([{}, { outcome: "passed" }, { decided_by: "holdpoint" }].map(routine)).toEqual([false, false, false]);
  expect([{ routine: true }, { outcome: "passed", decided_by: "holdpoint" }].map(routine)).toEqual([true, true]);
});
