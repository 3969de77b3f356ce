import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { inbox, itemModel, PAYER, till } from "../../../testing/batch.ts";
import { openHarness, PERSON, until } from "../../../testing/harness.ts";
import { reopen } from "../../../testing/parked.ts";
import { settleCall } from "../../ledger/reviews.ts";
import { repeats } from "../../policy/gate/history.ts";
import { OutcomeUnknown } from "../../tools/types.ts";

const NEW_ONES = { goal: "Pay", for_each: { files: "inbox/*.txt", skip_done: true }, on_failure: "continue" };
const PAYING = { ...NEW_ONES, agent: PAYER };
const PASS = { rules: [{ tool: "pay", action: "pass" }] };
const paying = (...invoices) =>
  itemModel((_, turn) => (invoices[turn] ? { pay: { invoice: invoices[turn] } } : "Done"));
const paysItem = () => itemModel((item, turn) => (turn === 0 ? { pay: { invoice: item } } : "Done"));
const echo = () => itemModel((item) => `Did ${item}`);

async function states(app, run_id, node_id = "root") {
  return (await app.engine.ledger.batchItems({ run_id, node_id, limit: -1 })).items.map(({ state }) => state).join();
}

test.each(["pay", "network"])(
  "with skip_done, a new run does not repeat a failed item's completed %s call",
  async (effect) => {
    const app = await openHarness({ settings: PASS, files: inbox(1) });
    const failing = new Set(["fee"]);
    const {
      paid,
      tools: [tool],
    } = till(failing);
    const tools = [{ ...tool, effect }];
    const plan = { ...PAYING, agent: { ...PAYER, tools: [{ name: "pay", effect }] } };
    await app.run(plan, paying("rent", "fee"), { tools });
    failing.clear();
    const { status, model } = await app.run(plan, paying("rent", "fee"), { tools });
    expect([status, paid]).toEqual(["draft", ["rent", "fee"]]);
    expect(model.heard()).toMatch(/not made again.*Paid rent/);
  },
);

test.each([true, false])("an item finishes once a person has said whether its call happened: %s", async (happened) => {
  const app = await openHarness({ settings: PASS, files: inbox(1) });
  const { paid, tools } = till();
  const lost = { ...tools[0], run: () => Promise.reject(new OutcomeUnknown("The line went dead.")) };
  const { id } = await app.run(PAYING, paysItem(), { tools: [lost] });
  const [{ item }] = await app.engine.ledger.startedCalls(id);
  await settleCall(app.engine.ledger, { run_id: id, item, happened }, PERSON);
  const { status, model } = await app.run(PAYING, paysItem(), { tools, continues: id });
  expect([status, paid]).toEqual(["draft", happened ? [] : ["n1"]]);
  expect(model.heard()).not.toContain("outcome unknown");
});

test("under once_by, an earlier call stands in only for the same invoice", () => {
  const call = {
    name: "office.pay",
    digest: "",
    once: true,
    onceBy: ["invoice"],
    arguments: { invoice: 7, amount: 2 },
  };
  const earlier = [
    { invoice: "7", amount: 1 },
    { invoice: "8", amount: 2 },
  ];
  expect(earlier.map((each) => repeats(call, each))).toEqual([true, false]);
  expect(repeats({ ...call, onceBy: undefined }, earlier[0])).toBe(false);
});

test("a parked item that makes a call of its own again is not handed the old result", async () => {
  const rules = [{ tool: "pay", when: "args.invoice == 'small'", action: "pass" }];
  const first = await openHarness({ settings: { rules }, files: inbox(1) });
  const { tools } = till();
  const { id } = await first.start(PAYING, paying("small", "big"), { tools });
  await first.request();
  const app = await reopen(first);
  await app.start(PAYING, paying("small", "big", "small"), { tools, continues: id });
  await app.answer();
  expect((await app.request()).call.arguments).toEqual({ invoice: "small" });
});

test("skip_done knows its items after a task is put before the batch, and after columns are moved", async () => {
  const app = await openHarness({ files: { "rows.csv": "a,b\n1,2\n" } });
  const batch = { goal: "Each", for_each: { rows: "rows.csv", skip_done: true } };
  await app.run({ goal: "All", subtasks: [batch] }, echo());
  writeFileSync(join(app.dir, "rows.csv"), "b;note;a\r\n2;;1\r\n1;;2\r\n");
  const { id } = await app.run({ goal: "All", subtasks: [{ goal: "First" }, batch] }, echo());
  const [{ node_id }] = await app.events(id, "batch_started");
  expect(await states(app, id, node_id)).toBe("skipped,done");
});

test("parked items stay held while their continuation waits at its start", async () => {
  const first = await openHarness({ files: inbox(1) });
  const plan = { ...PAYING, rules: [{ tool: "pay", when: "args.invoice == 'other'", action: "pass" }] };
  const { tools } = till();
  const { id } = await first.start(plan, paysItem(), { tools });
  await first.answer();
  await until(async () => (await states(first, id)) === "waiting");
  const app = await reopen(first);
  await app.start(plan, paysItem(), { tools, continues: id });
  await app.request();
  expect(await states(app, (await app.run(NEW_ONES, echo())).id)).toBe("skipped");
});

test.each([
  ["stop", "failed,done,queued"],
  ["continue", "failed,done,done"],
])("going on from a card leaves a failed item failed, under on_failure: %s", async (on_failure, expected) => {
  const first = await openHarness();
  const plan = { ...PAYING, on_failure, for_each: { rows: "rows.csv" } };
  const { paid, tools } = till();
  writeFileSync(join(first.dir, "rows.csv"), "n\n1\n2\n");
  const { id } = await first.start(plan, paysItem(), { tools });
  await until(() => first.engine.desk.requests().length === 2);
  await first.answer({ decision: "reject", reason: "Disputed" });
  await until(async () => (await states(first, id)) === "failed,waiting");
  const app = await reopen(first);
  expect((await app.engine.ledger.runs())[0].batch).toMatchObject({ failed: 1, waiting: 1 });

  writeFileSync(join(app.dir, "rows.csv"), "n\n1\n2\n3\n");
  const model = itemModel(() => "Done");
  const second = await app.start(plan, model, { tools, continues: id, keepsFailed: true });
  await app.answer();
  expect((await second.finished).message).toMatch(/^1 of 3 items failed.*Disputed/);
  expect([await states(app, second.id), paid]).toEqual([expected, ['{"n":"2"}']]);
  expect((await app.run(plan, model, { tools, continues: second.id })).status).toBe("draft");
});

test("a ceiling below the batch is each item's own, and stops no other", async () => {
  const app = await openHarness({ files: { ...inbox(3), "inbox/1.txt": "long ".repeat(4000) } });
  const price = { input_usd_per_million: 1000, output_usd_per_million: 1000 };
  const plan = { ...NEW_ONES, subtasks: [{ goal: "Read", budget: { max_cost_usd: 2 } }] };
  const { id } = await app.run(
    plan,
    itemModel(() => "Read", { price }),
  );
  expect(await states(app, id)).toBe("failed,done,done");
});

test("a follow-up starts no item, though rows have come since, and a batch itself takes none", async () => {
  const app = await openHarness({ files: { "rows.csv": "n\n1\n" } });
  const batch = { goal: "Each", for_each: { rows: "rows.csv" } };
  const plan = { goal: "All", subtasks: [batch, { goal: "Sum" }] };
  const asking = (text, { id }) => ({ continues: id, followUp: { text, ...PERSON } });
  let run = await app.run(plan, echo());
  writeFileSync(join(app.dir, "rows.csv"), "n\n1\n2\n");
  for (const text of ["Shorter", "Longer"]) {
    run = await app.run(plan, echo(), asking(text, run));
    expect([run.status, run.model.asked.length]).toEqual(["draft", 1]);
  }
  await expect(app.run(batch, echo(), asking("More", await app.run(batch, echo())))).rejects.toThrow("no single one");
});
