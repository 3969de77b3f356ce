import type { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { type Tool as ListedTool, McpError } from "@modelcontextprotocol/sdk/types.js";
import { messageOf } from "../core/halt.ts";
import { readResult, ToolResult } from "./mcp-content.ts";
import { isRefusal, raisedAfterStart } from "./mcp-outcome.ts";
import type { SchemaChecker } from "./schema-checker.ts";
import { OutcomeUnknown, type ToolArguments, ToolError, type ToolOutput } from "./types.ts";

export interface Link {
  client: Client;
  checker: SchemaChecker;
}

async function outputFault(
  checker: SchemaChecker,
  { outputSchema }: ListedTool,
  structured: unknown,
): Promise<string | null> {
  if (!outputSchema) return null;
  if (structured === undefined) return "Its result lacks the structured content that the server's schema promises.";
  const fit = await checker.fit(outputSchema, structured);
  if ("unchecked" in fit) return `Its result could not be checked against the server's schema: ${fit.unchecked}.`;
  return fit.fault && `Its result does not match the server's schema: ${fit.fault}.`;
}

/** Makes one call. Any error but `OutcomeUnknown` means that the server refused it, or that the tool itself reports a failure. */
export async function callTool(
  { client, checker }: Link,
  listed: ListedTool,
  args: ToolArguments,
  options: { signal: AbortSignal; timeout: number },
): Promise<ToolOutput> {
  if (!client.transport) throw new Error("The MCP server has exited, so the call was not made.");
  if (listed.execution?.taskSupport === "required")
    throw new Error("This tool runs only as an MCP task, which Holdpoint does not start. The call was not made.");
  // The SDK's `callTool` reports a bad result with the codes of a refused request.
  const result = await client
    .request({ method: "tools/call", params: { name: listed.name, arguments: args } }, ToolResult, options)
    .catch((error: unknown) => {
      throw error instanceof McpError && isRefusal(error) ? error : new OutcomeUnknown(messageOf(error));
    });
  const { text, malformed, pictures } = readResult(result);
  const illustrated = (error: ToolError): ToolError => Object.assign(error, { pictures });
  if (result.isError)
    throw illustrated(
      raisedAfterStart(text) ? new OutcomeUnknown(text) : new ToolError(text || "The tool reported an error."),
    );
  const fault = malformed ? "Its result is malformed." : await outputFault(checker, listed, result.structuredContent);
  if (fault) throw illustrated(new OutcomeUnknown(text ? `${fault} The server said:\n${text}` : fault));
  return { text, pictures };
}
