import { describe, expect, test } from "vitest";
import { parseDocument } from "../../core/document/index.ts";
import { decide } from "./decide.ts";
import { PLAIN_FACTS } from "./facts.ts";
import { SavedRules } from "./rule.ts";
import { comparisonsOf, describeRule, whenOf } from "./rule-words.ts";
import { compileRules } from "./rules.ts";

const permissions = { workspace: "out", read_files: true, write_files: true, shell: true, network: true };
const at = (name, more) => ({ path: name, real: `/work/${name}`, use: "change", ...more });
const tool = (known, declared = known, online = false) => ({ tool: { known, declared, online } });
const WRITE = { ...PLAIN_FACTS, ...tool("write"), permissions, folder: "/work", paths: [at("a.txt")] };
const PAY = { ...tool("pay"), paths: [] };

function judged(facts, rules = [], args = {}, spent = 0) {
  const ruleSet = { rules: compileRules(SavedRules.parse(rules)), outside: [] };
  return decide({ call_id: "1", tool: "t", arguments: args }, { ...WRITE, ...facts }, ruleSet, () => spent);
}

describe("with no rules", () => {
  test("the first objection in the reference's order wins", () => {
    const objections = [
      [{ reused: true }, "G6_E_AGENT_CALL_REUSED"],
      [{ allowed: false }, "G6_E_AGENT_TOOL_UNDECLARED"],
      [{ permissions: { ...permissions, write_files: false } }, "G6_E_AGENT_PERMISSION"],
      [{ paths: [] }, "G6_E_AGENT_PATHS_REQUIRED"],
      [{ paths: [at("a", { real: "/elsewhere/a" })] }, "G6_E_AGENT_OUTSIDE_WORKSPACE"],
      [{ ceiling: "full" }, "G6_E_AGENT_TOOL_LIMIT"],
      [{ paths: [at("a", { exists: true })] }, "G6_E_AGENT_HELD_OVERWRITE"],
      [{}, "G6_E_AGENT_TOOL_ALLOWED"],
    ];
    for (const [index, [, code]] of objections.entries()) {
      const faults = objections.slice(index).map(([fault]) => fault);
      expect(judged(Object.assign({}, ...faults.reverse())).code).toBe(code);
    }
  });

  test.each([
    ...["delete", "shell", "network", "send", "pay"].map((effect) => [effect, tool(effect)]),
    ["an online tool", tool("none", "none", true)],
    ["an unclassified tool", tool(null, "none")],
    ["a delete that the plan calls harmless", tool("delete", "none")],
    ["a read that the plan calls a send", tool("read", "send")],
    ["a secret-looking read", { ...tool("read"), paths: [at("a", { secret: true })] }],
  ])("holds %s", (_name, facts) => {
    expect(judged(facts).verdict).toBe("hold");
  });
});

describe("a condition", () => {
  test.each([
    ["args.amount < 50", { amount: 49.99 }, "run", "refused"],
    ["args.amount * 2 + 1 < 50", { amount: 20 }, "run", "refused"],
    ["args.amount < 50", { amount: 50 }, "hold", "run"],
    ["args.amount < 50", { amount: "5" }, "hold", "hold"],
    ["args.amount < 50", {}, "hold", "hold"],
    ["args.amount", { amount: 1 }, "hold", "hold"],
    ["undoable", {}, "hold", "run"],
    ['args.text.matches("^(a+)+$")', { text: `${"a".repeat(60)}!` }, "hold", "hold"],
    ["args.n.all(a, args.n.all(b, args.n.all(c, a + b + c >= 0)))", { n: Array(2000).fill(1) }, "hold", "hold"],
  ])("%s on arguments %# passes and refuses as it should", (when, args, underPass, underRefuse) => {
    expect(judged(PAY, [{ when, action: "pass" }], args).verdict).toBe(underPass);
    expect(judged({}, [{ when, action: "refuse" }], args).verdict).toBe(underRefuse);
  });

  test("a plan cannot declare its way into a pass rule, or out of a refuse rule", () => {
    const rule = (effect, action) => [{ when: `effect == "${effect}"`, action }];
    expect(judged(tool("delete", "network"), rule("network", "pass")).verdict).toBe("hold");
    expect(judged(tool(null, "read"), rule("read", "pass")).verdict).toBe("hold");
    expect(judged(tool("send", "pay"), rule("send", "refuse")).verdict).toBe("refused");
    expect(judged({ ...PAY, ...tool("pay", "none") }, rule("pay", "pass")).verdict).toBe("run");
  });
});

test("a tool's name in another case passes nothing, and escapes nothing", () => {
  expect(["pass", "refuse"].map((action) => judged(PAY, [{ tool: "T", action }]).verdict)).toEqual(["hold", "refused"]);
});

test("the strictest rule wins in any order, and is named", () => {
  const [pass, hold, refuse] = ["pass", "hold", "refuse"].map((action) => ({ name: action, tool: "*", action }));
  const named = (rules) => judged(PAY, rules).rule;
  expect([[pass], [pass, hold], [hold, pass], [pass, refuse, hold], []].map(named)).toEqual([
    "pass",
    "hold",
    "hold",
    "refuse",
    null,
  ]);
});

test.each([
  ["docs/**", ["docs/a.md", "docs/.hidden/b"], "run", "refused"],
  ["docs/", ["docs/a.md"], "run", "refused"],
  ["/work/docs/*.md", ["docs/a.md"], "run", "refused"],
  ["docs/**", ["docs/a.md", "src/b.ts"], "hold", "refused"],
  ["docs", ["docs/a.md"], "hold", "refused"],
  ["docs/**", ["docs2/a.md"], "hold", "hold"],
  ["*.md", ["docs/a.md"], "hold", "hold"],
  ["docs/*.md", ["docs/line\nbreak.md"], "run", "refused"],
  ["caf\u00e9/**", ["cafe\u0301/a"], "run", "refused"],
])("the path %s on %j: %s under a pass rule, %s under a refuse rule", (path, names, underPass, underRefuse) => {
  const facts = { ...tool("delete"), paths: names.map((name) => at(name)) };
  expect(["pass", "refuse"].map((action) => judged(facts, [{ path, action }]).verdict)).toEqual([
    underPass,
    underRefuse,
  ]);
});

describe("a limit", () => {
  const rules = [{ action: "pass", limit: { sum: "args.amount", max: 0.3, per: "day" } }];
  test.each([
    [0.2, 0.1, "run", [0.2]],
    [0.21, 0.1, "hold", []],
    [-5, 0.3, "run", [0]],
    ["0.1", 0, "hold", []],
    [undefined, 0, "hold", []],
  ])("an amount of %j after %j is spent: %s", (amount, spent, verdict, charged) => {
    const judgement = judged(PAY, rules, { amount }, spent);
    expect([judgement.verdict, judgement.charges.map((charge) => charge.amount)]).toEqual([verdict, charged]);
  });

  test("is not escaped through a wider rule", () => {
    expect(judged(PAY, [{ action: "pass" }, ...rules], { amount: 1 }).code).toBe("G6_E_AGENT_HELD_LIMIT");
  });
});

test.each([
  ['"when": "args.amount <"', "not a valid expression"],
  ['"when": "amount < 5"', "Unknown variable: amount"],
  ['"when": "tool"', "must give true or false"],
  ['"comand": "ls"', "did you mean command?"],
  ['"command": "npm test && ls"', "leading words"],
  ['"command": "npm *"', "leading words"],
  ['"command": "git\u00a0push"', "no-break"],
  ['"tool": "Write|Edit"', "one tool's name"],
  ['"folder": "code/shop"', "full path"],
  ['"path": "!src/**"', "cannot start with !"],
  [String.raw`"path": "docs\\**"`, "/ between its folders"],
  [String.raw`"path": "C:\\Users\\sam"`, "/ between its folders"],
  ['"limit": { "max": 5, "per": "day" }', "only for a rule whose action is pass"],
  ['"repeats": true', "only for a rule whose action is pass"],
])("a rule with %s is an error with its line", (part, message) => {
  const text = `[\n  { "action": "pass" },\n  { "action": "hold",\n    ${part} }\n]`;
  expect(parseDocument("rules.json", text, SavedRules).problems).toMatchObject([
    { line: 4, message: expect.stringContaining(message) },
  ]);
});

test("a rule reads as a sentence, and a simple condition comes apart and together again", () => {
  const when = 'args.amount > 0 && args.amount <= 50 && args.to.endsWith("a && b")';
  expect(whenOf(comparisonsOf(when))).toBe(when);
  expect(["args.a > 1 || args.b > 1", "args.a > 1 &&", "!undoable"].map(comparisonsOf)).toEqual([null, null, null]);
  expect(
    describeRule({ tool: "office.pay", when, action: "pass", limit: { sum: "args.amount", max: 1500, per: "day" } }),
  ).toBe(
    'Pass office.pay when amount is over 0 and is at most 50 and to ends with "a && b", up to a total amount of 1,500 a day',
  );
});

test("a condition knows an MCP tool by one name, however it was called", () => {
  const rules = [{ when: 'tool == "office.pay"', action: "refuse" }];
  expect(judged({ ...PAY, alias: "office.pay" }, rules).verdict).toBe("refused");
});

test("a repeat that also touches a secret is held for both reasons", () => {
  const { reason } = judged({ repeat: { outcome: "done" }, paths: [at(".env", { secret: true })] });
  expect(reason).toMatch(/^Already done.*\.env looks as if/);
});
