import { expect, test } from "vitest";
import { crashRepeatedly } from "../../testing/crash-harness.ts";

test("killed at random points, a host loses no event, repeats no effect and leaves no orphan", {
  timeout: 180_000,
}, async () => {
  const { faults, payments } = await crashRepeatedly(10, 20261225);
  expect(faults).toEqual([]);
  // More than one job's, or most kills struck a run that paid nothing.
  expect(payments).toBeGreaterThan(6);
});
