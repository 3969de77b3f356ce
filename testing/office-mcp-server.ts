// An MCP server that pays and sends: office-mcp-server.ts FILE [FAILING…]. It appends what it did to FILE, a JSON
// object a line, and fails any call whose invoice or recipient is one of FAILING.
import { appendFileSync } from "node:fs";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import type { CallToolResult } from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";

const [file, ...failing] = process.argv.slice(2);

function perform(deed: object, subject: string, words: string): CallToolResult {
  if (!file || failing.includes(subject))
    return { content: [{ type: "text", text: `The office turned down ${subject}.` }], isError: true };
  appendFileSync(file, `${JSON.stringify(deed)}\n`);
  return { content: [{ type: "text", text: words }] };
}

const server = new McpServer({ name: "office", version: "1" });
server.registerTool(
  "pay",
  { description: "Pays an invoice.", inputSchema: { invoice: z.string(), amount: z.number() } },
  (args) => perform({ tool: "pay", ...args }, args.invoice, `Paid ${args.amount} for ${args.invoice}.`),
);
server.registerTool(
  "send",
  { description: "Sends a message.", inputSchema: { to: z.string(), text: z.string() } },
  (args) => perform({ tool: "send", ...args }, args.to, `Sent to ${args.to}.`),
);
await server.connect(new StdioServerTransport());
