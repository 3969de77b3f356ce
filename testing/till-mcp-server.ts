// An MCP server whose one tool gives structured content, under a name that Python cannot have.
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";

const server = new McpServer({ name: "till", version: "1" });
server.registerTool("day-total", { description: "Gives the day's takings." }, () => ({
  content: [{ type: "text", text: "Twelve and a half." }],
  structuredContent: { total: 12.5 },
}));
await server.connect(new StdioServerTransport());
