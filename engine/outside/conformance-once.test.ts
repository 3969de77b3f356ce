import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { APPROVE, PERSON, toolCall, until } from "../../testing/harness.ts";
import { startCli } from "../../testing/processes.ts";
import { GRANT, openShop, REJECT } from "../../testing/shop.ts";
import { OFFICE_AGENT, pay, send, shell, WAYS } from "../../testing/ways-in.ts";

const PAY = { name: "Payments", tool: "office.pay", action: "pass" };
const limited = (limit, more) => ({ rules: [{ ...PAY, limit, ...more }] });
const DAILY = { sum: "args.amount", max: 100, per: "day" };
const ALONE = { alone: true };
const REPEAT = "hold ALREADY_DONE";

/** Makes one call from each agent, and holds every claim back until all have been judged as the first. */
async function atOnce(shop, agents, callOf) {
  const { ledger } = shop.engine;
  const { claimCall } = ledger;
  let claims = 0;
  ledger.claimCall = async (...args) => {
    claims += 1;
    await until(() => claims >= agents.length);
    return claimCall(...args);
  };
  const seen = await Promise.all(agents.map((agent) => agent.judge(callOf())));
  ledger.claimCall = claimCall;
  return seen.map(({ verdict }) => verdict).sort();
}

describe.each(WAYS)("through %s", (way) => {
  test("a limit caps a sum or a count, for a day or for a run", async () => {
    const shop = await openShop(limited(DAILY), ALONE);
    const [first, second] = [await shop.open(way), await shop.open(way)];
    const table = [
      [pay(60), "run"],
      [pay(41), "hold LIMIT"],
      // A negative amount makes no room.
      [pay(-500), "run"],
      [pay(41), "hold LIMIT"],
      [pay("1"), "hold LIMIT"],
      [pay(undefined), "hold LIMIT"],
      [pay(30), "run"],
    ];
    expect(await shop.surprises(first, table)).toEqual([]);
    expect((await second.judge(pay(11))).card).toMatchObject({ rule: { name: "Payments" }, grantable: false });
    expect(await second.verdicts(pay(10), pay(0.01))).toEqual(["run", "hold"]);
    expect((await second.answered(pay(500))).ran).toBe(true);

    shop.save(limited({ max: 2, per: "run" }, { name: "Two a run" }));
    for (const agent of [first, second])
      expect(await agent.verdicts(pay(900), pay(900), pay(1))).toEqual(["run", "run", "hold"]);
  });

  test("of two runs at once, one makes a payment, and one gets the last of a limit", async () => {
    const shop = await openShop({ rules: [PAY] }, ALONE);
    const agents = [await shop.open(way), await shop.open(way)];
    const same = pay(5);
    expect(await atOnce(shop, agents, () => same)).toEqual(["hold", "run"]);
    shop.save(limited(DAILY));
    expect(await atOnce(shop, agents, () => pay(60))).toEqual(["hold", "run"]);

    // Each person's yes was for a first payment.
    shop.save({});
    const twice = pay(7);
    const [one, other] = agents.map((agent) => agent.start(twice));
    await other.card();
    await one.answer();
    await one.outcome();
    await other.answer();
    expect((await other.answer(REJECT)).rule.code).toBe("G6_E_AGENT_HELD_ALREADY_DONE");
    await other.outcome();
    expect(shop.wentOut().map(({ amount }) => amount)).toEqual([5, 60, 7]);
  });

  test("a payment or a message goes out once, under a grant or a rule, in this run or another", async () => {
    const shop = await openShop();
    const [paid, sent] = [pay(5), send({ to: "a@example.com", text: `Paid through ${way}` })];
    const first = await shop.open(way);
    await first.answered(paid, GRANT);
    expect(
      await shop.surprises(first, [
        [paid, REPEAT],
        [pay(5), "run"],
      ]),
    ).toEqual([]);

    const rules = [{ tool: "*", action: "pass" }];
    shop.save({ rules });
    const reordered = { ...paid, args: { amount: 5, invoice: paid.args.invoice } };
    const table = [
      [reordered, REPEAT],
      [sent, "run"],
      [sent, REPEAT],
      [shell("make"), "run"],
      [shell("make"), "run"],
    ];
    expect(await shop.surprises(first, table)).toEqual([]);
    await first.end();
    expect(await shop.engine.ledger.deleteRuns({ run_ids: [first.run.id] }, PERSON)).toEqual([first.run.id]);

    const second = await shop.open(way);
    expect(
      await shop.surprises(second, [
        [paid, REPEAT],
        [sent, REPEAT],
      ]),
    ).toEqual([]);
    expect((await second.judge(paid)).card).toMatchObject({ grantable: false, proposals: [] });
    shop.save({ rules: [...rules, { ...PAY, repeats: true }] });
    expect(
      await shop.surprises(second, [
        [paid, "run"],
        [paid, REPEAT],
        [sent, REPEAT],
      ]),
    ).toEqual([]);
    expect((await second.answered(sent, APPROVE)).ran).toBe(true);
    expect(shop.wentOut()).toHaveLength(5);
  });
});

test.each([...WAYS, "hook process"])(
  "once_by says which calls are one, and only a sure failure frees one, through %s",
  async (way) => {
    const shop = await openShop({ rules: [{ ...PAY, repeats: true }], once_by: { pay: ["invoice"] } });
    const [a, b] = [`A, ${way}`, `B, ${way}`];
    const table = [
      [pay(5, { invoice: a, memo: "declined" }), "run"],
      [pay(5, { invoice: a }), "run"],
      [pay(6, { invoice: a, memo: "again" }), REPEAT],
      [pay(5, { invoice: b, memo: "lost" }), "run"],
      [pay(5, { invoice: b }), "hold OUTCOME_UNKNOWN"],
    ];
    expect(await shop.surprises(way, table)).toEqual([]);
    expect(shop.wentOut().map(({ invoice }) => invoice)).toEqual([a, b]);
  },
);

test("all ways in share one memory of payments, and one limit", async () => {
  const shop = await openShop(limited(DAILY), ALONE);
  const payments = WAYS.map(() => pay(20));
  for (const [index, way] of WAYS.entries()) expect(await shop.surprises(way, [[payments[index], "run"]])).toEqual([]);
  const table = [...payments.map((payment) => [payment, REPEAT]), [pay(21), "hold LIMIT"]];
  for (const way of [...WAYS, "holdpoint gate"]) expect(await shop.surprises(way, table), way).toEqual([]);
  // Trying a call charges nothing.
  for (const way of ["holdpoint gate", "hook"]) expect(await shop.surprises(way, [[pay(20), "run"]])).toEqual([]);
});

test("a run repeats no outward call of the run that it continues, even under repeats: true", async () => {
  const shop = await openShop({ rules: [{ tool: "*", action: "pass", repeats: true }] });
  const calls = [pay(5), shell("make deploy")];
  const first = await shop.open("own agent");
  expect(await first.verdicts(...calls)).toEqual(["run", "run"]);
  first.steer({ type: "add_breakpoint", node_id: "root" });
  await first.answered(pay(6), REJECT);
  await first.end();
  const second = await shop.open("own agent", { continues: first.run.id });
  expect(
    await shop.surprises(
      second,
      calls.map((call) => [call, REPEAT]),
    ),
  ).toEqual([]);
});

test("two processes share a limit, and pay no invoice twice", async () => {
  const shop = await openShop(limited(DAILY), ALONE);
  shop.closeSocket();
  shop.planOf({ goal: "Pay", agent: OFFICE_AGENT });
  const replies = join(shop.top, "replies.json");
  const calls = Array.from({ length: 15 }, () => toolCall("office.pay", pay(10).args));
  writeFileSync(replies, JSON.stringify([...calls, "Done"]));
  const results = await Promise.all(
    [1, 2].map(async () => {
      const { child, exited } = startCli(shop.home, [
        "run",
        join(shop.top, "plan.yaml"),
        "--live",
        "--json",
        "--replies",
        replies,
      ]);
      onTestFinished(() => child.kill("SIGKILL"));
      return JSON.parse((await exited).stdout).calls;
    }),
  );
  const invoices = shop.wentOut().map(({ invoice }) => invoice);
  expect([invoices.length, new Set(invoices).size]).toEqual([10, 10]);
  expect(["ok", "refused"].map((key) => results[0][key] + results[1][key])).toEqual([10, 20]);
});
