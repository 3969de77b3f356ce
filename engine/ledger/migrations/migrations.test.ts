import { readFileSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { describe, expect, onTestFinished, test } from "vitest";
import { openHarness, PAY_TOOL, toolCall } from "../../../testing/harness.ts";
import { tempDir } from "../../../testing/temp-dir.ts";
import { opensRow } from "../folds/log.ts";
import { openLedger } from "../open.ts";
import { formatVersion, MIGRATIONS, migrate } from "./index.ts";

const homeOf = (version) => tempDir({ "ledger.db": readFileSync(join(import.meta.dirname, `format-${version}.db`)) });

function connect(home) {
  const db = new Sqlite(join(home, "ledger.db"));
  onTestFinished(() => db.close());
  return db;
}

async function open(home) {
  const ledger = await openLedger(home);
  onTestFinished(() => ledger.close());
  return ledger;
}

const rowsOf = (db) =>
  ["events", "runs", "refusals", "reservations", "usage"].map((table) => db.prepare(`SELECT * FROM ${table}`).all());

describe.each(MIGRATIONS.map((_, index) => index + 1))("a ledger of format version %i", (version) => {
  test("opens whole", async () => {
    const ledger = await open(homeOf(version));
    const runs = await ledger.runs();
    expect(runs.map(({ status }) => status)).toEqual(["killed", "draft"]);
    expect(await ledger.verify()).toMatchObject({ ok: true, chains: 3 });
    expect((await ledger.view(runs[1].run_id)).finished.output).toBe("The mean is 6.");
    expect([(await ledger.refusals({})).refusals.length, (await ledger.decisions()).length]).toEqual([1, 2]);
    expect((await ledger.readStop()).reason).toBe("a test of the kill switch");
  });

  test("can be searched and reported on", async () => {
    const ledger = await open(homeOf(version));
    const { hits } = await ledger.search("MEAN IS 6");
    expect(hits.filter(({ excerpt }) => excerpt.join("") === "The mean is 6.")).toHaveLength(1);
    const { decisions } = await ledger.decisionRows({}, 100);
    expect(decisions.map(({ outcome }) => outcome)).toEqual(expect.arrayContaining(["approved", "refused", "stopped"]));
    const tokens = (await ledger.spendRows({})).reduce((sum, row) => sum + row.input_tokens + row.output_tokens, 0);
    expect(tokens).toBe((await ledger.runs()).reduce((sum, { usage }) => sum + usage.tokens, 0));
  });

  test("keeps every row as it was", async () => {
    const home = homeOf(version);
    const db = connect(home);
    const before = rowsOf(db);
    expect(formatVersion(db)).toBe(version);
    await open(home);
    expect([formatVersion(db), rowsOf(db)]).toEqual([MIGRATIONS.length, before]);
  });

  test("shows each row of its step log with all the events of its item", async () => {
    const ledger = await open(homeOf(version));
    for (const { run_id } of await ledger.runs()) {
      const events = (await ledger.events(run_id, 0, 1000)).map(({ hash: _hash, prev_hash: _last, ...event }) => event);
      const rows = events
        .filter((event) => opensRow(event))
        .map((opener) => ({
          seq: opener.seq,
          events: opener.item === null ? [opener] : events.filter(({ item }) => item === opener.item),
        }));
      expect(await ledger.logEntries(run_id, await ledger.logIndex(run_id, {}))).toEqual(rows);
    }
  });
});

test("a migration that fails leaves the version and the data as they were", () => {
  const db = connect(homeOf(1));
  const before = rowsOf(db);
  expect(() => migrate(db, [...MIGRATIONS, "DELETE FROM events; NOT SQL"])).toThrow();
  expect([formatVersion(db), rowsOf(db)]).toEqual([1, before]);
});

test("a held call from before rules is one decision, with the person's answer", async () => {
  const { decisions } = await (await open(homeOf("2-calls"))).decisionRows({}, 100);
  expect(decisions.map(({ outcome }) => outcome).sort()).toEqual(["approved", "approved", "passed", "rejected"]);
});

test("calls from before format 3 are counted, and a payment among them is a repeat", async () => {
  const h = await openHarness({ home: homeOf("2-calls"), settings: { rules: [{ tool: "pay", action: "pass" }] } });
  expect(await h.engine.ledger.runs()).toMatchObject([
    { calls: { ok: 2, failed: 1, refused: 0, rejected: 1, unknown: 0 } },
  ]);
  const tools = [PAY_TOOL];
  const agent = { tools: [{ name: "pay", effect: "pay" }], permissions: { network: true } };
  // Of these, the first failed, the second was rejected and the third was made.
  await h.start(
    { goal: "Pay", agent },
    [13, 90, 10].map((amount) => toolCall("pay", { amount })),
    { tools },
  );
  expect(await h.request()).toMatchObject({
    call: { arguments: { amount: 10 } },
    rule: { code: "G6_E_AGENT_HELD_ALREADY_DONE" },
  });
});
