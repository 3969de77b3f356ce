// An MCP server that lists its tools a page at a time, and whose tools hang, die or fail on request.
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const NAMES = ["pid", "hang", "die", "fail"];

export function awkwardServer(): Server {
  const server = new Server({ name: "awkward", version: "1" }, { capabilities: { tools: {} } });
  server.setRequestHandler(ListToolsRequestSchema, ({ params }) => {
    const page = Number(params?.cursor ?? 0);
    const tool = {
      name: NAMES[page] ?? "",
      inputSchema: { type: "object" as const },
      annotations: { readOnlyHint: true },
    };
    return { tools: [tool], nextCursor: page + 1 < NAMES.length ? String(page + 1) : undefined };
  });
  server.setRequestHandler(CallToolRequestSchema, async ({ params: { name } }) => {
    if (name === "die") process.exit(1);
    if (name === "hang") await new Promise(() => {});
    return {
      content: [{ type: "text", text: name === "fail" ? "It broke." : String(process.pid) }],
      isError: name === "fail",
    };
  });
  return server;
}

if (import.meta.main) {
  // It outlives its stdin, as careless servers do.
  setInterval(() => {}, 1000);
  await awkwardServer().connect(new StdioServerTransport());
}
