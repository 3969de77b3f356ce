import { readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { inbox, itemModel, PAYER, till } from "../../../testing/batch.ts";
import { FILE_AGENT, openHarness, PERSON, toolCall, until } from "../../../testing/harness.ts";
import { python, settingsFor, startModelServer } from "../../../testing/model-server.ts";
import { cli } from "../../../testing/processes.ts";
import { tempDir } from "../../../testing/temp-dir.ts";
import { deferred } from "../../core/deferred.ts";
import { parsePlan } from "../../plan/load.ts";
import { undo } from "../changes/undo.ts";

const EACH = { goal: "Handle it", for_each: { files: "inbox/*.txt" } };
const PAYING = { ...EACH, agent: PAYER, parallel: 4, on_failure: "continue" };
const PASS = { rules: [{ tool: "pay", action: "pass" }] };
const PRICED = { price: { input_usd_per_million: 1000, output_usd_per_million: 1000 } };
const pays = (item, turn) => (turn === 0 ? { pay: { invoice: item } } : "Done");
const echo = (item) => `Did ${item}`;

async function table(app, run_id, node_id = "root") {
  return (await app.engine.ledger.batchItems({ run_id, node_id, limit: -1 })).items;
}
const states = async (...args) => (await table(...args)).map(({ state }) => state).join();

test("items start in order, no more than `parallel` at once, and see no other's answer", async () => {
  const app = await openHarness({ files: inbox(12) });
  const model = itemModel((item) => until(() => model.seen.most === 3).then(() => echo(item)));
  const { id, status, output } = await app.run({ ...EACH, parallel: 3 }, model);
  const names = Object.keys(inbox(12));
  expect([status, model.seen.most]).toEqual(["draft", 3]);
  expect((await app.events(id, "item_started")).map(({ label }) => label)).toEqual(names);
  expect(JSON.parse(output)).toEqual(names.map((item, index) => ({ item, answer: `Did n${index + 1}` })));
  expect(model.heard()).not.toContain("Did n");
  expect((await app.engine.ledger.runs())[0]).toMatchObject({
    batch: { total: 12, done: 12 },
    usage: { tokens: 1200 },
  });
  expect((await app.engine.ledger.verify()).ok).toBe(true);
});

test("an item goes through each subtask, and the next task gets every answer, uncut", async () => {
  const app = await openHarness({
    files: { "rows.csv": `id\n${Array.from({ length: 30 }, (_, index) => index).join("\n")}` },
  });
  const batch = {
    goal: "Each",
    for_each: { rows: "rows.csv" },
    parallel: 8,
    subtasks: [{ goal: "Read" }, { goal: "Write" }],
  };
  const model = itemModel((item, _, { messages: [{ text }] }) => {
    if (!item) return "Summed";
    return text.endsWith("Read") ? `first ${JSON.parse(item).id}` : `${/first \d+/.exec(text)} ${"x".repeat(1000)}`;
  });
  expect((await app.run({ goal: "All", subtasks: [batch, { goal: "Sum" }] }, model)).output).toBe("Summed");
  expect(model.asked.at(-1).messages[0].text.match(/first \d+ x{1000}/g)).toHaveLength(30);
});

test("a list in the last answer gives exact values to code, and code after it has them as a variable", async () => {
  const app = await openHarness();
  const agent = { agent_type: "code" };
  const subtasks = [{ goal: "List" }, { goal: "Each", for_each: { answer: "ids" }, agent }, { goal: "Sum", agent }];
  const each = python("final_answer(item)");
  const sum = python("import json\nfinal_answer([each['answer'] for each in json.loads(answers)])");
  const { output } = await app.run({ goal: "All", subtasks }, [
    '{"ids": [12345678901234567890, {"a": "é"}]}',
    each,
    each,
    sum,
  ]);
  expect(JSON.parse(output)).toEqual(["12345678901234567890", '{"a":"é"}']);
});

test("the items are frozen at the start, and secrets and links out are left out", async () => {
  const app = await openHarness({ files: { ...inbox(2), "inbox/passwords.txt": "CANARY" } });
  symlinkSync(join(tempDir({ far: "CANARY" }), "far"), join(app.dir, "inbox/link.txt"));
  const model = itemModel((item) => {
    for (const name of ["2", "3"]) writeFileSync(join(app.dir, `inbox/${name}.txt`), "CANARY");
    return echo(item);
  });
  const { id } = await app.run(EACH, model);
  expect([await states(app, id), model.heard().includes("CANARY")]).toEqual(["done,done", false]);
  expect((await app.events(id, "notice"))[0].message).toMatch(/link\.txt.*passwords\.txt|passwords\.txt.*link\.txt/);
  expect(readdirSync(join(app.home, "inputs"))).toEqual([]);
});

test("items outside the plan's folder wait for a person", async () => {
  const [app, far] = [await openHarness(), tempDir(inbox(1))];
  const { finished } = await app.start({ goal: "x", for_each: { files: `${far}/inbox/*.txt` } }, itemModel(echo));
  expect((await app.answer()).paths).toMatchObject([{ path: join(far, "inbox") }]);
  expect((await finished).output).toContain("Did n1");
});

test.each([
  ["stop", "done,failed,queued,queued"],
  ["continue", "done,failed,done,done"],
])("a failed call fails its item whatever the model says, and on_failure: %s", async (on_failure, expected) => {
  const app = await openHarness({ settings: PASS, files: inbox(4) });
  const failing = new Set(["n2"]);
  const { paid, tools } = till(failing);
  const plan = { ...PAYING, parallel: 1, on_failure };
  const first = await app.run(plan, itemModel(pays), { tools });
  expect(first).toMatchObject({
    status: "blocked",
    message: expect.stringMatching(/1 of 4 items failed.*2\.txt.*bank is closed/),
  });
  expect(await states(app, first.id)).toBe(expected);

  failing.clear();
  rmSync(join(app.dir, "inbox/1.txt"));
  writeFileSync(join(app.dir, "inbox/5.txt"), "came later");
  const second = await app.run(plan, itemModel(pays), { tools, continues: first.id });
  expect([second.status, JSON.parse(second.output).length, paid.sort()]).toEqual([
    "draft",
    4,
    ["n1", "n2", "n3", "n4"],
  ]);
  expect(second.model.asked).toHaveLength(on_failure === "stop" ? 6 : 2);
});

test("an item that is done again does not repeat the calls that it completed", async () => {
  const app = await openHarness({ settings: PASS, files: inbox(1) });
  const failing = new Set(["fee"]);
  const { paid, tools } = till(failing);
  const say = (item, turn) => [{ pay: { invoice: item } }, { pay: { invoice: "fee" } }, "Done"][turn];
  const first = await app.run(PAYING, itemModel(say), { tools });
  failing.clear();
  const second = await app.run(PAYING, itemModel(say), { tools, continues: first.id });
  expect([second.status, paid]).toEqual(["draft", ["n1", "fee"]]);
  expect(second.model.heard()).toMatch(/not made again.*Paid n1/);
});

test("skip_done leaves out what an earlier run finished or still holds, unless the file has changed", async () => {
  const app = await openHarness({ settings: PASS, files: inbox(3) });
  const plan = { ...PAYING, for_each: { files: "inbox/*.txt", skip_done: true } };
  const release = deferred();
  const { tools } = till(new Set(["n2"]));
  const slow = itemModel((item, turn) => (item === "n3" ? release.promise.then(() => "Done") : pays(item, turn)));
  const first = await app.start(plan, slow, { tools });
  await until(async () => (await states(app, first.id)) === "done,failed,running");
  expect(await states(app, (await app.run(plan, itemModel(echo), { tools })).id)).toBe("skipped,done,skipped");
  release.resolve();
  await first.finished;
  writeFileSync(join(app.dir, "inbox/1.txt"), "another invoice");
  expect(await states(app, (await app.run(plan, itemModel(echo), { tools })).id)).toBe("done,skipped,skipped");
});

test("an item that waits for a person gives up its place, and waiting costs the batch no time", async () => {
  const rules = [{ tool: "pay", when: "args.invoice != 'n1'", action: "pass" }];
  const app = await openHarness({ settings: { rules }, files: inbox(3) });
  const { paid, tools } = till();
  const { id, run, finished } = await app.start({ ...PAYING, parallel: 1 }, itemModel(pays), { tools });
  await until(async () => (await states(app, id)) === "waiting,done,done");
  const before = run.clock.seconds();
  await sleep(50);
  expect(run.clock.seconds()).toBe(before);
  expect((await app.answer()).item).toEqual({ batch_item: 0, label: "inbox/1.txt" });
  expect([(await finished).status, paid]).toEqual(["draft", ["n2", "n3", "n1"]]);
});

test("items share a rule's limit", async () => {
  const rules = [{ tool: "pay", action: "pass", limit: { max: 5, per: "run" } }];
  const app = await openHarness({ settings: { rules }, files: inbox(8) });
  const { paid, tools } = till();
  const { id } = await app.start({ ...PAYING, parallel: 8 }, itemModel(pays), { tools });
  await until(async () => /^((done|waiting),?){8}$/.test(await states(app, id)));
  expect([paid.length, app.engine.desk.requests().length]).toEqual([5, 3]);
});

test.each([
  ["the plan's budget", { budget: { max_cost_usd: 2 } }, {}],
  ["a day's ceiling", {}, { policy: { max_cost_per_day_usd: 2 } }],
])("%s is both kept and used, though each call reserves far more than it spends", async (_, budget, settings) => {
  const app = await openHarness({ settings, files: inbox(40) });
  const model = { ...itemModel((item) => sleep(5).then(() => echo(item)), PRICED), maxOutputTokens: 400 };
  const { code, usage } = await app.run({ ...EACH, ...budget, parallel: 16, on_failure: "continue" }, model);
  expect(code).toBe("G6_E_RESOURCE_LIMIT");
  // Each call costs $0.10, and the last that fits needs room for its estimate.
  expect(usage.cost_usd).toBeLessThanOrEqual(2.0001);
  expect(usage.cost_usd).toBeGreaterThanOrEqual(1.69);
  expect(model.seen.most).toBeGreaterThan(1);
});

test("a 429 slows the batch, fails no item and costs none a turn", async () => {
  const server = await startModelServer([
    ...Array(7).fill({ status: 429, text: "Slow down" }),
    ...Array(6).fill("Done"),
  ]);
  onTestFinished(() => server.close());
  const home = tempDir({ "settings.json": settingsFor(server) });
  const plan = "goal: x\nfor_each: { files: inbox/*.txt }\nparallel: 4\nagent: { max_steps: 1 }\n";
  const { status, stdout } = await cli(home, [
    "run",
    join(tempDir({ ...inbox(6), "plan.yaml": plan }), "plan.yaml"),
    "--live",
    "--json",
  ]);
  const { items, nodes } = JSON.parse(stdout);
  expect([status, items.map(({ state }) => state).join(), nodes.length]).toEqual([
    0,
    "done,done,done,done,done,done",
    1,
  ]);
  expect(server.requests).toHaveLength(13);
});

test("a pause holds every item, Step is one action, and a note reaches each item from then on", async () => {
  const app = await openHarness({ files: inbox(6) });
  const model = itemModel(echo);
  const { run, finished } = await app.start({ ...EACH, parallel: 3 }, model, { pausedBy: PERSON });
  await until(() => app.engine.desk.requests().length === 3);
  await app.answer();
  await until(() => app.engine.desk.requests().some(({ item }) => item.batch_item === 3));
  expect([model.asked.length, app.engine.desk.requests().length]).toEqual([1, 3]);
  run.steering.apply({ type: "note", text: "In euros" }, PERSON);
  run.steering.apply({ type: "resume" }, PERSON);
  await finished;
  expect(model.asked.map(({ messages }) => messages[0].text.includes("In euros"))).toEqual([
    false,
    true,
    true,
    true,
    true,
    true,
  ]);
  expect(await app.events(run.id, "note_missed")).toEqual([]);
});

test("a breakpoint holds each item, until it is approved for them all", async () => {
  const app = await openHarness({ files: inbox(300) });
  const { id, finished } = await app.start(
    { ...EACH, breakpoints: [{ name: "look" }], on_failure: "continue" },
    itemModel(echo),
  );
  await until(() => app.engine.desk.requests().length === 201);
  await app.answer({ decision: "reject", reason: "Not this one" });
  await until(() => app.engine.desk.requests().length === 201);
  await app.answer({ decision: "approve", subtree: true });
  expect(await finished).toMatchObject({ message: expect.stringContaining("1 of 300 items failed") });
  expect((await app.events(id, "approval_used")).length).toBe(298);
});

test("a kill ends every item and its Python, and nothing starts after it", async () => {
  const app = await openHarness({ files: inbox(10) });
  const plan = { ...EACH, parallel: 3, agent: { agent_type: "code" } };
  const { id, run, finished, model } = await app.start(plan, Array(10).fill(python("while True: pass")));
  await until(async () => (await app.events(id, "code_started")).length === 3);
  run.kill("test");
  const { status, receipt } = await finished;
  expect([status, model.asked.length, receipt.children.map(({ ended_by }) => ended_by)]).toEqual([
    "killed",
    3,
    Array(3).fill("SIGKILL"),
  ]);
  expect(await states(app, id)).toMatch(/^(unfinished,){3}(queued,?){7}$/);
});

test("a node's checks judge each item, and those above it judge them all, once", async () => {
  const app = await openHarness({ files: inbox(2) });
  const batch = { ...EACH, checks: [{ op: "contains", value: "Did" }] };
  const plan = (value) => ({ goal: "All", subtasks: [batch], checks: [{ path: "count", op: "eq", value }] });
  expect((await app.run(plan(2), itemModel(echo))).status).toBe("draft");
  expect((await app.run(plan(3), itemModel(echo))).code).toBe("G6_E_HARNESS_CHECK_FAILED");
  expect(
    (
      await app.run(
        plan(2),
        itemModel(() => "No"),
      )
    ).code,
  ).toBe("G6_E_ITEMS_FAILED");
});

test("commands of items that work side by side read their own file, and the run can be undone", async () => {
  const settings = { rules: [{ when: "undoable", action: "pass" }] };
  const app = await openHarness({ settings, files: { ...inbox(4), "out/log.txt": "mine\n" } });
  const agent = {
    tools: [{ name: "shell", effect: "shell" }],
    permissions: { ...FILE_AGENT.permissions, shell: true },
  };
  const command = 'cp "$INPUT_item" .; echo x >>log.txt';
  const base = itemModel(() => "Done");
  const complete = async (request) => {
    const reply = await base.complete(request);
    return request.messages.length > 1
      ? reply
      : { ...reply, tool_calls: [{ id: "c", ...toolCall("shell", { command }).tool_calls[0] }] };
  };
  const { id, status } = await app.run({ ...EACH, agent, parallel: 4 }, { ...base, complete });
  const out = join(app.dir, "out");
  expect([status, readdirSync(out).length, readFileSync(join(out, "3.txt"), "utf8")]).toEqual(["draft", 5, "n3"]);
  const place = { ledger: app.engine.ledger, home: app.home, limits: app.engine.settings.read().settings.snapshots };
  expect((await undo(place, id, {}, PERSON)).conflicts).toEqual([]);
  expect([readdirSync(out), readFileSync(join(out, "log.txt"), "utf8")]).toEqual([["log.txt"], "mine\n"]);
});

test("the dry run gives the count and the most that it could cost, or says that nothing matches", async () => {
  const app = await openHarness({ files: inbox(3) });
  const said = async (plan, more) => {
    const model = { ...itemModel(echo, PRICED), ...more };
    return (await app.preview(plan, { model })).preflight.findings.map(({ message }) => message).join();
  };
  expect(await said({ ...EACH, budget: { max_cost_usd: 2 } })).toContain(
    "3 items from inbox/*.txt, 1 at a time. They can cost at most $2.00",
  );
  expect(await said(EACH, { contextWindow: 1000 })).toContain("at most $36.00");
  expect(await said(EACH)).toContain("No ceiling bounds what they cost");
  expect(await said({ goal: "x", for_each: { files: "inbox/*.pdf" } })).toContain("Nothing matches inbox/*.pdf");
});

test.each([
  ["parallel: 2", "needs for_each"],
  ["for_each: { files: a, rows: b }", "needs one of"],
  ["for_each: { files: a }\nsubtasks: [{ goal: y, for_each: { rows: b } }]", "another for_each"],
  ["for_each: { files: a }\ninputs: { item: b }", "input item"],
])("%s is refused with its line", (text, words) => {
  expect(parsePlan(`goal: x\n${text}\n`).problems).toMatchObject([
    { line: 2, message: expect.stringContaining(words) },
  ]);
});
