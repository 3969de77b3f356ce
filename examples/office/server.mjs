// A pretend bank as an MCP server, for the back-office template: node server.mjs FILE
// No money moves. Each attempt is added to FILE as a line of JSON. So that there is a failure to retry, it turns down
// the first attempt at an invoice whose number ends in 7. It would pay an invoice twice: `once_by` guards against that.
import { appendFileSync, readFileSync } from "node:fs";
import { McpServer } from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const [file] = process.argv.slice(2);
if (!file) {
  console.error("Name the file in which to keep the payments.");
  process.exit(2);
}
appendFileSync(file, "");

function pay({ invoice, supplier, amount }) {
  const attempts = readFileSync(file, "utf8")
    .split("\n")
    .filter((line) => line.trim());
  const paid = !invoice.endsWith("7") || attempts.some((line) => JSON.parse(line).invoice === invoice);
  appendFileSync(file, `${JSON.stringify({ invoice, supplier, amount, paid })}\n`);
  const text = paid ? `Paid ${amount} to ${supplier} for ${invoice}.` : "The bank is busy. Nothing was paid.";
  return { content: [{ type: "text", text }], isError: !paid };
}

const server = new McpServer({ name: "office", version: "1" });
const inputSchema = z.object({ invoice: z.string(), supplier: z.string(), amount: z.number().positive() });
server.registerTool("pay", { description: "Pays an invoice, by its number.", inputSchema }, pay);
await server.connect(new StdioServerTransport());
