import { execFileSync } from "node:child_process";
import { hash } from "node:crypto";
import { chmodSync, cpSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openHarness } from "../../testing/harness.ts";
import { BIN, startProgram } from "../../testing/processes.ts";
import { tempDir } from "../../testing/temp-dir.ts";

/** Root writes whatever the mode says, until it gives that right up. */
const BOUND_BY_MODES =
  process.getuid() === 0 ? ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] : ["env"];

const ledgerOf = (version) =>
  readFileSync(join(import.meta.dirname, `../../engine/ledger/migrations/format-${version}.db`));

function start(words, env) {
  const [command, ...args] = [...BOUND_BY_MODES, ...words];
  return startProgram(command, args, env).exited;
}

async function protect(home) {
  execFileSync("chmod", ["-R", "a-w", home]);
  onTestFinished(() => void execFileSync("chmod", ["-R", "u+w", home]));
  expect((await start(["touch", join(home, "probe")], {})).status).toBe(1);
}

const contentsOf = (home) =>
  readdirSync(home, { recursive: true }).map((name) => {
    const stats = statSync(join(home, name));
    return [name, stats.mtimeMs, stats.isFile() && hash("sha256", readFileSync(join(home, name)))];
  });

async function read(home, ...args) {
  const TMPDIR = tempDir();
  const exited = await start([process.execPath, BIN, ...args, "--json"], { HOLDPOINT_HOME: home, TMPDIR });
  expect(readdirSync(TMPDIR)).toEqual([]);
  return exited;
}

const statusesIn = async (home) => JSON.parse((await read(home, "runs")).stdout).map(({ status }) => status);

async function expectReadable(home, statuses) {
  const before = contentsOf(home);
  expect(await statusesIn(home)).toEqual(statuses);
  const { run_id } = JSON.parse((await read(home, "runs")).stdout).at(-1);
  const rules = join(tempDir({ "rules.json": "[]" }), "rules.json");
  for (const [args, part] of [
    [["show", run_id], '"status": "draft"'],
    [["export", run_id], "run_finished"],
    [["verify"], '"ok": true'],
    [["rehearse", "--rules", rules], "held_before"],
  ])
    expect(await read(home, ...args)).toEqual({ status: 0, stdout: expect.stringContaining(part), stderr: "" });
  expect(contentsOf(home)).toEqual(before);
}

async function busyHome() {
  const h = await openHarness();
  await h.run({ goal: "x" }, ["one"]);
  const { run } = await h.start({ goal: "x", breakpoints: [{ name: "b" }] }, ["two"]);
  await h.request();
  await run.written();
  return h.home;
}

test.each([1, 3])("a read-only data folder of format %i is read, and left as it was", async (version) => {
  const home = tempDir({ "ledger.db": ledgerOf(version) });
  await protect(home);
  await expectReadable(home, ["killed", "draft"]);
});

test("so is one with its events in a left-over write-ahead log", async () => {
  const home = tempDir();
  cpSync(await busyHome(), home, { recursive: true });
  rmSync(join(home, "ledger.db-shm"));
  expect(statSync(join(home, "ledger.db-wal")).size).toBeGreaterThan(0);
  await protect(home);
  await expectReadable(home, ["interrupted", "draft"]);
});

test("a run whose host lives is not shown as interrupted", async () => {
  const home = await busyHome();
  await protect(home);
  expect(await statusesIn(home)).toEqual(["waiting", "draft"]);
});

test("a read-only ledger in a folder that can be written gets no files beside it", async () => {
  const home = tempDir({ "ledger.db": ledgerOf(2) });
  chmodSync(join(home, "ledger.db"), 0o400);
  expect([await statusesIn(home), readdirSync(home)]).toEqual([["killed", "draft"], ["ledger.db"]]);
});

test("an empty one has no runs, and a damaged one is named by its own path", async () => {
  const [empty, damaged] = [
    tempDir(),
    tempDir({ "ledger.db": "not a database, though long enough to be taken for one" }),
  ];
  await Promise.all([empty, damaged].map(protect));
  expect(await statusesIn(empty)).toEqual([]);
  expect(await read(damaged, "runs")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(`${join(damaged, "ledger.db")} is damaged`),
  });
});
