// An MCP server on the SDK that speaks 2026-07-28. As a program it refuses the older revisions, unless its argument is `serve`.
import { inputRequired, inputResponse, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const saying = (text: string) => ({ content: [{ type: "text" as const, text }] });

/** `ran` gets the name of each tool as it starts. */
export function modernServer(era: string, ran: string[] = []): McpServer {
  const server = new McpServer({ name: "modern", version: "1" });
  server.registerTool("era", {}, () => saying(era));
  server.registerTool("roots", {}, ({ mcpReq }) => {
    const answer = inputResponse(mcpReq.inputResponses, "where");
    if (answer.kind === "roots") return saying(answer.roots.map(({ uri }) => uri).join());
    return inputRequired({ inputRequests: { where: inputRequired.listRoots() } });
  });
  const inputSchema = z.object({ region: z.string().meta({ "x-mcp-header": "Region" }) });
  server.registerTool("pay", { inputSchema }, ({ region }) => {
    ran.push("pay");
    return saying(`Paid in ${region}.`);
  });
  server.registerTool("garble", { outputSchema: z.object({ n: z.number() }) }, () => {
    ran.push("garble");
    return { content: [], structuredContent: { n: "one" } };
  });
  server.registerTool("tell", { inputSchema: z.object({ fail: z.boolean() }) }, ({ fail }) => ({
    ...saying(`${process.env.SHOP_KEY} has ${process.env.SHOP_KEY?.length} characters`),
    isError: fail,
  }));
  return server;
}

if (import.meta.main)
  serveStdio(({ era }) => modernServer(era), { legacy: process.argv[2] === "serve" ? "serve" : "reject" });
