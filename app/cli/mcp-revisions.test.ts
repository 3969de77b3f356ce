import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished, test } from "vitest";
import { openWithSocket } from "../../testing/harness.ts";
import { BIN, MODERN_SERVER } from "../../testing/processes.ts";
import { tempDir } from "../../testing/temp-dir.ts";

async function connect(home, args, mode = { pin: "2026-07-28" }) {
  const client = new Client(
    { name: "test", version: "1" },
    { versionNegotiation: { mode }, capabilities: { roots: {} } },
  );
  const env = { ...process.env, HOLDPOINT_HOME: home };
  await client.connect(new StdioClientTransport({ command: process.execPath, args: [BIN, ...args], env }));
  onTestFinished(() => client.close());
  return client;
}
const proxying = (...server) => ["proxy", "--name", "s", "--", process.execPath, ...server];
const passing = (...tools) => ({ settings: { rules: tools.map((tool) => ({ tool: `s.${tool}`, action: "pass" })) } });
async function statuses(h, client) {
  await client.close();
  const { run_id } = await h.lastRun("draft");
  return (await h.events(run_id, "tool_finished")).map(({ status }) => status);
}

test("holdpoint mcp serves a client of 2026-07-28", async () => {
  const client = await connect(tempDir(), ["mcp"]);
  expect((await client.listTools()).tools).toHaveLength(4);
  const { structuredContent } = await client.callTool({ name: "plan", arguments: { spec: { goal: "x" } } });
  expect(structuredContent).toMatchObject({ result: { nodes: [{ node_id: "root" }] } });
});

test("the proxy gates calls of 2026-07-28, and one that asks for the roots is one call", async () => {
  const h = await openWithSocket(passing("roots", "garble"));
  const client = await connect(h.home, proxying(MODERN_SERVER));
  const uri = pathToFileURL(h.dir).href;
  client.setRequestHandler("roots/list", () => ({ roots: [{ uri }] }));
  expect((await client.callTool({ name: "roots" })).content[0].text).toBe(uri);
  await client.callTool({ name: "garble" });
  const paying = client.callTool({ name: "pay", arguments: { region: "a" } });
  await h.answer({ decision: "reject", reason: "Not today" });
  expect(await paying).toMatchObject({ isError: true, content: [{ text: expect.stringContaining("Not today") }] });
  expect(await statuses(h, client)).toEqual(["ok", "unknown", "rejected"]);
});

test("behind the proxy, an error that may have come after the tool ran is of unknown outcome", async () => {
  const h = await openWithSocket(passing("t"));
  const client = await connect(
    h.home,
    proxying(join(import.meta.dirname, "../../testing/echo-mcp-server.ts")),
    "legacy",
  );
  const failing = (text) => ({ result: { isError: true, content: [{ type: "text", text }] } });
  const endings = [
    [{ error: { code: -32603, message: "Could not serialize" } }, "unknown"],
    [{ error: { code: -32602, message: "Invalid tools/call result: no text" } }, "unknown"],
    [failing("Output validation error: n"), "unknown"],
    [{ error: { code: -32602, message: "Unknown tool" } }, "failed"],
    [failing("No funds."), "failed"],
  ];
  for (const [reply] of endings) await client.callTool({ name: "t", arguments: { reply } }).catch(() => {});
  expect(await statuses(h, client)).toEqual(endings.map(([, status]) => status));
});
