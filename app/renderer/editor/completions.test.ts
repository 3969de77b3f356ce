import { expect, test } from "vitest";
import { planJsonSchema } from "../../../engine/plan/schema.ts";
import { completionsAt } from "./completions.ts";

test.each([
  ["goal: x\n", "subtasks", "max_steps"],
  ["agent:\n  ", "max_steps", "goal"],
  ["agent:\n  max_steps: 3\n", "budget", "max_steps"],
  ["subtasks:\n  - goal: a, b\n    ", "breakpoints", "name"],
  ["subtasks:\n  - goal: a\n    agent: { permissions: { ", "workspace", "goal"],
  ["breakpoints:\n  - name: a\n  - ", "active", "goal"],
  ["agent: { max_steps: 3, agent_type: ", "code", "max_steps"],
  ["guardrails:\n  - predicate: ", "csf_hazard", "name"],
  ['{"resource_bounds": {"', "max_disk_bytes", "goal"],
])("after %j it offers %s and not %s", (before, offered, absent) => {
  const labels = completionsAt(planJsonSchema(), before).map(({ label }) => label);
  expect(labels).toContain(offered);
  expect(labels).not.toContain(absent);
});
