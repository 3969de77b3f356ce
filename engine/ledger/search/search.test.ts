import { readFileSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import * as fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { SyntheticRun } from "../../../bench/synthetic-run.ts";
import { PERSON } from "../../../testing/harness.ts";
import { tempDir } from "../../../testing/temp-dir.ts";
import { INDEX } from "../migrations/0005-index.ts";
import { openLedger } from "../open.ts";
import { fold, indexed, queryOf, wordsOf } from "./text.ts";

async function open(home = tempDir()) {
  const ledger = await openLedger(home);
  onTestFinished(() => ledger.close());
  const write = async (id, texts) => {
    const run = new SyntheticRun(ledger, id);
    await run.start("A job");
    await run.addItems(texts.map((message) => [{ kind: "notice", level: "info", message }]));
    await run.finish();
  };
  const found = async (text) => (await ledger.search(text)).hits.map(({ excerpt }) => excerpt[1]);
  return { ledger, home, write, found };
}

test("it finds what people mean, and marks it in the text as it was written", async () => {
  const { write, found } = await open();
  await write("a", [
    "Grüße aus Zürich, ŁÓDŹ und der Straße; cafe\u0301",
    "東京の請求書を送る 🚀 서울에서 ＡＢＣ１２３",
    "edited src/billing/tax_rate.py: getInvoiceTotal(user_id) => c++",
    'He said "NEAR(a* OR b)" NOT col:umn \0 100%_ don’t',
  ]);
  const cases = {
    zurich: "Zürich",
    lodz: "ŁÓDŹ",
    STRASSE: "Straße",
    café: "cafe\u0301",
    請求: "請求",
    京: "京",
    서울: "서울",
    "🚀": "🚀",
    abc123: "ＡＢＣ１２３",
    "billing/tax": "billing/tax",
    ".py": ".py",
    invoicetot: "InvoiceTot",
    id: "id",
    "=>": "=>",
    "c++": "c++",
    "total edited": "Total",
    '"near(a* or': '"NEAR(a* OR',
    "col:umn": "col:umn",
    "don't": "don’t",
  };
  for (const [typed, marked] of Object.entries(cases)) expect([typed, await found(typed)]).toEqual([typed, [marked]]);
  for (const typed of [
    "zurich OR nothing",
    "zur*",
    "請書",
    "1%0",
    "zurich billing",
    "ic",
    "\0",
    "\u0301",
    "\ud800",
    '""',
  ])
    expect([typed, await found(typed)]).toEqual([typed, []]);
});

test("the index never misses what a plain reading finds, and no text is query syntax", () => {
  const db = new Sqlite(":memory:").exec(INDEX);
  const letters = [..."abZ9 \n\0\"'*(^:-_.éßİΣς東が한🚀\uffff", "\u0301", "\ud83d", "AND"];
  const text = fc.array(fc.constantFrom(...letters), { maxLength: 30, size: "max" }).map((parts) => parts.join(""));
  let [id, hits] = [0n, 0];
  const holds = (whole, start, length) => {
    db.prepare("INSERT INTO event_text (rowid, words) VALUES (?, ?)").run(++id, indexed(wordsOf(whole)));
    const query = queryOf(whole.slice(start, start + length));
    const row = query && db.prepare("SELECT 1 FROM event_text(?) WHERE rowid = ?").get(query.match, id);
    if (!query?.words.every((word) => word.test(fold(whole)))) return;
    hits += 1;
    expect(row).toBeDefined();
  };
  fc.assert(fc.property(text, fc.nat(10), fc.nat(12), holds), { seed: 19, numRuns: 1500 });
  expect(hits).toBeGreaterThan(500);
});

test("a long text is found by any part of a word, and not by a word of which it has only the pieces", async () => {
  const { write, found } = await open();
  const words = Array.from({ length: 400 }, (_, n) => `w${n * 7919}é`);
  await write("a", [`${words.join(" ")} abcd cdef`]);
  for (const part of words.slice(2, 40).map((word, n) => word.slice(n % 3))) expect(await found(part)).toEqual([part]);
  expect(await found("abcdef")).toEqual([]);
});

test("a run with many hits hides no other run, and paging gives every hit once", async () => {
  const { ledger, write } = await open();
  for (let n = 0; n < 22; n++) await write(`run${n}`, ["one needle"]);
  await write("busy", Array(130).fill("another needle"));
  const first = await ledger.search("needle");
  expect(first.hits.slice(0, 4).map(({ run_id }) => run_id)).toEqual(["busy", "busy", "busy", "run21"]);
  const rest = async (from) => {
    const { hits, next } = await ledger.search("needle", from);
    const more = await Promise.all([...hits.map((hit) => hit.more), next].filter(Boolean).map(rest));
    return [...hits, ...more.flat()];
  };
  const all = (await rest()).map(({ run_id, seq }) => `${run_id} ${seq}`);
  expect([all.length, new Set(all).size]).toEqual([152, 152]);
});

test("a long backlog is not waited for, and the page says so", async () => {
  const { ledger, home, write, found } = await open();
  await write("long", [...Array(5200).fill("hay"), "needle"]);
  const locker = new Sqlite(join(home, "ledger.db")).exec("BEGIN IMMEDIATE");
  expect(await ledger.search("needle")).toEqual({ hits: [], next: null, indexed: 0 });
  locker.close();
  await ledger.index();
  expect(await found("needle")).toEqual(["needle"]);
});

test("two processes index each event once", async () => {
  const one = await open();
  const other = await open(one.home);
  const run = new SyntheticRun(one.ledger, "a");
  await run.start("A job");
  await run.addTurns(2500);
  await Promise.all([one.ledger.index(), other.ledger.index()]);
  expect(await other.ledger.spendRows({})).toMatchObject([{ calls: 2500, cost_usd: 2.5 }]);
});

test("a deleted run is not found, also when another takes its place, and its text leaves the file", async () => {
  const { ledger, home, write, found } = await open();
  const inFile = () => readFileSync(join(home, "ledger.db")).includes("ѯѯ");
  await write("kept", ["a needle to keep"]);
  await write("gone", ["a needle ѯѯѯ"]);
  await ledger.index();
  const db = new Sqlite(join(home, "ledger.db"));
  onTestFinished(() => db.close());
  const inIndex = () =>
    db
      .prepare("SELECT block FROM event_text_data")
      .all()
      .some(({ block }) => block.includes("ѯѯ"));
  expect(inIndex()).toBe(true);
  await ledger.deleteRuns({ run_ids: ["gone"] }, PERSON);
  await write("next", ["something else"]);
  expect([await found("needle"), await found("ѯѯѯ"), await found("else")]).toEqual([["needle"], [], ["else"]]);
  await ledger.index();
  db.pragma("wal_checkpoint(TRUNCATE)");
  expect([inIndex(), inFile()]).toEqual([false, false]);
});

test("a damaged event keeps no other from being found", async () => {
  const { home, write, found } = await open();
  await write("a", ["first needle", "second needle"]);
  new Sqlite(join(home, "ledger.db")).exec("UPDATE events SET body = '{' WHERE seq = 2").close();
  expect(await found("needle")).toEqual(["needle"]);
});
