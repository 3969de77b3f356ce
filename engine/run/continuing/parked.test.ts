import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { inbox } from "../../../testing/batch.ts";
import { FILE_AGENT, openHarness, PERSON, toolCall, until } from "../../../testing/harness.ts";
import { python, settingsFor, startModelServer } from "../../../testing/model-server.ts";
import { office, pay } from "../../../testing/office.ts";
import { reopen } from "../../../testing/parked.ts";
import { cli, startCli } from "../../../testing/processes.ts";
import { scriptedModel } from "../../models/scripted.ts";
import { OutsideAgents } from "../../outside/outside-agents.ts";

const PAYER = { tools: [{ name: "office.pay", effect: "pay" }], permissions: { network: true } };
const PAYING = { goal: "Pay", agent: PAYER };
const SMALL = { tool: "office.pay", when: "args.amount < 50", action: "pass" };
const withIds = (...calls) => calls.map((call) => ({ ...call, id: `call-${call.arguments.invoice}` }));
const TWO_PAYMENTS = [
  { thinking: "First the small one", calls: withIds(pay("A", 1)) },
  { thinking: "Now the rest", calls: withIds(pay("B", 2), pay("C", 500)) },
  "All paid",
];

async function open(replies, { files, rules = [] } = {}) {
  const server = await startModelServer([...replies]);
  onTestFinished(() => server.close());
  const { mcp_servers, deeds } = office();
  const settings = JSON.parse(settingsFor(server, { mcp_servers, rules: [SMALL, ...rules] }));
  const app = await openHarness({ settings, files });
  const begin = async (plan) => (await app.engine.start(await app.engine.prepare(app.planOf(plan)))).run.id;
  const sent = () => server.requests.map(({ body }) => body.messages);
  return { ...app, server, begin, sent, paid: () => deeds().map(({ invoice }) => invoice) };
}

test("quitting parks a waiting run, and its card goes on with the very conversation that would have been", async () => {
  const straight = await open(TWO_PAYMENTS);
  const whole = await straight.begin(PAYING);
  await straight.answer();
  await until(async () => (await straight.engine.ledger.view(whole)).finished);

  const first = await open(TWO_PAYMENTS);
  const id = await first.begin(PAYING);
  await first.request();
  const app = await reopen(first);
  expect(await app.ended(id)).toMatchObject({ status: "interrupted", code: "G6_E_PARKED" });
  expect(app.parked.requests()).toMatchObject([{ parked: true, call: { arguments: { invoice: "C" } } }]);
  const next = await app.click();
  expect(await app.ended(next)).toMatchObject({ status: "draft", output: "All paid", usage: { steps: 3 } });
  expect(first.paid()).toEqual(["A", "B", "C"]);
  expect(first.sent()).toEqual(straight.sent());
  expect(JSON.stringify(first.sent().at(-1))).toContain("Now the rest");
  expect((await app.engine.ledger.runs())[0].calls).toMatchObject({ ok: 3, refused: 0 });
  await until(() => app.parked.requests().length === 0);
  expect((await app.engine.ledger.verify()).ok).toBe(true);
});

test("a click answers nothing once the file has changed, and a new rule refuses the call all the same", async () => {
  const first = await openHarness({ files: { "out/a.txt": "old" } });
  const write = toolCall("write_file", { path: "a.txt", content: "new" });
  await first.start({ goal: "Write", agent: FILE_AGENT }, [write, "Done"]);
  await first.request();
  const second = await reopen(first);
  writeFileSync(join(first.dir, "out/a.txt"), "precious");
  await second.click();
  expect((await second.request()).diff).toContain("precious");

  const third = await reopen(second);
  writeFileSync(
    join(first.home, "settings.json"),
    JSON.stringify({ rules: [{ tool: "write_file", action: "refuse" }] }),
  );
  const last = await third.click();
  expect(await third.ended(last)).toMatchObject({ output: "Done" });
  expect(readFileSync(join(first.dir, "out/a.txt"), "utf8")).toBe("precious");
});

test("--park parks, and again at no cost, and the kill switch voids the card for good", async () => {
  const first = await open(TWO_PAYMENTS);
  const { path } = first.planOf(PAYING);
  const parked = await cli(first.home, ["run", path, "--live", "--park", "--json"]);
  const { run_id, ...result } = JSON.parse(parked.stdout);
  expect([parked.status, result.status, result.warning_card.code]).toEqual([1, "blocked", "G6_E_PARKED"]);
  const again = await cli(first.home, ["run", "--continue", run_id, "--live", "--park", "--json"]);
  expect(JSON.parse(again.stdout).warning_card.code).toBe("G6_E_PARKED");
  expect([first.server.requests.length, first.paid()]).toEqual([2, ["A", "B"]]);

  const app = await reopen(first);
  const [card, ...others] = app.parked.requests();
  expect(others).toEqual([]);
  await app.engine.stop.engage("a test");
  expect(await app.engine.ledger.parkedRequests()).toEqual([]);
  expect((await app.engine.ledger.stopReceipt()).runs).toMatchObject([
    { voided_requests: [{ request_id: card.request_id }] },
  ]);
  const later = await reopen(app);
  await later.engine.stop.rearm("re-arm", PERSON);
  await expect(later.engine.prepare(first.planOf(PAYING), { continues: card.run_id })).rejects.toThrow("killed");
});

test("a process that is killed while it waits leaves a parked run", async () => {
  const first = await open(TWO_PAYMENTS);
  onTestFinished(await new OutsideAgents(first.engine).open());
  const { child, exited } = startCli(first.home, ["run", first.planOf(PAYING).path, "--live"]);
  const { run_id } = await first.request();
  child.kill("SIGKILL");
  await exited;
  const app = await reopen(first);
  await until(() => app.engine.ledger.recover().then(() => app.parked.requests()[0]));
  expect(await app.ended(run_id)).toMatchObject({ code: "G6_E_PARKED", message: expect.stringContaining("stopped") });
  expect(await app.ended(await app.click())).toMatchObject({ output: "All paid" });
  expect([first.server.requests.length, first.paid()]).toEqual([3, ["A", "B", "C"]]);
});

test("restricted code gets its variables back, and goes on from the call that waited", async () => {
  const first = await open([
    python("import random\nlucky = random.random()\nfirst = office__pay(invoice='A', amount=1)\nprint(lucky)"),
    python("for name, amount in [('B', 2), ('C', 500), ('D', 600)]:\n    office__pay(invoice=name, amount=amount)"),
    python("final_answer([lucky, first])"),
  ]);
  const id = await first.begin({ goal: "Pay", agent: { ...PAYER, agent_type: "code" } });
  await first.request();
  const second = await reopen(first);
  await second.click();
  expect((await second.request()).call.arguments.invoice).toBe("D");
  const third = await reopen(second);
  const { output } = await third.ended(await third.click());
  const [{ result }] = await third.events(id, "code_finished");
  expect(JSON.parse(output)).toEqual([Number(result.stdout), expect.stringContaining("A")]);
  expect([first.server.requests.length, first.paid()]).toEqual([3, ["A", "B", "C", "D"]]);
  expect(JSON.stringify(first.sent().at(-1))).not.toContain("restarted");
});

test("full Python's step is not run again: its call is asked, and the model hears that its variables are gone", async () => {
  const code = "open('log', 'a').write('x')\noffice__pay(invoice='A', amount=1)\noffice__pay(invoice='B', amount=500)";
  const first = await open([python(code), python("final_answer('ok')")], {
    rules: [{ tool: "python", action: "pass" }],
  });
  const permissions = { workspace: "out", read_files: true, write_files: true, network: true };
  await first.begin({ goal: "Pay", agent: { ...PAYER, agent_type: "code", syntax: "full", permissions } });
  await first.request();
  const app = await reopen(first);
  expect(await app.ended(await app.click())).toMatchObject({ output: "ok" });
  expect([first.paid(), readFileSync(join(first.dir, "out/log"), "utf8")]).toEqual([["A", "B"], "x"]);
  expect(first.sent()[1].at(-1).content).toMatch(/cut short[\s\S]*"B"[\s\S]*variables and imports are gone/);
});

test("consent, a breakpoint, an edited call and a review can each be what it waits on", async () => {
  const first = await open([{ calls: [pay("A", 500)] }, "Paid", "Paid A"]);
  const rules = [{ tool: "office.send", action: "pass" }];
  await first.begin({ ...PAYING, rules, breakpoints: [{ name: "go" }], review: true });
  let app = first;
  const parkAt = async (kind, answer) => {
    await until(() => app.engine.desk.requests().some((request) => request.kind === kind));
    app = await reopen(app);
    expect(app.parked.requests()).toMatchObject([{ kind }]);
    const id = await app.click(answer);
    // What a job asks for is granted to one run, so each continuation asks for it again.
    if (kind !== "consent") expect((await app.answer()).kind).toBe("consent");
    return id;
  };
  await parkAt("consent");
  await parkAt("breakpoint");
  await parkAt("tool_call", { decision: "edit", arguments: { invoice: "Z", amount: 400 } });
  await parkAt("tool_call");
  await parkAt("review", { decision: "reject", reason: "Name it" });
  const last = await parkAt("review");
  expect(await app.ended(last)).toMatchObject({ status: "draft", output: "Paid A" });
  expect([first.server.requests.length, first.paid()]).toEqual([3, ["Z"]]);
  expect(first.sent().at(-1).at(-1).content).toContain("Name it");
});

test("a task that was changed starts again, and one that was not keeps its count of turns", async () => {
  const first = await open([...TWO_PAYMENTS]);
  await first.begin({ ...PAYING, agent: { ...PAYER, max_steps: 2 } });
  await first.request();
  const second = await reopen(first);
  const id = await second.click();
  expect(await second.request()).toMatchObject({ kind: "ceiling", name: "max_steps", spent: 2, to: 4 });
  const third = await reopen(second);
  const changed = await third.run({ ...PAYING, goal: "Pay more" }, ["Fresh"], { continues: id });
  expect(changed.model.asked[0].messages).toMatchObject([{ text: expect.stringContaining("Do not repeat") }]);
});

test("a batch's parked items go on from inside, and one click answers one card", async () => {
  const reply = ({ messages }) => {
    const text = JSON.stringify(messages);
    if (!text.includes("Task: Pay")) return { text: "Read" };
    return messages.at(-1).role === "tool" ? { text: "Done" } : { calls: [pay(/n\d/.exec(text)[0], 500)] };
  };
  const first = await open(Array(9).fill(reply), { files: inbox(3) });
  const subtasks = [{ goal: "Read" }, PAYING];
  const { path } = first.planOf({ goal: "Each", for_each: { files: "inbox/*.txt" }, subtasks });
  const { items } = JSON.parse((await cli(first.home, ["run", path, "--live", "--park", "--json"])).stdout);
  expect(items.map(({ state }) => state)).toEqual(["parked", "parked", "parked"]);
  const app = await reopen(first);
  const cards = app.parked.requests();
  const [id] = await Promise.all([app.click(undefined, cards[2]), app.click(undefined, cards[0])]);
  await until(() => first.paid().length === 2);
  expect(app.engine.desk.requests()).toMatchObject([{ call: { arguments: { invoice: "n2" } } }]);
  await app.answer();
  expect((await app.ended(id)).status).toBe("draft");
  expect([first.server.requests.length, first.paid().sort()]).toEqual([9, ["n1", "n2", "n3"]]);
});

test("a summary that was paid for before parking is used again", async () => {
  const long = { ...FILE_AGENT, max_steps: 25 };
  const read = (turn) => ({
    text: `Turn ${turn}. ${"I think at length. ".repeat(60)}`,
    tool_calls: [{ id: `c${turn}`, name: "list_files" }],
  });
  const modelFrom = (first) => {
    const asked = [];
    let turn = first;
    const complete = async (request) => {
      asked.push(request);
      const reply =
        request.tools.length === 0
          ? "In short"
          : turn++ < 14
            ? read(turn)
            : turn === 15
              ? toolCall("delete_file", { path: "a" }, "last")
              : "Done";
      return scriptedModel([reply]).complete(request);
    };
    return { ...scriptedModel([]), contextWindow: 5000, maxOutputTokens: 500, asked, complete };
  };
  const first = await openHarness({ files: { "out/a": "" } });
  const plan = { goal: "Think", agent: long };
  const before = await first.start(plan, modelFrom(0));
  await first.request();
  const app = await reopen(first);
  const { model, finished } = await app.start(plan, modelFrom(15), { continues: before.id });
  await app.answer();
  expect((await finished).output).toBe("Done");
  const { messages } = before.model.asked.at(-1);
  expect(JSON.stringify(messages)).toContain("In short");
  expect(model.asked.map((request) => request.messages.slice(0, -2))).toEqual([messages]);
});
