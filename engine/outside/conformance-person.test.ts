import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { APPROVE, PERSON, toolCall, until } from "../../testing/harness.ts";
import { BIN, cli, startCli, startProgram } from "../../testing/processes.ts";
import { GRANT, openShop, REJECT } from "../../testing/shop.ts";
import { OFFICE_AGENT, pay, raw, remove, WAYS, write } from "../../testing/ways-in.ts";
import { findPython } from "../sandbox/find-python.ts";
import { oversee } from "./client.ts";

const SMALL = { name: "Small", tool: "office.pay", when: "args.amount < 50", action: "pass" };
const REAL_WAYS = WAYS.map((way) => (way === "hook" ? "hook process" : way));
const amounts = (shop) => shop.wentOut().map(({ amount }) => amount);
const changedLines = (diff) => diff.split("\n").filter((line) => /^[-+]/.test(line));

describe.each(REAL_WAYS)("steering, through %s", (way) => {
  test("a pause holds what a rule or a grant lets pass, Resume lets it go, and a note arrives once", async () => {
    const shop = await openShop({ rules: [SMALL] });
    const agent = await shop.open(way);
    await agent.answered(pay(100), GRANT);
    agent.steer({ type: "pause" });
    const stepped = agent.start(pay(1));
    expect(await stepped.answer()).toMatchObject({ kind: "step", action: { call: { arguments: { amount: 1 } } } });
    await stepped.outcome();
    const resumed = agent.start(pay(200));
    expect([(await resumed.card()).kind, amounts(shop)]).toEqual(["step", [100, 1]]);
    agent.steer({ type: "note", text: "Mind the VAT" });
    agent.steer({ type: "resume" });
    expect(await resumed.outcome()).toMatchObject({ ran: true, told: expect.stringContaining("Mind the VAT") });
    expect((await agent.start(pay(2)).outcome()).told).not.toContain("VAT");

    agent.steer({ type: "pause" });
    const rejected = agent.start(pay(3));
    const { if_rejected } = await rejected.answer(REJECT);
    expect(await rejected.outcome()).toMatchObject({ ran: false, told: expect.stringContaining("Not today") });
    expect(amounts(shop)).toEqual([100, 1, 200, 2]);
    // Rejecting a client's step ends its run, as released, and its card must say so.
    expect([agent.run.signal.aborted, if_rejected.includes("run ends")]).toEqual([way === "client", way === "client"]);
  });

  test("an added breakpoint holds the next call, and Resume releases neither it nor a held call", async () => {
    const shop = await openShop({ rules: [SMALL] });
    const agent = await shop.open(way);
    const pauseAndResume = () => ["pause", "resume"].map((type) => agent.steer({ type }));
    agent.steer({ type: "add_breakpoint", node_id: "root" });
    const passing = agent.start(pay(1));
    await passing.card();
    pauseAndResume();
    expect([(await passing.answer()).kind, amounts(shop)]).toEqual(["breakpoint", []]);
    await passing.outcome();
    const held = agent.start(pay(100));
    await held.card();
    pauseAndResume();
    expect((await held.answer(REJECT)).kind).toBe("tool_call");
    expect(await held.outcome()).toMatchObject({ ran: false, told: expect.stringContaining("Not today") });
    expect(amounts(shop)).toEqual([1]);
  });
});

describe.each(WAYS)("through %s", (way) => {
  test("a breakpoint that is added while a card waits holds that call, and a no to it stops the call", async () => {
    const shop = await openShop();
    const agent = await shop.open(way);
    const pending = agent.start(pay(5));
    await pending.card();
    agent.steer({ type: "add_breakpoint", node_id: "root" });
    await pending.answer();
    const { kind, if_rejected } = await pending.answer(REJECT);
    expect([kind, (await pending.outcome()).ran, amounts(shop)]).toEqual(["breakpoint", false, []]);
    expect(if_rejected.includes("run ends")).toBe(agent.run.signal.aborted);
  });

  test("consent is to the file as the person saw it", async () => {
    const shop = await openShop();
    const [office, files] = [await shop.open(way), await shop.open(way, { server: "files" })];
    const cases = [
      [office, remove(shop.at("notes.txt")), "new work\n"],
      [files, write("logo.png"), "\0new"],
    ];
    for (const [agent, call, work] of cases) {
      const path = call.does === "write" ? shop.at(call.args.path) : call.args.path;
      for (const answer of [APPROVE, GRANT]) {
        writeFileSync(path, "\0old");
        const pending = agent.start(call);
        await pending.card();
        writeFileSync(path, work);
        await pending.answer(answer);
        expect((await pending.answer(REJECT)).rule.reason).toContain("changed");
        expect([(await pending.outcome()).ran, shop.engine.grants.list()]).toEqual([false, []]);
      }
    }
    expect([shop.text("notes.txt"), shop.text("logo.png")]).toEqual(["new work\n", "\0new"]);
    for (const [agent, call] of cases) await agent.answered(call);
    expect([existsSync(shop.at("notes.txt")), shop.text("logo.png")]).toEqual([false, "new\n"]);

    writeFileSync(shop.at("dos.txt"), "a\r\nb\r\nc\r\n");
    const diffOf = async (content) => (await files.judge(write("dos.txt", content))).card.diff;
    expect(changedLines(await diffOf("a\r\nB\r\nc\r\n"))).toEqual(["-b", "+B"]);
    // Our own write_file keeps a file's line ends.
    if (way === "own agent") expect(changedLines(await diffOf("a\nB\nc\n"))).toEqual(["-b", "+B"]);
    else expect(await diffOf("a\nb\nc\n")).toContain("CRLF to LF");
  });
});

test("a card from the hook says where it is from, shows an Edit's diff, and offers the repository first", async () => {
  const shop = await openShop();
  const agent = await shop.open("hook");
  const edit = (path) => raw("Edit", { file_path: shop.at(path), old_string: "old", new_string: "new" });
  const { card } = await agent.judge(edit("src/cart.ts"));
  expect(card.origin).toEqual({ source: "hook", folder: shop.project, conversation: expect.any(String) });
  expect([changedLines(card.diff), card.proposals[0].label]).toEqual([["-old", "+new"], "Edits in this repository"]);
  shop.save({ rules: card.proposals[0].rules });
  const calls = [
    edit("docs/guide.md"),
    write("src/new.ts"),
    edit("../book.jsonl"),
    edit(".git/config"),
    remove("notes.txt"),
  ];
  expect(await agent.verdicts(...calls)).toEqual(["run", "run", "hold", "hold", "hold"]);
});

test("a client's step with no tool says that a no ends the run, and it does", async () => {
  const shop = await openShop();
  const run = await oversee({ goal: "x" }, { home: shop.home });
  shop.engine.runs.get(run.runId).steering.apply({ type: "pause" }, PERSON);
  const turn = run.turn("root", "external_api", "Pay").catch(({ code }) => code);
  expect((await shop.answer(REJECT)).if_rejected).toMatch(/^The run ends/);
  expect([await turn, (await run.finish()).status]).toEqual(["G6_E_APPROVAL_REJECTED", "blocked"]);
});

test("among a client's parallel calls, one's failure does not free another's payment", async () => {
  const shop = await openShop({ rules: [SMALL] });
  const run = await oversee({ goal: "x" }, { home: shop.home });
  const payments = [pay(1), pay(2)];
  for (const { args } of payments) await run.turn("root", "tool_call", { tool: "office.pay", arguments: args });
  for (const status of ["ok", "failed"]) await run.report("root", { result: { status } });
  await run.finish();
  expect(await (await shop.open("client")).verdicts(...payments)).toEqual(["hold", "hold"]);
});

/** The arguments of `holdpoint run` for a plan that makes these payments. */
function commandLine(shop, payments, plan) {
  shop.planOf({ goal: "Pay", agent: OFFICE_AGENT, ...plan });
  const replies = join(shop.top, "replies.json");
  writeFileSync(replies, JSON.stringify([...payments.map(({ args }) => toolCall("office.pay", args)), "Done"]));
  return ["run", join(shop.top, "plan.yaml"), "--live", "--json", "--replies", replies];
}

describe("an edit", () => {
  const edit = (args) => ({ decision: "edit", arguments: args });
  const [MISTYPED, MEANT] = [
    { invoice: "A", amuont: 5 },
    { invoice: "A", amount: 5 },
  ];

  test("that is mistyped keeps the request open, and the model is told of one that is then rejected", async () => {
    const shop = await openShop({
      rules: [{ name: "Huge", when: "has(args.amount) && args.amount > 999", action: "refuse" }],
    });
    const agent = await shop.open("own agent");
    for (const [call, mistyped, meant] of [
      [pay(500), MISTYPED, MEANT],
      [write("notes.txt"), { path: "notes.txt", contnet: "mine" }, { path: "notes.txt", content: "mine" }],
    ]) {
      const pending = agent.start(call);
      const card = await pending.card();
      await expect(pending.answer(edit(mistyped))).rejects.toThrow(/amuont|contnet/);
      expect(await pending.answer(edit(meant))).toBe(card);
      expect((await pending.answer(REJECT)).call.arguments).toEqual(meant);
      const { told } = await pending.outcome();
      expect([told.includes(JSON.stringify(meant)), told.includes("Not today")]).toEqual([true, true]);
    }
    // An edited call takes the gate like any other.
    expect((await agent.answered(pay(500), edit({ amount: 5000 }))).told).toContain("Huge");
    expect([amounts(shop), shop.text("notes.txt")]).toEqual([[], "old\n"]);
  });

  test("of a command-line run that is shown in the app is checked by that run's process", async () => {
    const shop = await openShop();
    const { child, exited } = startCli(shop.home, commandLine(shop, [pay(500)]));
    onTestFinished(() => child.kill("SIGKILL"));
    const { request_id } = await shop.request();
    expect(await shop.outside.remoteRuns.editFault(request_id, MISTYPED)).toContain("amuont");
    expect(await shop.outside.remoteRuns.editFault(request_id, MEANT)).toBeNull();
    expect((await shop.answer(edit(MEANT))).request_id).toBe(request_id);
    expect((await shop.answer()).call.arguments).toEqual(MEANT);
    expect([(await exited).status, shop.wentOut()]).toEqual([0, [MEANT]]);
  });

  test("at a terminal is asked for again after its error", async () => {
    const shop = await openShop({}, { alone: true });
    shop.closeSocket();
    const script = join(import.meta.dirname, "../../testing/at-a-terminal.py");
    const args = [script, process.execPath, BIN, ...commandLine(shop, [pay(500)])];
    const { child, exited, soFar } = startProgram((await findPython()).executable, args, { HOLDPOINT_HOME: shop.home });
    onTestFinished(() => child.kill("SIGKILL"));
    let seen = 0;
    for (const [prompt, typed] of [
      [/Approve\? /, "e"],
      [/New arguments/, JSON.stringify(MISTYPED)],
      [/no argument amuont.*Approve\? /s, "e"],
      [/New arguments/, JSON.stringify(MEANT)],
      [/"amount": 5\s.*Approve\? /s, "y"],
    ]) {
      await until(() => prompt.test(soFar.stdout.slice(seen)));
      seen = soFar.stdout.length;
      child.stdin.write(`${typed}\r`);
    }
    expect([(await exited).status, shop.wentOut()]).toEqual([0, [MEANT]]);
    const [{ run_id }] = await shop.engine.ledger.runs();
    expect(await shop.events(run_id, "request_opened")).toHaveLength(2);
  });

  test.each(["client", "hook", "proxy"])("is not taken for a call that the %s makes itself", async (way) => {
    const pending = (await (await openShop()).open(way)).start(pay(500));
    await expect(pending.answer(edit(MEANT))).rejects.toThrow("cannot be edited");
    expect((await pending.answer(REJECT)).editable).toBe(false);
    await pending.outcome();
  });
});

describe("a plan's own rules", () => {
  const only = (amount, action) => ({ name: `Plan ${action}`, when: `args.amount == ${amount}`, action });
  const rules = [SMALL, only(1, "hold"), only(2, "refuse")];

  test.each(["own agent", "client"])(
    "hold and refuse at once, and pass only once accepted, for the %s",
    async (way) => {
      const shop = await openShop({ rules: [only(1, "pass"), only(2, "pass"), only(4, "hold")] });
      for (const [answer, small] of [
        [REJECT, "hold"],
        [APPROVE, "run"],
        [REJECT, "hold"],
      ]) {
        const agent = await shop.open(way, { plan: { rules } });
        const first = agent.start(pay(1));
        expect(await first.answer(answer)).toMatchObject({ kind: "consent", rules: [{ rule: SMALL }] });
        expect((await first.answer(REJECT)).rule).toMatchObject({ name: "Plan hold", declared_by: "root" });
        await first.outcome();
        expect(await agent.verdicts(pay(2), pay(3), pay(4), pay(50))).toEqual(["refused", small, "hold", "hold"]);
      }
    },
  );

  test("reach no task but those under their node", async () => {
    const shop = await openShop();
    const subtasks = [{ goal: "a", rules: [SMALL] }, { goal: "b" }];
    const replies = [1, 2].flatMap((amount) => [toolCall("office.pay", pay(amount).args), "Done"]);
    const { finished } = await shop.start({ goal: "Pay", agent: OFFICE_AGENT, subtasks }, replies);
    await shop.answer();
    expect((await shop.answer(REJECT)).node_id).toBe("root.1");
    await finished;
    expect(amounts(shop)).toEqual([1]);
  });

  test("do nothing with nobody to ask, and are remembered until they change", async () => {
    const shop = await openShop({}, { alone: true });
    shop.closeSocket();
    const unattended = async (plan) =>
      JSON.parse((await cli(shop.home, commandLine(shop, [pay(3)], plan))).stdout).calls;
    expect(await unattended({ rules })).toMatchObject({ ok: 0, refused: 1 });

    const agent = await shop.open("own agent", { plan: { rules } });
    await agent.answered(pay(3), { decision: "approve", remember: true });
    await agent.end();
    expect(await unattended({ rules, goal: "Pay, in other words" })).toMatchObject({ ok: 1, refused: 0 });
    await shop.open("own agent", { plan: { rules: [{ ...SMALL, when: "args.amount < 5000" }] } });
    expect((await shop.request()).kind).toBe("consent");
  });
});
