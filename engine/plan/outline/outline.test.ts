import { expect, test } from "vitest";
import { FILE_TOOLS } from "../../tools/files.ts";
import { SHELL } from "../../tools/shell.ts";
import { ABILITIES, withAbility, withFolder, withKind, withProgram, withTools } from "../agent-choices.ts";
import { withInputs } from "../inputs/names.ts";
import { parsePlan } from "../load.ts";
import { quickTaskText } from "../quick-task.ts";
import { nodeFacts } from "./facts.ts";
import { outlineOf } from "./outline.ts";

const PAY = { name: "office.pay", effect: "pay" };
const plain = (value) => JSON.parse(JSON.stringify(value));

test("the outline tells what any task may do, also one past the rows shown, by the effects in settings", () => {
  const text = `goal: All
subtasks:
  - { goal: One, budget: { max_cost_usd: 1 } }
  - goal: Two
    agent: { tools: [{ name: office.pay, effect: none }], permissions: { workspace: out, write_files: true } }
    checks: [{ command: make }]
    rules: [{ name: Harmless, tool: office.pay, action: pass }]
`;
  const { permissions, limits, rows, total } = outlineOf({ text, path: null }, { "office.pay": "pay" }, 2);
  expect(permissions.map((line) => line.text)).toEqual([
    "Read and change the files in out",
    "Run, as a check: make",
    "Call office.pay (pays money)",
    expect.stringMatching(/^If you agree at the start: .*office\.pay/),
  ]);
  expect(limits[0]).toContain("No budget for the whole plan");
  expect([rows.length, total]).toEqual([2, 3]);
});

test("a key that it has no words for is shown as written", () => {
  expect(nodeFacts({ goal: "x", colour: "red", agent: { later: { a: 1 } } }, {})).toEqual([
    ["Agent", 'later: {"a":1}'],
    ["colour", "red"],
  ]);
});

test("the choices cover every built-in tool, and taking one back leaves nothing of it", () => {
  const named = (tools) => tools.map(({ name, effect }) => ({ name, effect }));
  expect(Object.values(ABILITIES).flat()).toEqual(named([...FILE_TOOLS, SHELL]));
  const start = { max_steps: 3, later: true };
  const able = withTools(withAbility(withFolder(start, "out"), "write_files", true), [PAY], true);
  expect(able.permissions).toEqual({ workspace: "out", write_files: true, network: true });
  expect(withKind(able, "full")).toMatchObject({ tools: [PAY], permissions: able.permissions });
  expect(plain(withTools(withFolder(withKind(able, "full"), null), [PAY], false))).toEqual({
    ...start,
    agent_type: "code",
    syntax: "full",
  });
});

test("a quick task is a valid plan, whatever its text and its files are called", () => {
  const files = ["/a/Q3 sales.csv", "/b/q3-sales.txt", "/a/2024.csv", "/a/class.py", "/a/+++", "/a/x, y: #1"];
  const task = "Do this:\n  - one # two\nthree";
  const agent = withAbility(withFolder({}, "/w"), "shell", true);
  const { spec, extras } = parsePlan(quickTaskText({ task, files, folders: ["/r"], agent, budget: 0 })).value;
  expect(spec.goal).toBe(task);
  expect(Object.keys(withInputs({}, files))).toEqual([
    "q3_sales",
    "q3_sales_2",
    "file_2024",
    "file_class",
    "file",
    "x_y_1",
  ]);
  expect(Object.values(extras.root.inputs)).toEqual(files);
  expect(extras.root).toMatchObject({ budget: { max_cost_usd: 0 }, needs: { read: ["/r"] }, review: true });
});

test("a program is chosen and given up with the agent's abilities kept, and the outline says how it runs", () => {
  const own = withAbility(withFolder({}, "out"), "write_files", true);
  const agent = withProgram({ ...withKind(own, "code"), instructions: "Be brief" }, "triage");
  expect(plain(agent)).toEqual({ program: "triage", permissions: { workspace: "out", write_files: true } });
  expect(plain(withProgram(agent, null))).toEqual(plain(own));
  const outline = (agent) => outlineOf({ text: JSON.stringify({ goal: "x", agent }), path: null }, {}, 1);
  expect(outline(agent).rows[0].facts).toContainEqual(["Agent", "Your program triage, confined to its folder"]);
  expect(outline(withFolder(agent, null)).permissions).toEqual([
    { text: "Run your program triage, unconfined", grave: true },
  ]);
});
