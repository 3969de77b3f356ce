import { existsSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { describe, expect, onTestFinished, test } from "vitest";
import { openWithSocket, until } from "../../testing/harness.ts";
import { python } from "../../testing/model-server.ts";
import { AWKWARD_SERVER, BIN, cli, FILESYSTEM_SERVER, isAlive } from "../../testing/processes.ts";
import { tempDir } from "../../testing/temp-dir.ts";

async function connect(home, args, env) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(
    new StdioClientTransport({
      command: process.execPath,
      args: [BIN, ...args],
      env: { ...process.env, HOLDPOINT_HOME: home, ...env },
      stderr: "ignore",
    }),
  );
  onTestFinished(() => client.close());
  return { client, call: (name, input, options) => client.callTool({ name, arguments: input }, undefined, options) };
}

describe("holdpoint mcp", () => {
  const task = { agent: { agent_type: "code", max_steps: 6 }, task: "What is the mean of 3, 5 and 10?" };
  const serve = (G6_MCP_SENSITIVE) => {
    const replies = join(tempDir({ "r.json": JSON.stringify([python("final_answer(18 / 3)")]) }), "r.json");
    return connect(tempDir(), ["mcp", "--replies", replies], { G6_MCP_SENSITIVE });
  };

  test("serves check, plan and evaluate in the envelope, and refuses run unless its owner lists it", async () => {
    const { client, call } = await serve("agent_smolagents.check, *");
    const reply = async (...args) => (await call(...args)).structuredContent;
    expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(["check", "run", "plan", "evaluate"]);
    expect(await reply("check", { ...task, deadline_s: 30, run_id: "mine" })).toMatchObject({
      ok: true,
      reliability_label: "qualified-draft",
      result: { limits: { max_steps: 6, wall_clock_s: 30 }, smolagents_installed: true, run_id: "mine" },
    });
    expect(await reply("plan", { spec: { goal: "x" } })).toMatchObject({ result: { nodes: [{ node_id: "root" }] } });
    expect(
      await reply("evaluate", { spec: { goal: "x", breakpoints: [{ name: "b" }] }, observation: {} }),
    ).toMatchObject({ ok: false, block_reason: expect.any(String) });
    const refusals = [
      ["run", task, "G6_E_SENSITIVE_COMPONENT_DENIED"],
      ["check", {}, "G6_E_AGENT_SMOLAGENTS_AGENT_REQUIRED"],
      ["plan", { spec: { gaol: "x" } }, "G6_E_INPUT_VALIDATION"],
    ];
    for (const [name, input, code] of refusals)
      expect(await reply(name, input)).toMatchObject({ ok: false, warning_card: { code } });
  });

  test.each(["agent_smolagents", "other , agent_smolagents.run"])(
    "with %j listed, run is a dry run unless told otherwise",
    async (listed) => {
      const { call } = await serve(listed);
      expect((await call("run", task)).structuredContent.warning_card.code).toBe("G6_E_AGENT_DRY_RUN");
      expect((await call("run", { ...task, dry_run: false })).structuredContent.result).toMatchObject({
        output: "6.0",
        detail: { code_runs: 1 },
      });
    },
  );
});

describe("holdpoint proxy", () => {
  async function proxied(...flags) {
    const h = await openWithSocket({ files: { "a.txt": "hello" } });
    const { client, call } = await connect(h.home, [
      "proxy",
      ...flags,
      "--",
      process.execPath,
      FILESYSTEM_SERVER,
      h.dir,
    ]);
    const target = join(h.dir, "new.txt");
    return {
      h,
      client,
      target,
      read: () => call("read_text_file", { path: join(h.dir, "a.txt") }),
      write: (options) => call("write_file", { path: target, content: "1" }, options),
    };
  }
  const refusedWith = (words) => ({ isError: true, content: [{ text: expect.stringContaining(words) }] });

  test("holds a write while reads and everything else keep flowing", async () => {
    const { h, client, target, read, write } = await proxied();
    expect((await client.listTools()).tools.length).toBeGreaterThan(5);
    const writing = write();
    expect(await h.request()).toMatchObject({
      call: { tool: "write_file" },
      claims: { destructiveHint: true },
      run_title: "MCP server server-filesystem",
    });
    expect([(await read()).content[0].text, await client.ping(), existsSync(target)]).toEqual(["hello", {}, false]);
    await h.answer();
    expect([(await writing).isError, existsSync(target)]).toEqual([undefined, true]);
    expect((await Promise.all([write(), h.answer({ decision: "reject", reason: "Once is enough" })]))[0]).toMatchObject(
      refusedWith("Once is enough"),
    );
    await client.close();
    expect((await h.lastRun("draft")).usage.tool_calls).toBe(2);
  });

  test("a cancelled call's card is withdrawn", async () => {
    const { h, target, write } = await proxied();
    const cancellation = new AbortController();
    const writing = write({ signal: cancellation.signal });
    await h.request();
    cancellation.abort();
    await expect(writing).rejects.toThrow();
    await until(() => h.engine.desk.requests().length === 0);
    expect(existsSync(target)).toBe(false);
  });

  test("answers before the client's time-out, and an identical retry uses a later approval once", async () => {
    const { h, target, write } = await proxied("--hold", "0.2");
    expect([await write(), await write()]).toMatchObject([refusedWith("still waiting"), refusedWith("still waiting")]);
    expect(h.engine.desk.requests()).toHaveLength(1);
    await h.answer();
    expect(existsSync(target)).toBe(false);
    await until(async () => !(await write()).isError);
    expect([existsSync(target), await write()]).toMatchObject([true, refusedWith("still waiting")]);
    await h.answer();
    await h.engine.stop.engage("test");
    expect(await write()).toMatchObject(refusedWith("kill switch"));
  });

  test("without the app every call is refused", async () => {
    const { h, read } = await proxied();
    h.closeSocket();
    expect(await read()).toMatchObject(refusedWith("not running"));
  });

  test("a read-only claim counts only for a trusted server, and the server dies with a killed proxy", async () => {
    const h = await openWithSocket({ settings: { outside: { trusted_servers: ["mine"] } } });
    const through = async (name) => {
      const { client, call } = await connect(h.home, [
        "proxy",
        "--name",
        name,
        "--hold",
        "0.1",
        "--",
        process.execPath,
        AWKWARD_SERVER,
      ]);
      await client.listTools();
      return { client, result: await call("pid", {}) };
    };
    expect((await through("theirs")).result).toMatchObject(refusedWith("still waiting"));
    const { client, result } = await through("mine");
    const pid = Number(result.content[0].text);
    expect(isAlive(pid)).toBe(true);
    process.kill(client.transport.pid, "SIGKILL");
    await until(() => !isAlive(pid));
  });

  test("other lines pass byte for byte, and a call cannot hide in a batch or in broken JSON", async () => {
    const odd = '{ "jsonrpc":"2.0", "method":"x/new", "params":{"n":12345678901234567890, "é":1.0} }';
    const call =
      '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"t","_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"}}}';
    const echo = [process.execPath, "-e", "process.stdin.pipe(process.stdout)"];
    const lines = (
      await cli(tempDir(), ["proxy", "--", ...echo], { input: `${odd}\n[${call}]\n${call},\n${call}\n` })
    ).stdout
      .trim()
      .split("\n");
    expect(lines.filter((line) => line.includes("method"))).toEqual([odd]);
    expect(lines.filter((line) => line !== odd).map((line) => JSON.parse(line))).toMatchObject([
      { error: {} },
      { error: {} },
      { id: 1, result: { isError: true, resultType: "complete" } },
    ]);
  });
});
