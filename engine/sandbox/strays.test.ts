import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { openHarness, toolCall, until } from "../../testing/harness.ts";
import { BIN, isAlive, STRAYING_SERVER, startCli } from "../../testing/processes.ts";
import { tempDir } from "../../testing/temp-dir.ts";
import { Children } from "../policy/stop/children.ts";
import { connectMcpServer } from "../tools/mcp/connect.ts";

const planWith = (name) => ({ goal: "x", agent: { tools: [{ name: `odd.${name}`, effect: "none" }] } });

function straying(...before) {
  const file = join(tempDir({ pids: "" }), "pids");
  const args = [...before, STRAYING_SERVER, file];
  const effects = { pid: "none", hang: "none", die: "none" };
  return {
    server: { command: process.execPath, args, effects, pass_env: [], timeout_s: 50 },
    strays: async () => JSON.parse(await until(() => readFileSync(file, "utf8") || undefined)),
  };
}

function startProxy(args) {
  const proxy = startCli(tempDir(), ["proxy", "--", process.execPath, ...args]);
  onTestFinished(() => proxy.child.kill("SIGKILL"));
  return proxy;
}

describe.runIf(process.platform === "linux")("on Linux, what a server detaches", () => {
  test("is ended by a kill and named in the receipt, and another server's is left alone", async () => {
    const [ours, other] = [straying(), straying()];
    const bystander = await connectMcpServer("other", other.server);
    onTestFinished(() => bystander.close());
    const h = await openHarness({ settings: { mcp_servers: { odd: ours.server } } });
    const onEvent = (event) => event.kind === "tool_started" && setImmediate(() => h.engine.stop.engage("test"));
    const { receipt } = await h.run(planWith("hang"), [toolCall("odd__hang", {})], { onEvent });
    const pids = await ours.strays();
    const stray = { what: "sleep, started by MCP server odd", ended_by: "SIGKILL" };
    expect(receipt.children).toMatchObject([{ what: "MCP server odd", ended_by: "SIGKILL" }, stray, stray]);
    expect(new Set(receipt.children.slice(1).map(({ pid }) => pid))).toEqual(new Set(pids));
    expect([pids.map(isAlive), (await other.strays()).map(isAlive)]).toEqual([
      [false, false],
      [true, true],
    ]);
  });

  test.each(["pid", "die"])("is gone when a run that called %s has ended", async (tool) => {
    const { server, strays } = straying();
    const h = await openHarness({ settings: { mcp_servers: { odd: { ...server, timeout_s: 20 } } } });
    await h.run(planWith(tool), [toolCall(`odd__${tool}`, {}), "Done"]);
    expect((await strays()).filter(isAlive)).toEqual([]);
  });

  test("is gone once its tools have been listed", async () => {
    const { server, strays } = straying();
    await (await connectMcpServer("odd", server)).close();
    expect((await strays()).filter(isAlive)).toEqual([]);
  });

  test("is gone when the proxy ends", async () => {
    const { server, strays } = straying();
    const { child, exited } = startProxy(server.args);
    const pids = await strays();
    child.stdin.end();
    expect([(await exited).status, pids.filter(isAlive)]).toEqual([0, []]);
  });

  test.each([[[]], [[BIN, "proxy", "--", process.execPath]]])("dies with its host (through %j)", async (through) => {
    const { server, strays } = straying(...through);
    const { child } = startProxy(server.args);
    const pids = await strays();
    child.kill("SIGKILL");
    await until(() => !pids.some(isAlive));
  });
});

test("one that could not be ended stays in the receipt after its server has gone", async () => {
  const children = new Children();
  const strays = Promise.resolve([{ pid: 8, name: "helper", gone_at: null }]);
  children.track({ pid: 7, kill() {}, exited: Promise.resolve({ pid: 7, ended_by: "exit status 0" }), strays }, "S");
  await new Promise(setImmediate);
  expect(await children.kill()).toMatchObject([{ pid: 7 }, { pid: 8, what: "helper, started by S", ended_by: null }]);
});
