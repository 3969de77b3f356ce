import { expect, onTestFinished, test } from "vitest";
import { listeningModel, openHarness, until } from "../../../testing/harness.ts";
import { PlanReader } from "../../plan/reader.ts";
import { draftPlan, MOST_DRAFTS } from "./draft-plan.ts";

const ASKED = { task: "Sum the orders", files: ["/data/orders.csv"], folders: [], agent: {}, budget: null };
const GOOD = "goal: Sum\ninputs: { orders: /data/orders.csv }\n";
const PRICE = { input_usd_per_million: 1000, output_usd_per_million: 1000 };

async function drafter(settings?: object) {
  const harness = await openHarness({ settings });
  const reader = new PlanReader();
  onTestFinished(() => reader.close());
  return { ...harness, draft: (model, more = {}) => draftPlan(harness.engine, reader, { ...ASKED, ...more }, model) };
}

test("a draft's problems go back to the model, all on record, and the person's budget replaces its own", async () => {
  const { draft, events, engine } = await drafter({
    mcp_servers: { office: { command: "x", effects: { pay: "pay" } } },
  });
  const model = listeningModel([
    "goal: Sum\nsubtask: []",
    JSON.stringify({
      goal: "Sum",
      inputs: { key: "/made/up.txt" },
      agent: { tools: ["browse", "office.pay"].map((name) => ({ name, effect: "none" })) },
    }),
    `Here it is:\n\`\`\`yaml\n${GOOD}budget: { max_cost_usd: 900 }\n\`\`\`\nEnjoy.`,
  ]);
  const { run_id, text } = await draft(model, { budget: 2 });
  expect(await text).toBe(`${GOOD}budget: { max_cost_usd: 2 }\n`);
  expect(model.heard()).toMatch(/name: office.pay, effect: pay.*Line 2: subtask is not a key here/s);
  expect(model.heard()).toMatch(
    /up.txt is not a file that the person gave.*browse is not available.*needs network: true/s,
  );
  expect(await events(run_id, "model_replied")).toHaveLength(3);
  expect(await engine.ledger.runs()).toMatchObject([{ run_id, title: "Draft a plan: Sum the orders" }]);
});

test("it gives up after a bounded number of drafts", async () => {
  const { draft, engine } = await drafter();
  const model = listeningModel(Array(9).fill("I would rather not."));
  await expect((await draft(model)).text).rejects.toThrow("no valid plan");
  expect(model.asked).toHaveLength(MOST_DRAFTS);
  expect(await engine.ledger.runs()).toMatchObject([{ status: "blocked" }]);
});

test.each([
  [{ policy: { max_cost_per_day_usd: 0.01 } }, null],
  [undefined, 0.01],
])("the ceilings %j and the budget %j bind it", async (settings, budget) => {
  const { draft } = await drafter(settings);
  const model = listeningModel([GOOD], { scripted: false, price: PRICE });
  await expect((await draft(model, { budget })).text).rejects.toThrow(/cost/i);
  expect(model.asked).toEqual([]);
});

test("the kill switch ends it, and lets no other start", async () => {
  const { draft, engine } = await drafter();
  let asked = false;
  const complete = ({ signal }) =>
    new Promise((_resolve, reject) => {
      asked = true;
      signal.addEventListener("abort", () => reject(signal.reason));
    });
  const { text } = await draft({ ...listeningModel([]), complete });
  await until(() => asked);
  await engine.stop.engage("test");
  await expect(text).rejects.toMatchObject({ code: "G6_E_STOPPED" });
  await expect(draft(listeningModel([GOOD]))).rejects.toMatchObject({ code: "G6_E_STOPPED" });
});
