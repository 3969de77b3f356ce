import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { awkwardServer } from "../../testing/awkward-mcp-server.ts";
import { openHarness, toolCall } from "../../testing/harness.ts";
import { AWKWARD_SERVER, FILESYSTEM_SERVER, isAlive } from "../../testing/processes.ts";
import { tempDir } from "../../testing/temp-dir.ts";
import { McpServerSettings } from "../settings/schema.ts";
import { defineTool } from "../tools/define.ts";
import { listTools } from "../tools/mcp/listing.ts";
import { WORKSPACE } from "../tools/mcp/workspace.ts";

const planWith = (names, permissions) => ({
  goal: "Use tools",
  agent: { tools: names.map((name) => ({ name, effect: "none" })), permissions },
});
const awkward = (more) => ({
  mcp_servers: {
    odd: {
      command: process.execPath,
      args: [AWKWARD_SERVER],
      effects: { pid: "none", hang: "none", die: "none", fail: "none" },
      ...more,
    },
  },
});

test("the real filesystem server works behind the gate", async () => {
  const dir = tempDir({ "out/note.txt": "hello", "beside.txt": "not for the agent" });
  const server = {
    command: process.execPath,
    args: [FILESYSTEM_SERVER, dir],
    effects: { read_text_file: "read", write_file: "write" },
  };
  const h = await openHarness({ dir, settings: { mcp_servers: { fs: server } } });
  const { finished, model, id } = await h.start(
    planWith(["fs.read_text_file", "fs.write_file", "fs.list_directory"], {
      workspace: "out",
      read_files: true,
      write_files: true,
    }),
    [
      toolCall("fs__read_text_file", { path: "note.txt" }),
      toolCall("fs__read_text_file", { path: "../beside.txt" }),
      toolCall("fs__read_text_file", { path: 5 }),
      toolCall("fs__write_file", { path: "note.txt", content: "changed" }),
      toolCall("fs__list_directory", { path: "." }),
      "Done",
    ],
  );
  expect(await h.answer()).toMatchObject({ effect: "write", diff: expect.stringContaining("+changed") });
  expect(await h.answer()).toMatchObject({
    effect: null,
    rule: { code: "G6_E_AGENT_HELD_UNCLASSIFIED" },
    claims: { readOnlyHint: true },
  });
  expect((await finished).status).toBe("draft");
  expect(model.asked[0].tools.map(({ name }) => name)).toContain("fs__read_text_file");
  expect((await h.events(id, "tool_finished")).map(({ told }) => told)).toEqual([
    "hello",
    expect.stringContaining("OUTSIDE_WORKSPACE"),
    expect.stringContaining("INPUT_VALIDATION"),
    expect.stringContaining("note.txt"),
    expect.stringContaining("note.txt"),
  ]);
  expect(readFileSync(join(dir, "out/note.txt"), "utf8")).toBe("changed");
});

test("paged lists are read, and a failure, a time-out and a death each end as one result", async () => {
  const h = await openHarness({ settings: awkward({ timeout_s: 4 }) });
  const names = ["fail", "hang", "die", "pid"];
  const { status, id } = await h.run(planWith(names.map((name) => `odd.${name}`)), [
    ...names.map((name) => toolCall(`odd__${name}`, {})),
    "Done",
  ]);
  expect((await h.events(id, "tool_finished")).map((event) => event.status)).toEqual([
    "failed",
    "unknown",
    "unknown",
    "failed",
  ]);
  expect(status).toBe("draft");
});

test("a kill ends the server, and lists the call that was in flight", async () => {
  const h = await openHarness({ settings: awkward() });
  const killAtCall = (event) => event.kind === "tool_started" && setImmediate(() => h.engine.stop.engage("test"));
  const { receipt } = await h.run(planWith(["odd.hang"]), [toolCall("odd__hang", {})], { onEvent: killAtCall });
  expect(receipt).toMatchObject({
    children: [{ what: "MCP server odd", ended_by: "SIGKILL" }],
    in_flight: [{ kind: "tool" }],
  });
  expect(isAlive(receipt.children[0].pid)).toBe(false);
});

test("a server that cannot start, or lacks the tool, blocks before the model is asked", async () => {
  for (const [more, name] of [
    [{ args: ["-e", "process.exit(1)"] }, "odd.pid"],
    [{}, "odd.absent"],
  ]) {
    const { code, model } = await (await openHarness({ settings: awkward(more) })).run(planWith([name]), ["Done"]);
    expect([code, model.asked.length]).toEqual(["G6_E_AGENT_SMOLAGENTS_TOOL_MISSING", 0]);
  }
});

test("a server over streamable HTTP works too", async () => {
  const http = createServer(async (request, response) => {
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await awkwardServer().connect(transport);
    await transport.handleRequest(request, response);
  }).listen(0, "127.0.0.1");
  await once(http, "listening");
  onTestFinished(() => http.close().closeAllConnections());
  const h = await openHarness({
    settings: {
      mcp_servers: { web: { url: `http://127.0.0.1:${http.address().port}/mcp`, effects: { pid: "none" } } },
    },
  });
  const { id } = await h.run(planWith(["web.pid"]), [toolCall("web__pid", {}), "Done"]);
  expect(await h.events(id, "tool_finished")).toMatchObject([{ status: "ok", told: String(process.pid) }]);
});

const echo = (tools, more) => ({
  command: process.execPath,
  args: [join(import.meta.dirname, "../../testing/echo-mcp-server.ts"), JSON.stringify(tools)],
  ...more,
});

test("a payment with a bad result is not made again unasked", async () => {
  const bank = echo([{ name: "pay", outputSchema: { type: "object" } }], { effects: { pay: "pay" } });
  const h = await openHarness({ settings: { mcp_servers: { bank }, rules: [{ tool: "bank.pay", action: "pass" }] } });
  const pay = toolCall("bank__pay", { invoice: "A" });
  const { finished, id } = await h.start(planWith(["bank.pay"], { network: true }), [pay, pay, "Done"]);
  expect((await h.answer({ decision: "reject", reason: "No." })).rule.code).toBe("G6_E_AGENT_HELD_OUTCOME_UNKNOWN");
  await finished;
  expect((await h.events(id, "tool_finished")).map(({ status }) => status)).toEqual(["unknown", "rejected"]);
});

test("a caller's own tool that runs and returns nothing usable is of unknown outcome too", async () => {
  const tools = [defineTool({ name: "own", description: "", effect: "none", parameters: z.object({}), run() {} })];
  const h = await openHarness();
  const { id } = await h.run(planWith(["own"]), [toolCall("own", {}), "Done"], { tools });
  expect(await h.events(id, "tool_finished")).toMatchObject([{ status: "unknown" }]);
});

test("a tool with a long name and a tuple is called by the name that the model is offered", async () => {
  const name = "find_".repeat(15);
  const inputSchema = { type: "object", properties: { at: { prefixItems: [{ type: "number" }], items: false } } };
  const h = await openHarness({
    settings: { mcp_servers: { s: echo([{ name, inputSchema }], { effects: { [name]: "none" } }) } },
  });
  const plan = planWith([`s.${name}`]);
  const offered = (await h.run(plan, ["Done"])).model.asked[0].tools[0].name;
  expect(offered).toHaveLength(64);
  const { id } = await h.run(plan, [toolCall(offered, { at: [1] }), "Done"]);
  expect(await h.events(id, "tool_finished")).toMatchObject([
    { told: JSON.stringify({ tool: name, arguments: { at: [1] } }) },
  ]);
});

const FILES = { workspace: "out", read_files: true, write_files: true };
const taking = (name, ...keys) => ({
  name,
  inputSchema: { type: "object", properties: Object.fromEntries(keys.map((key) => [key, { type: "string" }])) },
});
const sent = (tool, args) => JSON.stringify({ tool, arguments: args });
const toldIn = async (h, id) => (await h.events(id, "tool_finished")).map(({ told }) => told);

test("a read tool with no argument for a path runs, and is no way out of the workspace", async () => {
  const s = echo([taking("find", "query"), taking("list", "path")], { effects: { find: "read", list: "read" } });
  const h = await openHarness({ settings: { mcp_servers: { s } }, files: { "out/.env": "A=1", "beside.txt": "" } });
  const queries = [
    "tide tables",
    "/api/users",
    "../beside.txt",
    join(h.dir, "beside.txt"),
    `file://${h.home}/settings.json`,
    ".env",
  ];
  const plan = planWith(["s.find", "s.list"], FILES);
  const { finished, id } = await h.start({ ...plan, agent: { ...plan.agent, max_steps: 10 } }, [
    ...queries.map((query) => toolCall("s__find", { query })),
    toolCall("s__list", {}),
    "Done",
  ]);
  expect((await h.answer()).rule.code).toBe("G6_E_AGENT_HELD_SECRET");
  await finished;
  expect(await toldIn(h, id)).toEqual([
    sent("find", { query: "tide tables" }),
    sent("find", { query: "/api/users" }),
    ...Array(3).fill(expect.stringContaining("OUTSIDE_WORKSPACE")),
    sent("find", { query: ".env" }),
    expect.stringContaining("PATHS_REQUIRED"),
  ]);
});

test("with local_files false a path is sent as written, and a write is held", async () => {
  const s = echo([taking("get", "path"), taking("put", "path", "content")], {
    local_files: false,
    effects: { get: "read", put: "write" },
  });
  const h = await openHarness({ settings: { mcp_servers: { s } } });
  const calls = [
    ["get", { path: "README.md" }],
    ["get", { path: "/docs/.env" }],
    ["get", {}],
    ["put", { path: "new.md", content: "x" }],
  ];
  const { finished, id } = await h.start(planWith(["s.get", "s.put"], FILES), [
    ...calls.map(([tool, args]) => toolCall(`s__${tool}`, args)),
    "Done",
  ]);
  expect((await h.answer()).rule.code).toBe("G6_E_AGENT_HELD_EFFECT");
  await finished;
  expect(await h.events(id, "tool_finished")).toMatchObject(
    calls.map(([tool, args]) => ({ told: sent(tool, args), bytes_written: 0 })),
  );
});

const filesystem = (args, more) => ({
  command: process.execPath,
  args: [FILESYSTEM_SERVER, ...args],
  effects: { read_text_file: "read" },
  ...more,
});
const readNote = (path) => toolCall("fs__read_text_file", { path });

test.each([[["."]], [[]], [[WORKSPACE]], [["."], { cwd: WORKSPACE }]])(
  "the filesystem server given %j %j follows each task's workspace",
  async (args, more) => {
    const files = { "a/note.txt": "first", "b $& é/note.txt": "second" };
    const h = await openHarness({ files, settings: { mcp_servers: { fs: filesystem(args, more) } } });
    const subtasks = ["a", "b $& é"].map((workspace) => ({
      ...planWith(["fs.read_text_file"], { ...FILES, workspace }),
      goal: `Read in ${workspace}`,
    }));
    const { id } = await h.run({ goal: "Read", subtasks }, [
      readNote("note.txt"),
      "Done",
      readNote("note.txt"),
      "Done",
    ]);
    expect(await toldIn(h, id)).toEqual(["first", "second"]);
  },
);

test("a server that was given a narrower folder is not widened to the workspace", async () => {
  const dir = tempDir({ "out/public/note.txt": "open", "out/note.txt": "closed" });
  const h = await openHarness({ dir, settings: { mcp_servers: { fs: filesystem([join(dir, "out/public")]) } } });
  const { id } = await h.run(planWith(["fs.read_text_file"], FILES), [
    readNote("public/note.txt"),
    readNote("note.txt"),
    "Done",
  ]);
  expect(await toldIn(h, id)).toEqual(["open", expect.stringContaining("Access denied")]);
});

test("a server that names the workspace lists its tools outside a run", async () => {
  const tools = await listTools("fs", McpServerSettings.parse(filesystem([WORKSPACE], { cwd: WORKSPACE })));
  expect(tools.map(({ name }) => name)).toContain("fs.read_text_file");
});

test("a picture is recorded with its result, a failed one too", async () => {
  const h = await openHarness({
    settings: { mcp_servers: { s: echo([{ name: "look" }], { effects: { look: "none" } }) } },
  });
  const content = [{ type: "image", mimeType: "image/gif", data: "R0lGODlh" }];
  const calls = [{ content }, { content, isError: true }, {}].map((result) =>
    toolCall("s__look", { reply: { result } }),
  );
  const { id } = await h.run(planWith(["s.look"]), [...calls, "Done"]);
  const kept = [{ mime_type: "image/gif", base64: "R0lGODlh" }];
  expect((await h.events(id, "tool_finished")).map(({ pictures }) => pictures)).toEqual([kept, kept, undefined]);
});
