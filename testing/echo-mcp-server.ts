// An MCP server with no SDK to tidy what it says: echo-mcp-server.ts TOOLS, a JSON list of tool definitions. A call is
// answered with its own argument `reply`, which holds a `result` or an `error`, or else with what the server was given.
import { createInterface } from "node:readline";

const tools = JSON.parse(process.argv[2] ?? "[]").map((tool: object) => ({ inputSchema: { type: "object" }, ...tool }));
const send = (message: object): boolean => process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
const serverInfo = { name: "echo", version: "1" };

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (method === "initialize")
    send({ id, result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo } });
  else if (method === "tools/list") send({ id, result: { tools } });
  else if (method === "tools/call") {
    const text = JSON.stringify({ tool: params.name, arguments: params.arguments });
    send({ id, ...(params.arguments.reply ?? { result: { content: [{ type: "text", text }] } }) });
  }
}
