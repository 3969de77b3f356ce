// An MCP server whose tools have schemas that are slow to check: `in_NAME` for its arguments, `out_NAME` for its result.
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { SLOW_SCHEMAS } from "./slow-schemas.ts";

const server = new Server({ name: "schemas", version: "1" }, { capabilities: { tools: {} } });
server.setRequestHandler(ListToolsRequestSchema, () => ({
  tools: Object.entries(SLOW_SCHEMAS).flatMap(([name, { schema }]) => [
    { name: `in_${name}`, inputSchema: schema },
    { name: `out_${name}`, inputSchema: { type: "object" }, outputSchema: schema },
  ]),
}));
server.setRequestHandler(CallToolRequestSchema, ({ params }) => ({ content: [], structuredContent: params.arguments }));
await server.connect(new StdioServerTransport());
