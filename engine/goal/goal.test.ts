import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { ApprovalAuthority } from "../policy/approvals/authority.ts";
import { judgeChecks } from "./checks.ts";
import shared from "./goal-engine.cases.json" with { type: "json" };
import {
  buildPlanTree,
  canonicalJson,
  evaluateControls,
  GoalSpec,
  listPredicates,
  Observation,
  registerPredicate,
  releasePause,
  specDigest,
} from "./index.ts";
import { countNodes } from "./plan-tree.ts";

describe("the model-labelled cases", () => {
  test.each(shared.cases)("$id", ({ spec: given, observation, max_depth, expect: wanted }) => {
    expect(GoalSpec.safeParse(given).success).toBe(wanted.invalid !== "spec");
    expect(Observation.safeParse(observation ?? {}).success).toBe(wanted.invalid !== "observation");
    if (wanted.invalid) return;
    const spec = GoalSpec.parse(given);
    const plan = buildPlanTree(spec, { maxDepth: max_depth });
    const report = evaluateControls(spec, observation ?? {});
    expect({
      spec_digest: specDigest(spec),
      canonical_json: canonicalJson(spec),
      plan: { ...plan, code: plan.warning_card.code, node_ids: plan.nodes.map((node) => node.node_id) },
      report: { ...report, code: report.warning_card.code, verdicts: report.results.map((result) => result.verdict) },
    }).toMatchObject(wanted);
  });
});

const report = GoalSpec.parse({
  goal: "Publish the quarterly report",
  resource_bounds: { max_tokens_per_hour: 200000 },
  guardrails: [{ name: "safe_actions", predicate: "csf_hazard", params: { max_prob: 0.05 } }],
  subtasks: [{ goal: "Draft the report" }, { goal: "Send it out", breakpoints: [{ name: "review_before_send" }] }],
});
const at = (node, usage, runId) => evaluateControls(report, { node, action: "file_write", usage }, { runId });

test("the specification's example", () => {
  expect(buildPlanTree(report).nodes.map((node) => node.node_id)).toEqual(["root", "root.0", "root.1"]);
  expect(at("root.0", { tokens_per_hour: 1200 })).toMatchObject({
    may_proceed: true,
    completion_state: "qualified-draft",
  });
  expect(at("root.0", { tokens_per_hour: 250000 }).warning_card.code).toBe("G6_E_GOAL_GUARDRAIL_FAILED");
  expect(at("root.0").warning_card.code).toBe("G6_E_GOAL_GUARDRAIL_UNKNOWN");
  expect(at("root.1", { tokens_per_hour: 1200 })).toMatchObject({
    may_proceed: false,
    blocked: false,
    pauses: [{ breakpoint: "review_before_send" }],
  });
});

test("the digest matches the reference vector, and writes floats as Python does", () => {
  expect(specDigest(GoalSpec.parse({ goal: "x" }))).toBe(
    "e2b553f521d6e0e7a86830a1a1840e885a72f8b3a1a9620ca5ed92205768a8d1",
  );
  const spec = GoalSpec.parse({
    goal: "x",
    guardrails: [{ name: "g", predicate: "p", params: { a: 1e16, b: 1e-6, c: 0.00001 } }],
  });
  expect(canonicalJson(spec)).toContain('{"a":1e+16,"b":1e-6,"c":0.00001}');
});

test("bad arguments give a blocked envelope, and a parsed spec cannot be changed", () => {
  const circular = { goal: "x", subtasks: [] };
  circular.subtasks.push(circular);
  for (const result of [
    buildPlanTree(circular),
    buildPlanTree(report, { maxDepth: 1.5 }),
    evaluateControls(report, { usage: 3 }),
  ]) {
    expect(result.warning_card).toMatchObject({ code: "G6_E_GOAL_INPUT_INVALID", severity: "blocked" });
  }
  expect(() => report.guardrails.pop()).toThrow(TypeError);
});

test("a pause is released once, by a human approval of its own scope and run", () => {
  const authority = new ApprovalAuthority();
  const [pause] = at("root.1", { tokens_per_hour: 1 }, "run-a").pauses;
  const issue = (terms) => authority.issue({ reviewer_id: "tester", scope: pause.scope, ...terms }).approval_id;
  for (const terms of [
    { scope: "other" },
    { run_id: "run-b" },
    { decision: "rejected" },
    { issuer_kind: "policy_oracle", policy_version: "1" },
  ]) {
    expect(releasePause(pause, issue(terms), authority)).toBeNull();
  }
  const id = issue({ run_id: "run-a" });
  expect(releasePause(pause, id, authority)).toMatchObject({ reviewer_id: "tester", consumed_at: expect.any(Number) });
  expect(releasePause(pause, id, authority)).toBeNull();
});

describe("registered predicates", () => {
  const verdictOf = (predicate) => {
    registerPredicate("custom", (_params) => predicate, { override: true });
    return evaluateControls({ goal: "x", guardrails: [{ name: "g", predicate: "custom" }] }, {});
  };
  test.each([
    [true, "pass"],
    [false, "fail"],
    [["pass", "fine"], "pass"],
    [1, "unknown"],
    [Promise.resolve(true), "unknown"],
  ])("an answer of %j reads %s", (answer, verdict) => {
    expect(verdictOf(() => answer).results[0].verdict).toBe(verdict);
  });
  test("one that throws blocks", () => {
    const thrown = verdictOf(() => JSON.parse("{"));
    expect(thrown).toMatchObject({
      blocked: true,
      results: [{ verdict: "unknown", code: "G6_E_GOAL_PREDICATE_ERROR" }],
    });
  });
  test("registration refuses a taken name, a bad name and a bad factory", () => {
    const factory = (_params) => () => true;
    for (const args of [
      ["csf_hazard", factory],
      ["a b", factory],
      ["fresh", () => () => true],
    ]) {
      expect(() => registerPredicate(...args)).toThrow(
        expect.objectContaining({ code: "G6_E_GOAL_PREDICATE_REGISTRATION" }),
      );
    }
    expect(listPredicates()).toEqual(
      expect.arrayContaining(["csf_hazard", "metric_above", "metric_below", "resource_limit"]),
    );
  });
});

describe("properties", () => {
  const guardrail = fc.record({
    name: fc.constant("g"),
    predicate: fc.constantFrom("metric_above", "metric_below", "metric_below", "no_such"),
    params: fc.record({ metric: fc.constantFrom("a", "b"), threshold: fc.nat(9) }),
  });
  const { node: specs } = fc.letrec((tie) => ({
    node: fc.record({
      goal: fc.constantFrom("work", "work", "work", " "),
      resource_bounds: fc.option(fc.record({ max_disk_bytes: fc.nat(9) })),
      guardrails: fc.array(guardrail, { maxLength: 1 }),
      breakpoints: fc.array(fc.record({ name: fc.constant("b"), active: fc.boolean() }), { maxLength: 1 }),
      subtasks: fc.oneof({ maxDepth: 4 }, fc.constant([]), fc.array(tie("node"), { maxLength: 3 })),
    }),
  }));
  const figures = fc.record({
    usage: fc.record({ disk_bytes: fc.nat(9) }, { requiredKeys: [] }),
    metrics: fc.dictionary(fc.constantFrom("a", "b"), fc.nat(9)),
  });

  test("no node is lost silently", async () => {
    await fc.assert(
      fc.property(specs, fc.nat(4), (spec, maxDepth) => {
        const { nodes, rejected, truncated, completion_state } = buildPlanTree(spec, { maxDepth });
        const accounted = [...rejected, ...truncated].reduce((sum, node) => sum + node.subtree_size, nodes.length);
        expect(accounted).toBe(completion_state === "blocked-escalated" ? 0 : countNodes(spec));
      }),
    );
  });

  test("a child never loosens a parent", async () => {
    await fc.assert(
      fc.property(specs, specs, figures, (parent, child, seen) => {
        const spec = { ...parent, subtasks: [child] };
        const [above, below] = ["root", "root.0"].map((node) => evaluateControls(spec, { ...seen, node }));
        expect(below.results.slice(0, above.results.length)).toEqual(above.results);
        expect(below.may_proceed && !above.may_proceed).toBe(false);
      }),
    );
  });

  test("unknown never proceeds", async () => {
    await fc.assert(
      fc.property(specs, figures, (spec, seen) => {
        const lacksFigure =
          (spec.resource_bounds && seen.usage.disk_bytes === undefined) ||
          spec.guardrails.some(({ params }) => !(params.metric in seen.metrics));
        fc.pre(Boolean(lacksFigure));
        expect(evaluateControls(spec, seen)).toMatchObject({ may_proceed: false, blocked: true });
      }),
    );
  });
});

test.each([
  ['{"a": {"b": [1, 5]}}', { path: "a.b.1", op: "gte", value: 5 }, true],
  ['{"a": [1, 5]}', { path: "a.count", op: "eq", value: 2 }, true],
  ['```json\n{"a": 1}\n```', { path: "a", op: "lt", value: 2 }, true],
  ['{"a": "5"}', { path: "a", op: "gt", value: 1 }, false],
  ['{"a": "5"}', { path: "a", op: "ne", value: 5 }, false],
  ['{"a": []}', { path: "a", op: "falsey" }, true],
  ["{}", { path: "constructor", op: "truthy" }, false],
  ["{}", { path: "a", op: "not_contains", value: "x" }, false],
  ["not JSON", { path: "a", op: "falsey" }, false],
  ["Le CAFÉ", { op: "contains", value: "café" }, true],
  ["42", { op: "eq", value: 42 }, true],
  ["42", { op: "eq", value: "42" }, true],
  ["abc", { op: "len_gte", value: 4 }, false],
])("the answer %j under the check %j passes: %s", (answer, check, passed) => {
  expect(judgeChecks([check], answer)[0].passed).toBe(passed);
});
