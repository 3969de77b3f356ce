import { hash } from "node:crypto";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { expect, onTestFinished, test, vi } from "vitest";
import { FILE_AGENT, openHarness, toolCall, until } from "../../testing/harness.ts";
import { python } from "../../testing/model-server.ts";
import { tempDir } from "../../testing/temp-dir.ts";
import { ApprovalAuthority } from "../policy/approvals/authority.ts";
import { htmlReport } from "./export/html.ts";
import { jsonLines } from "./export/index.ts";
import { emptyView, foldRun } from "./folds/run-view.ts";
import { openLedger } from "./open.ts";

const HOSTILE = "<script>alert('é')</script> 100%_ \"quoted\"";
const whole = async (parts) => (await Array.fromAsync(parts)).join("");

function withSql(home, sql) {
  const db = new Sqlite(join(home, "ledger.db"));
  db.exec(sql).close();
}

const fullDiskAt = (kind) =>
  `CREATE TRIGGER full BEFORE INSERT ON events WHEN new.kind = '${kind}' BEGIN SELECT raise(FAIL, 'disk is full'); END`;

async function finishedRun() {
  const h = await openHarness();
  const plan = { goal: HOSTILE, agent: { agent_type: "code" }, breakpoints: [{ name: "review" }] };
  const { id, finished } = await h.start(plan, [
    python("import os\nx = 1"),
    python("x = 1"),
    python(`final_answer(${JSON.stringify(HOSTILE)})`),
  ]);
  await h.answer();
  await finished;
  return { h, id, ledger: h.engine.ledger };
}

test("a view at any point is the fold of the events up to it", async () => {
  const { h, id, ledger } = await finishedRun();
  const [started, ...events] = (await h.allEvents(id)).map(({ hash: _hash, prev_hash: _previous, ...event }) => event);
  for (const { seq } of events)
    expect(await ledger.view(id, seq)).toEqual(foldRun(emptyView(started), events.slice(0, seq - 1)));
  const timeline = await ledger.timeline(id);
  expect(timeline.spans.map(({ kind }) => kind)).toEqual([
    "waiting",
    "model",
    "code",
    "model",
    "code",
    "model",
    "code",
  ]);
  expect(
    (await ledger.logEntries(id, await ledger.logIndex(id, { kinds: ["code"] }))).map((row) => row.events.length),
  ).toEqual([2, 2, 2]);
});

test("a tool call's row holds its own events, whatever came between them", async () => {
  const h = await openHarness({ files: { "out/a": "old" } });
  const { id, finished } = await h.start({ goal: "x", agent: FILE_AGENT }, [
    toolCall("write_file", { path: "a", content: "new" }),
    "Done",
  ]);
  await h.answer();
  await finished;
  const { ledger } = h.engine;
  const rows = await ledger.logEntries(id, await ledger.logIndex(id, { kinds: ["model", "tool", "approval"] }));
  expect(rows.map(({ events }) => events.map(({ kind }) => kind))).toEqual([
    ["model_called", "model_replied"],
    ["tool_called", "tool_decided", "snapshot_taken", "tool_started", "tool_finished", "files_changed"],
    ["request_opened", "request_closed"],
    ["model_called", "model_replied"],
  ]);
});

test.each([
  ["UPDATE events SET body = replace(body, 'tester', 'someone') WHERE kind = 'request_closed'", 6, "edited"],
  ["UPDATE events SET kind = 'notice' WHERE seq = 3", 3, "edited"],
  ["UPDATE events SET body = 'junk' WHERE seq = 3", 3, "edited"],
  [
    "INSERT INTO events SELECT NULL, run_id, seq, kind, node_id, item, at, hash, body FROM events WHERE seq = 4",
    4,
    "edited",
  ],
  ["DELETE FROM events WHERE seq = 4", 4, "removed"],
  ["DELETE FROM events WHERE seq >= 10", 10, "removed"],
  ["DELETE FROM events", 1, "removed"],
  ["UPDATE events SET seq = -seq WHERE seq IN (4, 5); UPDATE events SET seq = 9 + seq WHERE seq < 0", 4, "reordered"],
])("after %s, verify names event %i as %s", async (sql, seq, fault) => {
  const { h, id, ledger } = await finishedRun();
  expect((await ledger.verify()).ok).toBe(true);
  withSql(h.home, sql);
  expect(await ledger.verify()).toMatchObject({ ok: false, faults: [{ run_id: id, seq, fault }] });
});

test("an export can be verified by itself, and holds no approval id", async () => {
  const issue = vi.spyOn(ApprovalAuthority.prototype, "issue");
  const { id, ledger } = await finishedRun();
  const text = await whole(jsonLines(ledger, id));
  let previous = "0".repeat(64);
  for (const { prev_hash, hash: stated, ...event } of text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line))) {
    expect([prev_hash, stated]).toEqual([previous, hash("sha256", `${previous}\n${JSON.stringify(event)}`)]);
    previous = stated;
  }
  expect(text).toContain("run_finished");
  expect(text).not.toContain(issue.mock.results[0].value.approval_id);
});

test("the HTML report keeps text as text, and search takes it literally", async () => {
  const { id, ledger } = await finishedRun();
  const html = await whole(htmlReport(ledger, id));
  expect(html).toContain("&#60;script&#62;");
  expect(html).not.toMatch(/<script|src=|href=/);
  expect((await ledger.search("ALERT('É')</script> 100%_ \"q")).hits.length).toBeGreaterThan(1);
  for (const text of ["1%0", "' OR 1=1 --", "run_id"]) expect((await ledger.search(text)).hits).toEqual([]);
});

test("a refusal is listed with what came next, what it cost and its fate", async () => {
  const { h, id, ledger } = await finishedRun();
  await h.run({ goal: "y", agent: { agent_type: "code", max_steps: 1 } }, [python("import os\neval('1')")]);
  expect((await ledger.refusals({})).counts).toEqual([
    { rule: "import", total: 2, recovered: 1, ended_run: 1, cut_short: 0 },
    { rule: "name", total: 1, recovered: 0, ended_run: 1, cut_short: 0 },
  ]);
  const { refusals } = await ledger.refusals({ rule: "import", run_id: id });
  const detail = await ledger.refusal(id, refusals[0].seq);
  expect(detail).toMatchObject({
    code: "import os\nx = 1",
    next_code: "x = 1",
    fate: "recovered",
    told: expect.stringContaining("not allowed"),
  });
  expect(detail.tokens_lost).toBeGreaterThan(0);
});

test("a watcher hears another connection's events, in order", async () => {
  const h = await openHarness();
  const other = await openLedger(h.home);
  onTestFinished(() => other.close());
  const heard = [];
  other.watch((events) => heard.push(...events));
  await other.runs();
  const { id } = await h.run({ goal: "x" }, ["one"]);
  await until(() => heard.at(-1)?.kind === "run_finished");
  expect(heard.map(({ seq }) => seq)).toEqual((await h.allEvents(id)).map(({ seq }) => seq));
});

test.each([
  ["model_called", 0],
  ["tool_started", 1],
])("when %s cannot be written, it does not happen and the run stops", async (kind, modelCalls) => {
  const h = await openHarness();
  withSql(h.home, fullDiskAt(kind));
  const { code, model, usage } = await h.run({ goal: "x", agent: FILE_AGENT }, [
    toolCall("write_file", { path: "a", content: "1" }),
    "Done",
  ]);
  expect([code, model.asked.length, usage.disk_bytes]).toEqual(["G6_E_LEDGER_FAILED", modelCalls, 0]);
  expect(h.engine.ledgerProblem.message).toContain("disk is full");
});

test("code that cannot be recorded does not run, and the record is completed once the disk has room", async () => {
  const h = await openHarness();
  withSql(h.home, fullDiskAt("code_started"));
  const printed = [];
  h.engine.on("stream", ({ text }) => printed.push(text));
  const { id, code } = await h.run({ goal: "x", agent: { agent_type: "code" } }, [python("print('ran')")]);
  expect([code, printed]).toEqual(["G6_E_LEDGER_FAILED", []]);
  expect(await h.engine.ledger.runs()).toMatchObject([{ status: "running" }]);

  withSql(h.home, "DROP TRIGGER full");
  await until(() => h.engine.ledgerProblem === null);
  const [summary] = await h.engine.ledger.runs();
  expect(summary).toMatchObject({ status: "blocked", code, events: (await h.allEvents(id)).length });
  expect(await h.engine.ledger.verify()).toMatchObject({ ok: true });
});

test("a run that another process took for dead is not written on, so its chain cannot fork", async () => {
  const h = await openHarness();
  const { id, finished, model } = await h.start({ goal: "x", breakpoints: [{ name: "review" }] }, ["Done"]);
  await h.request();
  rmSync(join(h.home, "hosts"), { recursive: true });
  await (await openLedger(h.home)).close();
  const recorded = await h.allEvents(id);
  expect(recorded.at(-1)).toMatchObject({ kind: "run_finished", status: "interrupted" });

  await h.answer();
  expect([(await finished).code, model.asked]).toEqual(["G6_E_RUN_ENDED", []]);
  expect(await h.allEvents(id)).toEqual(recorded);
  expect(await h.engine.ledger.verify()).toMatchObject({ ok: true });
});

test.each([
  ["a newer format", (home) => withSql(home, "CREATE TABLE later (x); PRAGMA user_version = 99"), "G6_E_LEDGER_NEWER"],
  ["another program's database", (home) => withSql(home, "CREATE TABLE theirs (x)"), "G6_E_LEDGER_DAMAGED"],
  ["a damaged file", (home) => writeFileSync(join(home, "ledger.db"), "x".repeat(5000)), "G6_E_LEDGER_DAMAGED"],
])("%s is refused, and left untouched", async (_what, make, code) => {
  const home = tempDir();
  make(home);
  const before = readFileSync(join(home, "ledger.db"));
  await expect(openLedger(home)).rejects.toMatchObject({ code });
  expect(readFileSync(join(home, "ledger.db")).equals(before)).toBe(true);
});
