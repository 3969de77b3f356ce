import { mkdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { tempDir } from "../../../testing/temp-dir.ts";
import { withEndsOf } from "../../core/document/line-ends.ts";
import { parsePlan } from "../load.ts";
import { editPlan } from "./edit-plan.ts";
import { Editor } from "./editor.ts";
import { relocate } from "./relocate.ts";
import { yamlOf } from "./spell.ts";

function edited(text, path, value) {
  const editor = new Editor(text, null);
  editor.set(path, value);
  return editor.text;
}

test.each([
  ["a:   1   # one\n\nb: 2.50\n", ["a"], 3, "a:   3   # one\n\nb: 2.50\n"],
  ["a: 'x'\nb: \"y\"\n", [], { a: "it's", b: "z" }, "a: 'it''s'\nb: \"z\"\n"],
  ["a: x # why\nb: 1\n", ["a"], "one\n\ntwo", "a: |- # why\n  one\n\n  two\nb: 1\n"],
  ["a: | # why\n  one\n\n# next\nb: 1\n", ["a"], "no: yes", 'a: "no: yes" # why\n\n# next\nb: 1\n'],
  ["a: # none\nb: 1", ["a"], "12", 'a: "12" # none\nb: 1'],
  ["a: 1 # one\n# tasks\nsubtasks: []\n", ["b"], { c: 1 }, "a: 1 # one\nb: { c: 1 }\n# tasks\nsubtasks: []\n"],
  ["a: {x: 1,y: 2}\n", ["a", "z"], "p, q", 'a: {x: 1,y: 2, z: "p, q"}\n'],
  ["a: { x: 1, y: 2 }\n", ["a", "y"], undefined, "a: { x: 1 }\n"],
  ["a:\n- x # 1\n- y # 2\n- z # 3\n", ["a"], ["x", "z"], "a:\n- x # 1\n- z # 3\n"],
  ["a:\n- x\nb: 1\n", ["a"], [], "a: []\nb: 1\n"],
  ["a:\n  - k: 1\n    m: 2\n", ["a", 0, "k"], undefined, "a:\n  - m: 2\n"],
  ["a: &s { n: 1 }\nb: *s\n", ["a", "n"], 2, "a: &s { n: 2 }\nb: *s\n"],
  ["a: &s { n: 1, m: 1 }\nb: *s # same\n", ["b", "n"], 2, "a: &s { n: 1, m: 1 }\nb: { <<: *s, n: 2 } # same\n"],
  ["a: &s { n: 1, m: 1 }\nb:\n  <<: *s\n  k: 1\n", ["b", "n"], undefined, "a: &s { n: 1, m: 1 }\nb:\n  k: 1\n  m: 1\n"],
  ['{\n\t"a": 1 // one\n}\n', ["b"], ["x"], '{\n\t"a": 1, // one\n\t"b": ["x"]\n}\n'],
  ['{\n  "a": 1.0, /* x, */\n  "b": 2\n}', ["b"], undefined, '{\n  "a": 1.0 /* x, */\n}'],
])("in %j, setting %j to %j changes nothing else", (text, path, value, expected) => {
  expect(edited(text, path, value)).toBe(expected);
});

test("any value is reached from any other, in every layout, and comments outside it stay", () => {
  const awkward = fc.constantFrom(
    "a: b",
    "# no",
    "x\ny",
    " x\n",
    "x\n\n",
    "x\n  y\n",
    "true",
    "1",
    "",
    "- a",
    "*a",
    "é\t",
  );
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(awkward, fc.string(), fc.integer(), fc.boolean(), fc.constant(null)),
      fc.array(tie("value"), { maxLength: 3 }),
      fc.dictionary(fc.constantFrom("a", "b", "c"), tie("value"), { noNullPrototype: true }),
    ),
  }));
  const layouts = [
    (whole) => `# top\n${yamlOf(whole)}# end\n`,
    (whole) => `# top\n${stringify(whole, { indentSeq: false, lineWidth: 20 })}# end\n`,
    (whole) => `# top\n${stringify(whole, { collectionStyle: "flow", lineWidth: 20 })}# end\n`,
    (whole) => `// top\n${JSON.stringify(whole, null, 2)}\n// end\n`,
  ];
  fc.assert(
    fc.property(value, value, fc.constantFrom(...layouts), (before, after, layout) => {
      const text = edited(layout({ first: 1, it: before, last: 2 }), ["it"], after);
      expect(text).toMatch(/^\S+ top\n.*\n\S+ end\n$/s);
      expect(parse(text.replace(/^\/\/.*/gm, ""))).toEqual({ first: 1, it: after, last: 2 });
    }),
    { seed: 19, numRuns: 1000 },
  );
});

const PLAN = `# The plan
goal: All
subtasks:
  # About one
  - goal: One
    agent: &coder { agent_type: code }
    guardrails: [{name: g, predicate: metric_below, params: {metric: m, threshold: 1.0}}]

  - goal: Two # short
`;
const edit = (change, text = PLAN) => editPlan({ text, path: null }, change);

test("tasks are changed, added, moved and removed with their comments", () => {
  const [one] = parse(PLAN).subtasks;
  expect(edit({ type: "change", at: [0], node: { ...one, goal: "First" } })).toBe(PLAN.replace("One\n", "First\n"));
  expect(edit({ type: "change", at: [], node: { goal: "All", review: true } })).toBe(
    PLAN.replace("All\n", "All\nreview: true\n"),
  );
  expect(edit({ type: "add", at: [], node: { goal: "Three" } })).toBe(`${PLAN}  - goal: Three\n`);
  const moved = edit({ type: "up", at: [1] });
  expect(moved).toContain("subtasks:\n  - goal: Two # short\n\n  # About one\n  - goal: One\n");
  expect(edit({ type: "down", at: [0] }, moved)).toBe(PLAN);
  expect(edit({ type: "remove", at: [0] })).toBe("# The plan\ngoal: All\nsubtasks:\n\n  - goal: Two # short\n");
  expect(edit({ type: "add", at: [], node: { goal: "B" } }, "goal: A")).toBe(
    "goal: A\nsubtasks:\n  - goal: A\n  - goal: B",
  );
});

test("an edit that would break the plan, or an alias, is refused", () => {
  expect(() => edit({ type: "change", at: [1], node: { goal: "Two", parallel: 2 } })).toThrow("needs for_each");
  expect(() => edit({ type: "remove", at: [0] }, `${PLAN}    agent: *coder\n`)).toThrow("by its anchor");
  expect(() => edit({ type: "remove", at: [7] })).toThrow("no longer in the plan");
});

test.each([
  ["\uFEFFa\r\nb\r\n", "a\nc\nb\n", "\uFEFFa\r\nc\r\nb\r\n"],
  ["a\nb\r\nc\n", "a\nx\nb\nc\n", "a\nx\nb\r\nc\n"],
  ["a\n", "a\r\nb", "a\nb"],
])("the line ends of %j are kept", (original, text, saved) => {
  expect(withEndsOf(original, text)).toBe(saved);
});

test("paths lead to the same files from wherever a plan is saved", () => {
  const dir = realpathSync(tempDir());
  mkdirSync(join(dir, "plans"));
  const text = `goal: x # ${dir}/a.csv
inputs: { a: ${dir}/a.csv, b: /elsewhere/b.csv }
agent: { permissions: { workspace: &w '${dir}' } }
rules: [{ folder: *w, action: hold }, { folder: ~/code, action: hold }]
subtasks: [{ goal: y, for_each: { files: ${dir}/in/*.txt } }]
`;
  const first = relocate({ text, path: null }, join(dir, "plan.yaml"));
  expect(first).toBe(text.replace(`a: ${dir}/`, "a: ").replace(`'${dir}'`, "'.'").replace(`${dir}/in`, "in"));
  const second = relocate({ text: first, path: join(dir, "plan.yaml") }, join(dir, "plans/plan.yaml"));
  expect(second).toBe(first.replace("a: a.csv", "a: ../a.csv").replace("'.'", "'..'").replace("in/*", "../in/*"));
  const json = relocate({ text, path: null }, join(dir, "plan.json"));
  expect(JSON.parse(json).inputs.a).toBe("a.csv");
});

test.each([
  ['[{ op: ">", value: 1 }]', "gt"],
  ["[{ op: >, value: 1 }]", "gt"],
  ["\n  - op: >\n    value: 1", "gt"],
  ["\n  - op: >=\n    value: 1", "gte"],
  ["\n  - op: !=\n    value: 1", "ne"],
  ['[{ op: "!=", value: 1 }]', "ne"],
  ["[{ op: !=, value: 1 }]", "ne"],
  ["[{ op: <=, value: 1 }]", "lte"],
  ["[{ op: ==, value: 1 }]", "eq"],
])("for the checks %j it suggests %s", (checks, meant) => {
  expect(parsePlan(`goal: x\nchecks: ${checks}\n`).problems[0].message).toContain(`did you mean ${meant}?`);
});
