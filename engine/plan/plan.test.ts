import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { tempDir } from "../../testing/temp-dir.ts";
import { canonicalJson, GoalSpec, specDigest } from "../goal/index.ts";
import { loadPlan, MAX_NODES, parsePlan } from "./load.ts";
import { planJsonSchema } from "./schema.ts";

const ROOT = join(import.meta.dirname, "../..");
const load = (name, content) => loadPlan(join(tempDir({ [name]: content }), name));
const meaning = ({ value, problems }) => problems ?? { digest: specDigest(value.spec), extras: value.extras };
const problemsIn = (text, file = "plan.yaml") =>
  parsePlan(text, file).problems.map(({ line, message }) => `${line}: ${message}`);

const AS_SAVED = {
  CRLF: (text) => text.replaceAll("\n", "\r\n"),
  CR: (text) => text.replaceAll("\n", "\r"),
  "a BOM": (text) => `\uFEFF${text}`,
  "blank lines and trailing spaces": (text) => `\n\n${text.replaceAll("\n", "  \n\n")}`,
  "no final newline": (text) => text.trimEnd(),
};
const AS_YAML = {
  ...AS_SAVED,
  "document markers": (text) => `---\n${text}...\n`,
  "a closing ---": (text) => `${text}---\n`,
  comments: (text) => text.replaceAll("\n", " # café\n"),
};
const AS_JSON = {
  ...AS_SAVED,
  tabs: (text) => text.replaceAll("  ", "\t"),
  comments: (text) => `/* a plan */\n${text.replaceAll("\n", ' // "noted"\n')}`,
  "trailing commas": (text) => text.replace(/\n\}$/, ",\n}"),
  $schema: (text) => text.replace("{", '{"$schema": "plan.schema.json",'),
};

describe.each(readdirSync(join(ROOT, "examples/plans")))("the example %s", (name) => {
  const yaml = readFileSync(join(ROOT, "examples/plans", name, "plan.yaml"), "utf8");
  const json = JSON.stringify(parse(yaml), null, 2);
  test("means the same however it was saved", () => {
    const clean = meaning(load("plan.yaml", yaml));
    expect(clean).toHaveProperty("digest");
    for (const [how, vary] of Object.entries(AS_YAML))
      expect(meaning(load("mön plan.yml", vary(yaml))), how).toEqual(clean);
    for (const [how, vary] of Object.entries(AS_JSON))
      expect(meaning(load("計画.json", vary(json))), how).toEqual(clean);
  });
});

test("the four extras are lifted off, so the digest is the plain GoalSpec's", () => {
  const { value } = parsePlan(
    "goal: x\nagent: {agent_type: code}\nbudget: {max_cost_usd: 1}\ninputs: {données: a.csv}\nchecks: [{op: truthy}]",
  );
  expect(specDigest(value.spec)).toBe(specDigest(GoalSpec.parse({ goal: "x" })));
  expect(value.extras.root).toMatchObject({ inputs: { données: "a.csv" }, budget: { max_cost_usd: 1 } });
});

test("1.0 in params stays a float in the digest", () => {
  const { value } = parsePlan("goal: x\nguardrails: [{name: g, predicate: p, params: {a: 1.0, b: 1, c: [2.0]}}]");
  expect(canonicalJson(value.spec)).toContain('{"a":1.0,"b":1,"c":[2.0]}');
});

test("an anchor may be used hundreds of times, and merged", () => {
  const { value } = parsePlan(
    `goal: x\nagent: &a {max_steps: 3}\nsubtasks:\n${"  - {goal: y, agent: {<<: *a, agent_type: code}}\n".repeat(300)}`,
  );
  expect(value.extras["root.299"].agent).toMatchObject({ max_steps: 3, agent_type: "code" });
});

test.each([
  ["breakpoints:\n  - name: b\n    active: no", /^4: active must be true or false: no is read as text/],
  ['resource_bounds:\n  max_tokens_per_hour: "200000"', /^3: .*quotes make "200000" text/],
  ["resource_bounds:\n  max_tokens_per_hour: 200,000", /^3: .*thousands separator/],
  ["resource_bounds: {max_tokens_per_hour: 200,000}", /^2: a comma splits this number/],
  ["resource_bounds:\n  max_tokens_per_hour: 200.000", /^3: .*thousands separator/],
  ["resource_bounds:\n  max_tokens_per_hour: 200k", /^3: .*digits alone/],
  ["resource_bounds:\n  max_tokens_per_hour:", /^3: max_tokens_per_hour has no value/],
  ["breakpoints: [{name: a}]\nbreakpoints: []", /^3: breakpoints is given a second time/],
  ["breakpoints: [{name: a}, {name: a}]", /^2: .*a is used twice/],
  ["subtasks:\n\t- goal: y", /^3: this line is indented with a tab/],
  ["subtasks:\n  - goal: y\n\u00a0\u00a0\u00a0\u00a0context: z", /^4: .*no-break/],
  ["context:\u00a0none\nsubtasks: []", /^2: .*no-break/],
  ["```", /^2: this is a Markdown fence/],
  ["brakepoints: []", /^2: .*did you mean breakpoints\?/],
  ["agent: {agent_type: cod}", /^2: .*did you mean code\?/],
  ["agent: {syntax: full}", /^2: .*needs agent_type: code/],
  ["agent: {agent_type: code, syntax: full, tools: [{name: python, effect: shell}]}", /^2: .*comes with syntax: full/],
  ["context: Note: be brief", /^2: .*needs quotes/],
  ["context: See issue #12", /^2: .*# starts a comment/],
  ["subtasks:\n  - context: y", /^3: goal is missing/],
  ["inputs: {my file: a.csv}", /^2: .*variable's name/],
  ["checks: [{op: gt, value: '1'}]", /^2: .*needs a number/],
  ["---\ngoal: y", /^2: a second document/],
  ["context: *nowhere", /^2: \*nowhere names no/],
  ["__proto__: {a: 1}", /^2: __proto__/],
])("%j gets its line and its cause", (text, message) => {
  expect(problemsIn(`goal: x\n${text}\n`)[0]).toMatch(message);
});

test("every fault is reported at once, with its column", () => {
  const { problems } = parsePlan('{"goal": "x", "goal": "y",\n  "contxt": 1,\n  "subtasks": [{"goal": 5}]}', "p.json");
  expect(problems.map(({ line, column }) => [line, column])).toEqual([
    [1, 15],
    [2, 3],
    [3, 17],
  ]);
});

test("a file that is not UTF-8, is empty or is missing says so", () => {
  expect(load("p.yaml", Buffer.from("goal: x\ncontext: café", "latin1")).problems).toMatchObject([
    { line: 2, message: expect.stringContaining("UTF-8") },
  ]);
  expect(load("p.yaml", Buffer.from("goal: x", "utf16le")).problems[0].message).toContain("UTF-8");
  expect(load("p.yaml", "# nothing\n").problems[0].message).toContain("empty");
  expect(loadPlan(join(tempDir(), "none.yaml")).problems[0].message).toContain("no such file");
});

test.each([
  ["size", `goal: ${"x".repeat(4_000_001)}`, /limit of 4 MB/],
  ["nodes", `goal: x\nsubtasks:\n${"- goal: y\n".repeat(MAX_NODES)}`, /at most 20000 nodes/],
  ["nesting", `goal: ${"[".repeat(1_000_000)}`, /nested more than/],
  ["subtask nesting", `${"{goal: x, subtasks: [".repeat(280)}${"]}".repeat(280)}`, /at most 254 levels/],
  [
    "aliases",
    `a0: &a0 [x]\n${Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}, *a${n}]\n`).join("")}`,
    /aliases written out/,
  ],
])("past the limit on %s, a plan is refused", (_limit, text, message) => {
  expect(problemsIn(text)[0]).toMatch(message);
});

test("the published schema is the one that the loader uses", () => {
  expect(JSON.parse(readFileSync(join(ROOT, "plan.schema.json"), "utf8"))).toEqual(planJsonSchema());
});

test("every key of the schema shows its type without a look into allOf, so that editors complete it with a colon", () => {
  const { definitions, properties } = planJsonSchema();
  const objects = [properties, ...Object.values(definitions).map((each) => each.properties ?? {})];
  const untyped = objects.flatMap(Object.entries).filter(([, key]) => {
    const { allOf, type, anyOf } = definitions[key.$ref?.split("/").at(-1)] ?? key;
    return allOf && !type && !anyOf;
  });
  expect(untyped.map(([name]) => name)).toEqual([]);
});
