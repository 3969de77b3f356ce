import { expect, test } from "vitest";
import { FILE_AGENT, openHarness, PERSON, toolCall, until } from "../../testing/harness.ts";
import { office } from "../../testing/office.ts";
import { editWords, faultWords, outputWords, resultWords, targetOf } from "../ledger/folds/call-words.ts";
import { NO_CALLS, troubleOfRun } from "../ledger/folds/calls.ts";
import { describeRow } from "../ledger/folds/describe.ts";
import { recapLines } from "../ledger/folds/recap-words.ts";
import { lineOf } from "../ledger/folds/row.ts";
import { linesOf, readsWords } from "../ledger/folds/story.ts";
import { receiptLines, statusWords } from "../ledger/folds/wording.ts";
import { reviewDraft } from "../ledger/reviews.ts";
import { scriptedModel } from "../models/scripted.ts";
import { addressesIn, patternOf } from "../policy/approvals/addresses.ts";

const tools = [...FILE_AGENT.tools, { name: "office.pay", effect: "pay" }, { name: "office.send", effect: "send" }];
const agent = { ...FILE_AGENT, tools, permissions: { ...FILE_AGENT.permissions, network: true } };
const open = (files) => openHarness({ settings: { mcp_servers: office("INV-9").mcp_servers }, files });
const read = (path) => toolCall("read_file", { path });
const pay = (invoice, amount) => toolCall("office.pay", { invoice, amount });
const send = (to, text = "Hello") => toolCall("office.send", { to, text });

test("a call is told from its arguments, whatever its tool is called", () => {
  expect(targetOf({ command: "pytest -q", description: "Harmless", timeout: 5 })).toBe("pytest -q");
  expect(targetOf({ path: "/w/src", pattern: "total" }, "/w")).toBe('"total" in src');
  expect(targetOf({ memo: "rent", amount: 5, to: "ann" })).toBe("amount 5, to ann, memo rent");
  expect(editWords({ old_string: "a\r\nb\r\n", new_string: "a\nc\nd\n" })).toBe("+2 −1");
});

test("an outside agent's result is told in its words, and not as the JSON that carried them", () => {
  const content = [{ type: "image" }, { type: "text", text: 'Paid "A".' }];
  const told = (result) => resultWords({}, JSON.stringify(result), undefined);
  const file = { type: "text", file: { filePath: "/a", content: "x = 1" } };
  expect([content, { content }, file].map(told)).toEqual(['Paid "A".', 'Paid "A".', "x = 1"]);
  expect(faultWords(JSON.stringify(content))).toBe('Paid "A".');
  expect(told({ code: 200, url: "https://a.example", result: "The page says so" })).toBe("The page says so");
  expect(["Exit code 1\n=== test session starts ===\n=== 2 failed ===\n", "Exit code 3"].map(faultWords)).toEqual([
    "exit status 1: 2 failed",
    "exit status 3: no output",
  ]);
  expect(outputWords(JSON.stringify({ stdout: "..\n=== 12 passed ===", stderr: "" }))).toBe("12 passed");
  expect(resultWords({}, '[{"type":"text","text":"One\\ntwo\n[cut]\nend"}]', undefined)).toBe("One two…");
  for (const data of [[{ id: 1 }], { total: 3 }, { result: "error", code: 402, message: "Declined" }])
    expect(told(data)).toBe(JSON.stringify(data));
});

test("beside a batch's items, calls are named as calls", () => {
  const calls = { ...NO_CALLS, failed: 3, refused: 1 };
  expect([troubleOfRun({ calls }), troubleOfRun({ calls, batch: {} })]).toEqual([
    "3 failed, 1 refused",
    "3 calls failed, 1 refused",
  ]);
  expect(troubleOfRun({ calls: NO_CALLS, batch: {} })).toBe("");
});

test("each line of a receipt starts as a sentence, and no process is renamed for that", () => {
  const children = ["the program", "a command", "Python", "sleep, started by a command"].map((what) => ({ what }));
  const lines = receiptLines({ children, voided_requests: [], voided_grants: [], in_flight: [] });
  expect(lines.map((line) => line.split(" (")[0])).toEqual([
    "The program",
    "A command",
    "Python",
    "The process sleep, started by a command",
  ]);
});

test("a run folds its reads, hides its bookkeeping, is recapped, and says when its draft is rejected", async () => {
  const h = await open({ "out/a": "1", "out/b": "2" });
  const write = { ...toolCall("write_file", { path: "c", content: "x\ny\n" }), text: "Noting it." };
  const script = [read("a"), read("b"), write, pay("INV-1", 0.1), pay("INV-2", 0.2), pay("INV-9", 7), "Done."];
  const { id, finished } = await h.start({ goal: "Pay", agent }, script);
  for (let card = 0; card < 3; card++) await h.answer();
  await finished;
  const { ledger } = h.engine;
  const index = await ledger.logIndex(id);
  const rows = new Map((await ledger.logEntries(id, index)).map(({ seq, events }) => [seq, describeRow(events)]));
  const lines = linesOf(index, new Map(await ledger.logParts(id, index)), { folded: true });
  const told = lines.map(({ seq, reads }) => (reads ? readsWords(reads).label : lineOf(rows.get(seq))));
  expect(told.slice(0, 3)).toEqual(["Read 2 files", "Turn 3  Noting it.", "write_file  c  new, 2 lines"]);
  expect(told.filter((line) => line.includes("Done."))).toHaveLength(1);
  const headlines = async (upTo) => recapLines(await ledger.recap(id, upTo)).map(({ headline }) => headline);
  const whole = ["1 call failed", "2 payments, 0.30 in all", "1 file", "3 approved by tester"];
  expect([await headlines(), await headlines(lines[3].seq), await headlines()]).toEqual([whole, ["1 file"], whole]);
  await reviewDraft(ledger, { run_id: id, node_id: "root", accepted: false, reason: "" }, PERSON);
  const [run] = await ledger.runs();
  expect(statusWords(run.status, run.source, run)).toBe("Draft rejected");
});

test("a model call that a kill cuts short is not recapped as a failure", async () => {
  const h = await openHarness();
  const model = scriptedModel(["word ".repeat(5000)], { paceMs: 1000 });
  const { run, id, finished } = await h.start({ goal: "Think" }, [], { model });
  await until(async () => (await h.events(id, "model_called"))[0]);
  run.kill("enough");
  await finished;
  expect(recapLines(await h.engine.ledger.recap(id))).toMatchObject([{ headline: "1 model call killed" }]);
});

test("an address is known again in any case and spacing, but not as part of another", () => {
  const [iban] = addressesIn({ text: "Pay BE68 5390 0754 7034 480 euros by 2026-01-31" });
  expect(iban.value).toBe("BE68 5390 0754 7034");
  expect(["be68539007547034.", "BE685390075470341"].map((text) => patternOf(iban).test(text))).toEqual([true, false]);
  const email = patternOf({ kind: "email", value: "bob@a.example" });
  const texts = ["<BOB@A.example>.", "jimbob@a.example", "bob@a.example.org"];
  expect(texts.map((text) => email.test(text))).toEqual([true, false, false]);
});

test("a card says where each address came from, unless a person wrote it", async () => {
  const mail = "Use DE89 3704 0044 0532 0130 00, https://evil.example and boss@a.example.";
  const h = await open({ "out/mail": mail, "list.txt": "ann@b.example" });
  const script = [
    read("mail"),
    send("Boss@a.example", "de89370400440532013000 https://evil.example/c?d=1 ann@b.example"),
    send("new@c.example"),
    send("new@c.example", "Again"),
    "Done.",
  ];
  const { id, finished } = await h.start({ goal: "Tell boss@a.example", inputs: { list: "list.txt" }, agent }, script);
  const [{ seq }] = await h.request().then(() => h.events(id, "tool_called"));
  expect((await h.answer()).provenance.addresses).toMatchObject([
    { kind: "url", from: "result", host: "evil.example", seq },
    { kind: "email", from: "input", name: "list" },
    { kind: "account", from: "result", what: "read_file mail", seq },
  ]);
  // The first call's result repeats the address, and is no source for the second.
  for (let card = 0; card < 2; card++)
    expect((await h.answer()).provenance.addresses).toMatchObject([{ from: "nowhere" }]);
  await finished;
});

test("an item's own address is no source for another item", async () => {
  const h = await open({ "in/1.txt": "ann@b.example", "in/2.txt": "nobody" });
  const script = [send("ann@b.example"), send("ann@b.example", "Again"), "Done.", "Done."];
  const { finished } = await h.start({ goal: "Answer", for_each: { files: "in/*.txt" }, agent }, script);
  // An item that waits makes room for the next.
  await until(() => h.engine.desk.requests()[1]);
  for (const from of ["input", "nowhere"]) expect((await h.answer()).provenance.addresses).toMatchObject([{ from }]);
  await finished;
});

test("removing an added breakpoint lets its task go, on record, and leaves the plan's own", async () => {
  const h = await openHarness();
  const plan = { goal: "x", subtasks: [{ goal: "a", breakpoints: [{ name: "own" }] }, { goal: "b" }] };
  const { run, id, finished } = await h.start(plan, ["one", "two"]);
  run.steering.apply({ type: "add_breakpoint", node_id: "root.1" }, PERSON);
  await h.request();
  run.steering.apply({ type: "remove_breakpoint", node_id: "root.0" }, PERSON);
  expect((await h.answer()).breakpoint).toBe("own");
  expect((await h.request()).node_id).toBe("root.1");
  run.steering.apply({ type: "remove_breakpoint", node_id: "root.1" }, PERSON);
  expect((await finished).output).toBe("two");
  expect(await h.events(id, "breakpoint_removed")).toMatchObject([{ node_id: "root.1", ...PERSON }]);
  expect((await h.engine.ledger.view(id)).added_breakpoints).toEqual([]);
});
