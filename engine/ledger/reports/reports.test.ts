import { expect, test } from "vitest";
import { SyntheticRun } from "../../../bench/synthetic-run.ts";
import { inbox, itemModel, PAYER, till } from "../../../testing/batch.ts";
import { APPROVE, FILE_AGENT, openHarness, PAY_TOOL, PERSON, toolCall } from "../../../testing/harness.ts";
import { caveatsOf, totalCostWords } from "./report.ts";

const REJECT = { decision: "reject", reason: "Not that one" };
const NO_RULES = { rules: [], outside: [] };
const tools = [PAY_TOOL];

async function payments(h, amounts, answerTo = () => APPROVE) {
  const replies = [...amounts.map((amount) => toolCall("pay", { amount })), "Done"];
  const { finished } = await h.start({ goal: "Pay", agent: PAYER }, replies, { tools });
  for (const amount of amounts) await h.answer(answerTo(amount));
  await finished;
}

const rowsOf = async (h, filter = {}) => (await h.engine.ledger.decisionRows(filter, 100)).decisions.reverse();

test("each call is one decision, with its path, who made it and the rule; so is a revocation", async () => {
  const rules = [
    { name: "No drafts", tool: "write_file", path: "drafts/**", action: "refuse" },
    { name: "Docs", tool: "delete_file", path: "docs/**", action: "pass" },
    { name: "Ask first", tool: "read_file", path: "Übersicht.txt", action: "hold" },
  ];
  const names = ["docs/a", "b", "c", "d", "Übersicht.txt"];
  const h = await openHarness({ settings: { rules }, files: Object.fromEntries(names.map((n) => [`out/${n}`, "x"])) });
  const replies = [
    toolCall("read_file", { path: "b" }),
    toolCall("write_file", { path: "drafts/x", content: "y" }),
    ...["docs/a", "b", "c"].map((path) => toolCall("delete_file", { path })),
    toolCall("read_file", { path: "Übersicht.txt" }),
    toolCall("delete_file", { path: "d" }),
    "Done",
  ];
  const { finished, id } = await h.start({ goal: "Tidy", agent: FILE_AGENT }, replies);
  await h.answer({ decision: "grant", node_id: "root", uses: 5, minutes: 5 });
  await h.request();
  expect((await rowsOf(h)).at(-1)).toMatchObject({ outcome: "held", rule: "Ask first" });
  h.engine.revokeGrant(h.engine.grants.list()[0].grant_id, PERSON);
  await h.answer();
  await h.answer(REJECT);
  await finished;
  const rows = await rowsOf(h);
  expect(rows.map((row) => [row.outcome, row.action, row.subject, row.decided_by, row.by, row.rule])).toEqual([
    ["passed", "read_file", "b", "holdpoint", null, null],
    ["refused", "write_file", "drafts/x", "rule", null, "No drafts"],
    ["passed", "delete_file", "docs/a", "rule", null, "Docs"],
    ["granted", "delete_file", "b", "person", "tester", null],
    ["passed", "delete_file", "c", "grant", "tester", null],
    ["revoked", "delete_file", "The grant, with 3 calls left", "person", "tester", null],
    ["approved", "read_file", "Übersicht.txt", "person", "tester", "Ask first"],
    ["rejected", "delete_file", "d", "person", "tester", null],
  ]);
  expect(rows.at(-1)).toMatchObject({ reason: "Not that one", via: "window", run_id: id, scripted: true });
  expect(await h.engine.ledger.logIndex(id)).toEqual(expect.arrayContaining(rows.map(({ seq }) => seq)));

  const filters = [
    { routine: false },
    { decided_by: "rule" },
    { outcome: "revoked" },
    { text: "ASK ubersicht" },
    { text: "%" },
  ];
  const counts = await Promise.all(
    [...filters, { plan: rows[0].plan }, { plan: "x" }].map(h.engine.ledger.countDecisions),
  );
  expect(counts).toEqual([7, 2, 1, 1, 0, 8, 0]);
  const page = await h.engine.ledger.decisionRows({}, 4);
  const last = await h.engine.ledger.decisionRows({}, 4, page.next);
  expect([[...page.decisions, ...last.decisions].reverse(), last.next]).toEqual([rows, null]);
});

test("a batch's items keep their own decisions, and its spend is the run's", async () => {
  const h = await openHarness({ files: inbox(3) });
  const price = { input_usd_per_million: 100, output_usd_per_million: 100 };
  const model = itemModel((invoice, turn) => (turn === 0 ? { pay: { invoice } } : "Paid"), { scripted: false, price });
  const plan = { goal: "Pay", agent: PAYER, for_each: { files: "inbox/*.txt" }, parallel: 3 };
  const { finished } = await h.start(plan, model, { tools: till().tools });
  for (let n = 0; n < 3; n++) await h.answer();
  await finished;
  expect((await rowsOf(h)).map(({ outcome, item, subject }) => `${outcome} ${item} ${subject}`).sort()).toEqual(
    [1, 2, 3].map((n) => `approved inbox/${n}.txt {"invoice":"n${n}"}`),
  );
  expect(await h.engine.ledger.spendRows({})).toMatchObject([{ calls: 6, cost_usd: 0.06, title: "Pay" }]);
});

test("spend goes by each call's model; unknown stays unknown, estimates are marked and scripts left out", async () => {
  const h = await openHarness();
  const { ledger } = h.engine;
  const turn = (model, cost_usd, basis = "measured") => {
    const spend = { input_tokens: 90, output_tokens: 10, basis, cost_usd };
    return [
      { kind: "model_called", step: 1, model, system: null, messages: [], reserved: spend },
      { kind: "model_replied", text: "", tool_calls: [], cut_off: false, spend, ms: 1 },
    ];
  };
  const run = new SyntheticRun(ledger, "a");
  await run.start("Two models");
  await run.addItems([turn("a", 0.1), turn("a", 0.2, "estimated"), turn("b", 1), turn("b", null), turn("c", null)]);
  await run.finish();
  await h.run({ goal: "Rehearse" }, ["Done"]);
  const rows = (await ledger.spendRows({ plan: "Two models" })).map(({ model, cost_usd }) => [model, cost_usd]);
  expect(Object.fromEntries(rows)).toEqual({ a: 0.3, b: null, c: null });
  const { total, models } = await ledger.spendTotals({});
  expect(models.map(totalCostWords)).toEqual(["$1.00 + unknown", "≈ $0.30", "unknown", "$0.00"]);
  expect(total).toMatchObject({ calls: 5, input_tokens: 450, scripted_calls: 1 });
  expect(caveatsOf(total).join()).toMatch(/2 calls with no price.*1 call with estimated.*1 call scripted/);
});

test("a deleted run leaves its spend and its deletion, and none of its words", async () => {
  const h = await openHarness();
  const { ledger } = h.engine;
  await payments(h, [7]);
  const [{ run_id, usage }] = await ledger.runs();
  await ledger.deleteRuns({ run_ids: [run_id] }, PERSON);
  const [row, ...others] = await ledger.spendRows({ plan: null });
  expect([row.title, row.input_tokens + row.output_tokens, others]).toEqual([null, usage.tokens, []]);
  expect(await rowsOf(h)).toMatchObject([{ outcome: "deleted", subject: run_id, by: "tester", run_id: null }]);
});

test("a rule is suggested after three approvals, is not widened by one large one, and goes once it is saved", async () => {
  const h = await openHarness();
  await payments(h, [30, 4000, 45]);
  expect(await h.engine.ledger.suggestRules(NO_RULES)).toEqual([]);
  await payments(h, [8]);
  const suggested = await h.engine.ledger.suggestRules(NO_RULES);
  expect(suggested).toMatchObject([{ label: "Amounts up to 50", approvals: 3 }]);
  for (const rules of [suggested[0].rules, [{ tool: "pay", action: "hold" }]])
    expect(await h.engine.ledger.suggestRules({ ...NO_RULES, rules })).toEqual([]);
  await payments(h, [9], () => REJECT);
  expect(await h.engine.ledger.suggestRules(NO_RULES)).toEqual([]);
});
