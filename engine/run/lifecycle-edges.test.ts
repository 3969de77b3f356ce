// Faults that take an exact order of moves. lifecycle.model.test.ts tries random ones.

import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { listeningModel, openHarness, openWithSocket, PERSON, toolCall } from "../../testing/harness.ts";
import { HostProcess } from "../../testing/lifecycle/host-process.ts";
import { SETTINGS } from "../../testing/lifecycle/script.ts";
import { tempDir } from "../../testing/temp-dir.ts";
import { deferred } from "../core/deferred.ts";
import { Halt } from "../core/halt.ts";
import type { NewEvent } from "../ledger/events.ts";
import { ledgerPath } from "../ledger/path.ts";
import { AppConnection } from "../outside/socket/connection.ts";
import { readStopFile } from "../policy/stop/stop-file.ts";
import { defineTool } from "../tools/define.ts";
import { Engine } from "./engine.ts";

test("a retry does not go out after a stop that its process slept through", async () => {
  const { engine, home, start } = await openHarness();
  const [backingOff, goOn] = [deferred(), deferred()];
  const scripted = listeningModel(["Done"]);
  const { finished } = await start(
    { goal: "Try twice" },
    {
      ...scripted,
      async complete(request) {
        backingOff.resolve();
        await goOn.promise;
        await request.beforeRetry?.();
        return scripted.complete(request);
      },
    },
  );
  await backingOff.promise;
  // As a suspended process finds it: STOP has come and gone, and only the ledger tells.
  const other = await Engine.open({ host: "cli", home });
  onTestFinished(() => other.close());
  await other.ledger.appendToSystem({ kind: "stop_engaged", reason: "a drill" });
  await other.ledger.appendToSystem({ kind: "rearmed", ...PERSON });
  goOn.resolve();
  expect((await finished).status).toBe("killed");
  expect(scripted.asked).toEqual([]);
  expect(engine.stop.state.engaged).toBe(true);
});

test("a crash records each note that its agent had yet to read as missed, once", async () => {
  const home = join(tempDir({ "home/settings.json": JSON.stringify(SETTINGS) }), "home");
  const host = new HostProcess();
  onTestFinished(() => host.crash());
  await host.ask("open", home, "cli");
  const id = await host.ask("start", false, null);
  await host.ask("rest");
  await host.ask("steer", id, { type: "note", text: "Read" });
  await host.ask("reply", id, { reply: "nonsense", ticket: "1" });
  await host.ask("rest");
  await host.ask("steer", id, { type: "note", text: "For another task", node_id: "root.2" });
  await host.ask("steer", id, { type: "note", text: "Unread" });
  await host.crash();
  const { events } = await openHarness({ home });
  expect(await events(id, "note_missed")).toMatchObject([
    { text: "For another task", node_id: "root.2" },
    { text: "Unread", node_id: "root.0" },
  ]);
});

test("a yes from before a pause is no Step in it", async () => {
  const { start, request, answer } = await openHarness();
  let payments = 0;
  const pay = defineTool({
    name: "pay",
    description: "",
    effect: "pay",
    parameters: z.object({}),
    run: () => `Payment ${++payments}`,
  });
  const agent = { tools: [{ name: "pay", effect: "pay" }], permissions: { network: true } };
  const { run } = await start({ goal: "Pay", agent }, [toolCall("pay", {}), "Done"], { tools: [pay] });
  await request();
  run.steering.apply({ type: "add_breakpoint", node_id: "root" }, PERSON);
  expect((await answer()).kind).toBe("tool_call");
  expect((await request()).kind).toBe("breakpoint");
  run.steering.apply({ type: "pause" }, PERSON);
  await answer();
  expect(await request()).toMatchObject({ kind: "step", action: { type: "tool" } });
  expect(payments).toBe(0);
  await answer();
  expect(await request()).toMatchObject({ kind: "step", action: { type: "model" } });
  expect(payments).toBe(1);
});

test("a continuation that ends as it starts still hands on the pause and the breakpoints", async () => {
  const plan = { goal: "Count" };
  const first = await openHarness();
  const { run } = await first.start(plan, ["Done"], { pausedBy: PERSON });
  run.steering.apply({ type: "add_breakpoint", node_id: "root" }, PERSON);
  await first.engine.close();

  const { engine, start, planOf } = await openHarness({ home: first.home, dir: first.dir });
  const closing = new Halt("G6_E_INTERRUPTED", "Holdpoint was closed during the run.");
  const onEvent = ({ run_id }: { run_id: string }): void =>
    queueMicrotask(() => engine.runs.get(run_id)?.halt(closing));
  await expect(start(plan, ["Done"], { continues: run.id, onEvent })).rejects.toBe(closing);
  const [second] = await engine.ledger.runs();
  const { continuation } = await engine.prepare(planOf(plan), { continues: second?.run_id });
  expect(continuation.earlier).toMatchObject({ paused_by: PERSON, breakpoints: [{ node_id: "root" }] });
});

test("a process suspended inside a write holds up no kill, and is named as the likely cause", async () => {
  const { engine, home, start, request } = await openHarness();
  const { run, finished } = await start({ goal: "Wait" }, ["Done"], { pausedBy: PERSON });
  await request();
  const suspended = new Sqlite(ledgerPath(home)).exec("BEGIN IMMEDIATE");
  onTestFinished(() => void suspended.close());
  run.steering.apply({ type: "note", text: "Wait" }, PERSON);
  const written = run.written().catch(String);
  const engaged = engine.stop.engage("a drill");
  expect(run.signal.aborted).toBe(true);
  expect(readStopFile(home)).toBe("a drill");
  expect(await written).toContain("Ctrl-Z");
  suspended.exec("ROLLBACK");
  expect(await engaged).toEqual([]);
  expect((await finished).status).toBe("killed");
  expect((await engine.ledger.stopReceipt()).runs).toMatchObject([{ run_id: run.id }]);
});

test("a host that slept through a stop opens no run for an outside agent", async () => {
  const { engine, home } = await openWithSocket();
  const other = await Engine.open({ host: "cli", home });
  onTestFinished(() => other.close());
  await other.ledger.appendToSystem({ kind: "stop_engaged", reason: "a drill" });
  await other.ledger.appendToSystem({ kind: "rearmed", ...PERSON });
  const socket = await AppConnection.open(home);
  onTestFinished(() => socket.close());
  const call = { title: "Claude Code", cwd: tempDir(), tool: "Read", arguments: { file_path: "a.txt" } };
  const { verdict } = await socket.request("call", { source: "hook", session: "new", call_id: "1", ...call });
  expect(verdict).toBe("halted");
  // A killed run would shut this conversation out for good, and be listed in the next stop's receipt.
  expect(await engine.ledger.runs()).toEqual([]);
});

test("a note is recorded as missed when the turn that held it is never sent", async () => {
  const { engine, start, request, events } = await openHarness();
  const onEvent = ({ kind, run_id }: NewEvent): void => {
    if (kind === "model_called") queueMicrotask(() => engine.runs.get(run_id)?.kill("a drill"));
  };
  const { run, model, finished } = await start({ goal: "Count" }, ["Done"], { pausedBy: PERSON, onEvent });
  await request();
  run.steering.apply({ type: "note", text: "Count twice" }, PERSON);
  run.steering.apply({ type: "resume" }, PERSON);
  await finished;
  expect(model.asked).toEqual([]);
  expect(await events(run.id, "note_missed")).toMatchObject([{ text: "Count twice" }]);
});
