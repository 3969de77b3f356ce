import { expect, test } from "vitest";
import { SDK_AGENTS } from "../../../testing/sdk-agents.ts";
import { openGateway } from "../../../testing/wrapped.ts";

const pay = (amount) => ({ name: "pay", arguments: { amount } });
const RULES = [
  { tool: "look", action: "pass" },
  { tool: "pay", when: "args.amount > 500", action: "refuse" },
];
const count = (value, text) => JSON.stringify(value).split(text).length - 1;

test.each(SDK_AGENTS)("%s: gets only what was allowed, and the model hears of all the rest", async (_name, agent) => {
  const gateway = await openGateway(
    [
      { text: "First try.", thinking: "one", calls: [pay(901)] },
      { text: "Second try.", thinking: "two", calls: [pay(902), { name: "look", arguments: {} }] },
      { calls: [pay(303)] },
      { calls: [pay(304)] },
      "All paid.",
    ],
    { settings: { rules: RULES } },
  );
  const made = [];
  const answer = agent(gateway.env, (name, args) => `result ${made.push([name, args])}`);
  await Promise.race([answer, gateway.answer({ decision: "reject", reason: "Not that one" })]);
  await gateway.answer({ decision: "edit", arguments: { amount: 45 } });
  await gateway.answer();
  expect(await answer).toBe("All paid.");
  expect(made).toEqual([
    ["look", {}],
    ["pay", { amount: 45 }],
  ]);

  const { conversation } = gateway.provider.requests.at(-1);
  const told = ["First try.", "Second try.", ":901", ":902", ":303", "Not that one", "result 1", "result 2"];
  expect(told.map((text) => [text, count(conversation, text)])).toEqual(told.map((text) => [text, 1]));
  expect([count(conversation, "refuses this call"), count(conversation, ":45")]).toEqual([2, 1]);

  expect(await gateway.end()).toMatchObject({
    status: "draft",
    output: "All paid.",
    usage: { tokens: 600, steps: 5, tokens_basis: "measured" },
  });
  const results = (await gateway.recorded("tool_finished")).map(({ status }) => status);
  expect(results.sort()).toEqual(["ok", "ok", "refused", "refused", "rejected"]);
  expect(count(await gateway.recorded("model_called"), "Pay the bill.")).toBe(1);
});
