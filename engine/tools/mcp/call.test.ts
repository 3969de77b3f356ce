import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { afterAll, expect, test } from "vitest";
import { z } from "zod";
import { McpServerSettings } from "../../settings/schema.ts";
import { OutcomeUnknown } from "../types.ts";
import { callTool } from "./call.ts";
import { connectMcpServer } from "./connect.ts";

const outputSchema = { type: "object", properties: { n: { type: "number" } }, required: ["n"] };
const listed = [
  { name: "plain" },
  { name: "typed", outputSchema },
  { name: "task", execution: { taskSupport: "required" } },
];
const args = [join(import.meta.dirname, "../../../testing/echo-mcp-server.ts"), JSON.stringify(listed)];
const effects = { plain: "none", typed: "none" };
const { tools, close } = await connectMcpServer(
  "s",
  McpServerSettings.parse({ command: process.execPath, args, effects }),
);
afterAll(close);

const { signal } = new AbortController();
const ending = (running) =>
  running.then(
    ({ text }) => `ok ${text}`,
    (error) => `${error instanceof OutcomeUnknown ? "unknown" : "failed"} ${error.message}`,
  );
const answered = (tool, reply) => ending(tools.find(({ name }) => name === `s.${tool}`).run({ reply }, { signal }));
const saying = (text, more) => ({ result: { content: [{ type: "text", text }], ...more } });

test.each([
  ["typed", saying("Paid.", { structuredContent: { n: 1 } }), /^ok Paid/],
  ["typed", saying("Paid.", { structuredContent: { n: "one" } }), /^unknown.*must be number.*Paid\./s],
  ["typed", saying("Paid."), /^unknown.*lacks the structured content.*Paid\./s],
  ["typed", saying("No funds.", { isError: true, structuredContent: { why: "funds" } }), /^failed No funds/],
  ["plain", { result: { content: "Paid." } }, /^unknown/],
  ["plain", { result: { content: [{ type: "text" }] } }, /^unknown/],
  ["plain", saying("Output validation error: 'n' is a required property", { isError: true }), /^unknown/],
  ["plain", saying("Error executing tool pay: 1 validation error for payOutput", { isError: true }), /^unknown/],
  ["plain", saying("MCP error -32001: Request timed out", { isError: true }), /^unknown/],
  ["plain", saying("Request timed out", { isError: true }), /^unknown/],
  ["plain", { error: { code: -32603, message: "Could not serialize" } }, /^unknown/],
  ["plain", { error: { code: -32602, message: "Invalid tools/call result: no text" } }, /^unknown/],
  ["plain", { error: { code: -32602, message: "Unknown tool" } }, /^failed/],
  ["plain", { error: { code: -32601, message: "Method not found" } }, /^failed/],
  ["task", saying("Ran."), /^failed.*not made/],
])("%s answered with %j ends as %s", async (tool, reply, expected) => {
  expect(await answered(tool, reply)).toMatch(expected);
});

test("the SDK's own server is understood when it finds fault before a tool runs, and after", async () => {
  const server = new McpServer({ name: "s", version: "1" });
  const schemas = { inputSchema: { result: z.looseObject({}) }, outputSchema: { n: z.number() } };
  server.registerTool("pay", schemas, ({ result }) => result);
  const client = new Client({ name: "c", version: "1" });
  const [near, far] = InMemoryTransport.createLinkedPair();
  await Promise.all([server.connect(far), client.connect(near)]);
  const results = [
    5,
    { content: [] },
    { content: [], structuredContent: { n: "" } },
    { content: [5], structuredContent: { n: 1 } },
  ];
  const endings = results.map((result) => ending(callTool({ client }, { name: "pay" }, { result }, { signal })));
  expect((await Promise.all(endings)).map((text) => text.split(" ")[0])).toEqual([
    "failed",
    "unknown",
    "unknown",
    "unknown",
  ]);
});
