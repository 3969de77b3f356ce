import { expect, onTestFinished, test } from "vitest";
import { orThrow } from "../core/halt.ts";
import { specDigest } from "../goal/digest.ts";
import { asGoalSpec } from "../goal/spec.ts";
import { parsePlan } from "./load.ts";
import { PlanReader } from "./reader.ts";

function reader() {
  const plans = new PlanReader();
  onTestFinished(() => plans.close());
  return plans;
}

test("a plan read on another thread is the same sealed plan, and its digest still tells 1.0 from 1", async () => {
  const plans = reader();
  const digests = new Set();
  for (const threshold of ["1.0", "1"]) {
    const text = `goal: x\nguardrails: [{name: g, predicate: metric_below, params: {metric: steps, threshold: ${threshold}}}]`;
    const [there, here] = [await plans.parse({ text, path: null }), orThrow(parsePlan(text))];
    expect(there).toEqual(here);
    expect(asGoalSpec(there.spec)).toBe(there.spec);
    expect(specDigest(there.spec)).toBe(specDigest(here.spec));
    digests.add(specDigest(there.spec));
  }
  expect(digests.size).toBe(2);
});

test("a fault comes back with its line, and to the caller that it belongs to", async () => {
  const plans = reader();
  const texts = ["goal: a", "goal: b\ngaol: c", "goal: d"];
  expect(await Promise.allSettled(texts.map((text) => plans.parse({ text, path: null })))).toMatchObject([
    { value: { spec: { goal: "a" } } },
    { reason: { code: "G6_E_INPUT_VALIDATION", problems: [{ line: 2 }] } },
    { value: { spec: { goal: "d" } } },
  ]);
});
