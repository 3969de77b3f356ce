import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { FILE_AGENT, listeningModel, openHarness, PERSON, toolCall, until } from "../../testing/harness.ts";
import { python } from "../../testing/model-server.ts";
import { isAlive } from "../../testing/processes.ts";
import { tempDir } from "../../testing/temp-dir.ts";

const STOPPED = { code: "G6_E_STOPPED" };

async function busyRun(h) {
  const printed = new Promise((resolve) => h.engine.once("stream", resolve));
  const started = await h.start({ goal: "Spin", agent: { agent_type: "code", code_timeout_s: 120 } }, [
    python("a = 1"),
    python("print('spinning')\nwhile True: pass"),
  ]);
  await printed;
  return started;
}

test("the kill switch ends a child in mid-step, keeps the steps, and says what it saw", async () => {
  const h = await openHarness();
  const { finished, id } = await busyRun(h);
  await h.engine.stop.engage("test");
  const { status, receipt } = await finished;
  expect([status, receipt.children]).toMatchObject(["killed", [{ what: "Python", ended_by: "SIGKILL" }]]);
  expect(isAlive(receipt.children[0].pid)).toBe(false);
  expect(await h.events(id, "code_finished")).toHaveLength(1);
  expect(await h.events(id, "code_cancelled")).toMatchObject([{ stdout: "spinning\n" }]);
  await expect(h.start({ goal: "x" }, ["one"])).rejects.toMatchObject(STOPPED);
});

test("it aborts a model call, even one that ignores its signal", async () => {
  const h = await openHarness();
  const signals = [];
  const { finished, id } = await h.start(
    { goal: "x", resource_bounds: { max_tokens_per_day: 99_999 } },
    { ...listeningModel([]), complete: ({ signal }) => new Promise(() => signals.push(signal)) },
  );
  await until(() => signals[0]);
  void h.engine.stop.engage("test");
  expect(signals[0].aborted).toBe(true);
  expect(await finished).toMatchObject({
    receipt: { in_flight: [{ kind: "model" }] },
    usage: { tokens_basis: "estimated" },
  });
  expect((await h.engine.ledger.view(id)).controls.gauges[0]).toMatchObject({ reserved: 0, basis: "estimated" });
});

test("it voids requests and grants", async () => {
  const h = await openHarness({ files: { "out/a": "", "out/b": "" } });
  const { finished } = await h.start({ goal: "x", agent: FILE_AGENT }, [
    toolCall("delete_file", { path: "a" }),
    toolCall("write_file", { path: "b", content: "" }),
  ]);
  await h.answer({ decision: "grant", node_id: "root", uses: 5, minutes: 5 });
  await h.request();
  await h.engine.stop.engage("test");
  expect((await finished).receipt).toMatchObject({
    voided_requests: [{ summary: "Call write_file" }],
    voided_grants: [{ tool: "delete_file" }],
  });
  expect([h.engine.desk.requests(), h.engine.grants.list()]).toEqual([[], []]);
});

test("a run's own kill leaves the others alone", async () => {
  const h = await openHarness();
  const [first, second] = [await busyRun(h), await h.start({ goal: "x", breakpoints: [{ name: "b" }] }, ["one"])];
  first.run.kill("test");
  await h.answer();
  expect([(await first.finished).status, (await second.finished).status]).toEqual(["killed", "draft"]);
});

test("a STOP file latches every engine, and deleting it re-arms nothing", async () => {
  const h = await openHarness();
  const { finished } = await busyRun(h);
  writeFileSync(join(h.home, "STOP"), "\uFEFFby hand\r\nmore");
  expect((await finished).message).toBe("Stopped: by hand");
  await until(() => h.engine.ledger.readStop());
  rmSync(join(h.home, "STOP"));
  await expect(h.engine.stop.rearm("re-arm", PERSON)).rejects.toThrow("one-way");
  await expect((await openHarness({ home: h.home })).start({ goal: "x" }, ["one"])).rejects.toMatchObject(STOPPED);
});

test("after a restart, a typed confirmation re-arms for new runs and is recorded", async () => {
  const before = await openHarness();
  await before.engine.stop.engage("test");
  const after = await openHarness({ home: before.home });
  await expect(after.engine.stop.rearm("yes", PERSON)).rejects.toThrow("Type re-arm");
  await after.engine.stop.rearm("re-arm", PERSON);
  expect((await after.run({ goal: "x" }, ["one"])).status).toBe("draft");
  expect((await after.allEvents("system")).map(({ kind }) => kind)).toEqual(["stop_engaged", "rearmed"]);
  await expect(before.start({ goal: "x" }, ["one"])).rejects.toMatchObject(STOPPED);
});

test("G6_STOP stops only the process that has it", async () => {
  onTestFinished(() => vi.unstubAllEnvs());
  vi.stubEnv("G6_STOP", "1");
  const h = await openHarness();
  await expect(h.start({ goal: "x" }, ["one"])).rejects.toMatchObject(STOPPED);
  expect([existsSync(join(h.home, "STOP")), await h.engine.ledger.readStop()]).toEqual([false, null]);
});

test("it works without a ledger", async () => {
  const h = await openHarness({
    home: tempDir({ "ledger.db": "not a database, though long enough to be taken for one" }),
  });
  expect(await h.engine.stop.engage("test")).toHaveLength(1);
  expect([h.engine.stop.state.engaged, existsSync(join(h.home, "STOP"))]).toEqual([true, true]);
});
