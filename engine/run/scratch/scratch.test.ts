import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { inbox } from "../../../testing/batch.ts";
import { FILE_AGENT, openHarness, until } from "../../../testing/harness.ts";
import { office } from "../../../testing/office.ts";
import { reopen } from "../../../testing/parked.ts";
import { isAlive, pythonChildrenOf } from "../../../testing/processes.ts";
import { tryCode } from "./scratch.ts";

const python = (code) => `\`\`\`python\n${code}\n\`\`\``;
const CODE = { agent_type: "code", max_steps: 20 };
const refusalsOf = async ({ engine }, run_id) => (await engine.ledger.refusals({ run_id })).refusals.toReversed();
const tryAt = ({ engine }, { run_id, seq }, code) => tryCode(engine, code, { run_id, seq });

test.each([
  [
    "default",
    [
      'import operator\nprint(operator.attrgetter("real")(1))',
      'import io\nio.open("a")',
      "class A: pass",
      'import json\ntemplate = "{0.__class__}"\ninput = 3',
      "print(template.format(1))",
      "print(input)\nprint(json.codecs)",
      'import random\nprint(random.random(), {"a", "b", "c"}, notes)\nprint(random._inst)',
      'print(random.random(), {"a", "b", "c"}, notes)\nio.open("a")\nimport os',
      'import io, random\nprint(random.random(), {"a", "b", "c"}, notes)\nio.open("a")',
    ],
    8,
  ],
  [
    "extended",
    [
      "class A: pass\nimport os",
      "class B: pass\nimport operator\nprint(B().__dict__)",
      'class C: pass\nimport io\nio.open("a")',
    ],
    3,
  ],
])("under the %s syntax it agrees with the run on every refusal", async (syntax, steps, refused) => {
  const h = await openHarness({ files: { "notes.txt": "a note" } });
  const plan = { goal: "x", agent: { ...CODE, syntax }, inputs: { notes: "notes.txt" } };
  const { id } = await h.run(plan, [...steps, "final_answer(1)"].map(python));
  const results = (await h.events(id, "code_finished"))
    .map(({ result }) => result)
    .filter(({ status }) => status === "refused");
  const refusals = await refusalsOf(h, id);
  expect(refusals).toHaveLength(refused);
  for (const [index, refusal] of refusals.entries()) {
    const { code } = await h.engine.ledger.refusal(id, refusal.seq);
    const { result, differences } = await tryAt(h, refusal, code);
    expect([{ ...result, ms: 0 }, differences]).toEqual([{ ...results[index], ms: 0 }, []]);
  }
});

test("tools answer from the record, also that of a run that was parked, and none is called", async () => {
  const { mcp_servers, deeds } = office();
  const first = await openHarness({ settings: { mcp_servers }, files: { "out/a.txt": "from the file" } });
  const tools = [FILE_AGENT.tools[1], { name: "office.pay", effect: "pay" }];
  const agent = { ...CODE, tools, permissions: { ...FILE_AGENT.permissions, network: true } };
  const steps = [
    'text = read_file("a.txt")',
    'receipt = office__pay("INV-1", 5)',
    "print(text, receipt)\nimport os",
    "final_answer(1)",
  ];
  await first.start({ goal: "x", agent }, steps.map(python));
  await first.request();
  const h = await reopen(first);
  const id = await h.click();
  await h.ended(id);
  writeFileSync(join(h.dir, "out/a.txt"), "changed since");
  const [refusal] = await refusalsOf(h, id);
  const { result, differences } = await tryAt(
    h,
    refusal,
    'print(text, receipt == office__pay(invoice="INV-1", amount=5))',
  );
  expect([result.stdout, differences]).toEqual(["from the file True\n", []]);
  expect(await tryAt(h, refusal, 'office__pay("INV-2", 5)')).toMatchObject({
    result: { status: "error", error: expect.stringContaining("ToolRefused") },
    differences: [expect.stringContaining("office__pay")],
  });
  expect(deeds()).toHaveLength(1);
});

test("each item has its own input, steps and fate, and an input that has changed is named", async () => {
  const h = await openHarness({ files: { ...inbox(2), "rows.csv": "a\n1\n" } });
  const agent = { ...CODE, max_steps: 2 };
  const subtasks = [{ goal: "a", for_each: { files: "inbox/*" }, on_failure: "continue" }];
  const { id } = await h.run(
    { goal: "x", agent, subtasks },
    ["import os", "import sys", "import re, os", "final_answer(1)"].map(python),
  );
  const refusals = await refusalsOf(h, id);
  expect(refusals.map(({ fate }) => fate)).toEqual(["ended_run", "ended_run", "recovered"]);
  expect((await h.engine.ledger.refusal(id, refusals[1].seq)).next_code).toBeNull();
  expect((await tryAt(h, refusals[2], "print(item)")).result.stdout).toBe("n2\n");
  writeFileSync(join(h.dir, "inbox/1.txt"), "edited");
  expect((await tryAt(h, refusals[0], "print(item)")).differences).toEqual([
    expect.stringContaining("item has changed"),
  ]);

  const plan = { goal: "y", agent, subtasks: [{ goal: "a", for_each: { rows: "rows.csv" } }, { goal: "b" }] };
  const rows = await h.run(plan, ["import os", "final_answer(7)", "import os", "final_answer(1)"].map(python));
  const [ofRow, afterBatch] = await refusalsOf(h, rows.id);
  expect(JSON.parse((await tryAt(h, ofRow, "print(item)")).result.stdout)).toHaveProperty("a");
  expect(JSON.parse((await tryAt(h, afterBatch, "print(answers)")).result.stdout)).toMatchObject([{ answer: "7" }]);
});

test("a refusal is not blamed when something else ends its task", async () => {
  const first = await openHarness();
  const { id } = await first.start({ goal: "x", agent: CODE }, ["import os", "while True: pass"].map(python));
  await until(async () => (await first.events(id, "code_started")).length === 2);
  expect(await refusalsOf(first, id)).toMatchObject([{ fate: "open" }]);
  const h = await reopen(first);
  expect(await h.engine.ledger.refusals({})).toMatchObject({
    refusals: [{ fate: "cut_short", ended_with: "G6_E_INTERRUPTED" }],
    counts: [{ ended_run: 0, cut_short: 1 }],
  });
});

test("the kill switch ends its child, and none starts afterwards", async () => {
  const { engine } = await openHarness();
  const before = pythonChildrenOf(process.pid);
  const trying = tryCode(engine, "while True: pass", { syntax: "default" }).catch((error) => error);
  const child = await until(() => pythonChildrenOf(process.pid).find((pid) => !before.includes(pid)));
  await engine.stop.engage("a test");
  expect(await trying).toMatchObject({ code: "G6_E_STOPPED" });
  await until(() => !isAlive(child));
  await expect(tryCode(engine, "1", { syntax: "default" })).rejects.toMatchObject({ code: "G6_E_STOPPED" });
});
