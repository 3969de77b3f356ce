// The kill switch, where the run is another process's.
import { execFileSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { FILE_AGENT, openHarness, openWithSocket, PERSON, toolCall, until } from "../../testing/harness.ts";
import { settingsFor, startModelServer } from "../../testing/model-server.ts";
import { startCli } from "../../testing/processes.ts";
import { defineTool } from "../tools/define.ts";

/** `holdpoint run`, on a model that gives these replies. */
async function atCommandLine(h, plan, replies) {
  const server = await startModelServer([...replies]);
  onTestFinished(() => server.close());
  writeFileSync(join(h.home, "settings.json"), settingsFor(server));
  const started = startCli(h.home, ["run", h.planOf(plan).path, "--live", "--json"]);
  onTestFinished(() => void started.child.kill("SIGKILL"));
  return { ...started, server };
}

const HANGS = [{ text: "Thinking", afterwards: "hang" }];

async function rearm(home) {
  const { engine } = await openHarness({ home });
  await engine.stop.rearm("re-arm", PERSON);
}

test("a run that sleeps through a stop and a re-arming is dead when it wakes", async () => {
  const h = await openHarness();
  const { child, exited, server } = await atCommandLine(h, { goal: "Sleeper" }, HANGS);
  await until(() => server.requests[0]);
  child.kill("SIGSTOP");
  await h.engine.stop.engage("test");
  expect(await h.engine.ledger.stopReceipt()).toMatchObject({ runs: [], unanswered: [{ title: "Sleeper" }] });
  await rearm(h.home);
  child.kill("SIGCONT");
  expect(JSON.parse((await exited).stdout).status).toBe("killed");
  expect(await h.engine.ledger.stopReceipt()).toMatchObject({ runs: [{ title: "Sleeper" }], unanswered: [] });
});

test("Ctrl-Z waits for a write to end, so that no sleeper holds the ledger's lock", async () => {
  const h = await openHarness();
  const { child, server } = await atCommandLine(h, { goal: "x" }, HANGS);
  await until(() => server.requests[0]);
  const other = new Sqlite(join(h.home, "ledger.db"));
  onTestFinished(() => void other.close());
  const state = () => execFileSync("ps", ["-o", "stat=", "-p", `${child.pid}`], { encoding: "utf8" }).trim()[0];
  // With the lock held here, the end of the run is a write that cannot finish yet.
  other.exec("BEGIN IMMEDIATE");
  child.kill("SIGINT");
  await server.requests[0].closed;
  child.kill("SIGTSTP");
  const before = Array.from({ length: 10 }, state);
  other.exec("COMMIT");
  await until(() => state() === "T");
  expect(before).not.toContain("T");
  await h.engine.stop.engage("test");
  expect(await h.engine.ledger.readStop()).toMatchObject({ reason: "test" });
});

test("a run whose process dies before it hears of a stop is killed, not left to be continued", async () => {
  const h = await openHarness();
  const plan = { goal: "x", resource_bounds: { max_tokens_per_day: 99_999 } };
  const { child, exited, server } = await atCommandLine(h, plan, HANGS);
  await until(() => server.requests[0]);
  child.kill("SIGSTOP");
  await h.engine.stop.engage("test");
  child.kill("SIGKILL");
  await exited;
  await h.engine.ledger.recover();
  const [{ run_id, status }] = await h.engine.ledger.runs();
  expect([status, (await h.engine.ledger.view(run_id)).controls.gauges[0].reserved]).toEqual(["killed", 0]);
});

test("the receipt holds every process's runs and the call in flight, and outlives a restart", async () => {
  const h = await openHarness();
  const own = await h.start({ goal: "Killed by itself", breakpoints: [{ name: "b" }] }, []);
  own.run.kill("test");
  await own.finished;
  const { exited, server } = await atCommandLine(h, { goal: "Elsewhere" }, HANGS);
  await until(() => server.requests[0]);
  const sending = Promise.withResolvers();
  const mail = defineTool({
    name: "mail",
    description: "Sends mail.",
    effect: "send",
    parameters: z.object({ to: z.string() }),
    run: () => new Promise(() => sending.resolve()),
  });
  const agent = { tools: [{ name: "mail", effect: "send" }], permissions: { network: true } };
  const { finished } = await h.start({ goal: "Here", agent }, [toolCall("mail", { to: "ada" })], { tools: [mail] });
  await h.answer();
  await sending.promise;
  await h.engine.stop.engage("test");
  await Promise.all([finished, exited]);
  await h.engine.close();
  expect(await (await openHarness({ home: h.home })).engine.ledger.stopReceipt()).toMatchObject({
    runs: [
      { title: "Elsewhere", in_flight: [{ kind: "model" }] },
      { title: "Here", in_flight: [{ kind: "tool", summary: expect.stringContaining("ada") }] },
    ],
    unanswered: [],
  });
});

test("an app that was stopped still answers and stops the runs that began after a re-arming", async () => {
  const h = await openWithSocket({ files: { "out/a": "", "out/b": "" } });
  await h.engine.stop.engage("first");
  await rearm(h.home);
  await until(() => h.engine.stop.state.rearmed);
  expect(h.engine.stop.state).toMatchObject({ engaged: true, standing: false, rearmed: PERSON });
  await expect(h.start({ goal: "x" }, ["A"])).rejects.toMatchObject({ code: "G6_E_STOPPED" });

  const deletes = ["a", "b"].map((path) => ({ calls: [{ name: "delete_file", arguments: { path } }] }));
  const { exited } = await atCommandLine(h, { goal: "x", agent: FILE_AGENT }, deletes);
  await h.answer();
  await until(() => !existsSync(join(h.dir, "out/a")));
  await h.request();
  await h.engine.stop.engage("second");
  expect(JSON.parse((await exited).stdout).status).toBe("killed");
  expect(h.engine.stop.state).toMatchObject({ standing: true, reason: "second", rearmed: null });
  expect(existsSync(join(h.dir, "out/b"))).toBe(true);
});
