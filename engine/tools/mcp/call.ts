import { type Client, type Tool as ListedTool, ProtocolError } from "@modelcontextprotocol/client";
import { messageOf } from "../../core/halt.ts";
import type { SchemaChecker } from "../schema-checker.ts";
import { OutcomeUnknown, type ToolArguments, ToolError, type ToolOutput } from "../types.ts";
import { exactJson, readResult, ToolResult } from "./content.ts";
import { isRefusal, raisedAfterStart } from "./outcome.ts";
import { NoAccess } from "./remote.ts";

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

type CallOptions = { signal: AbortSignal; timeout: number };

async function send(
  client: Client,
  listed: ListedTool,
  args: ToolArguments,
  options: CallOptions,
): Promise<ToolResult> {
  const params = { name: listed.name, arguments: args };
  let started = false;
  // The SDK also reports it as progress when the server asks for input, such as the roots, and has the call sent again with that.
  const onprogress = (): void => {
    started = true;
  };
  // Given the definition, the SDK sets the headers that it asks for and never tries again. Output is checked by us.
  const toolDefinition = { ...listed, outputSchema: undefined };
  try {
    return client.getProtocolEra() === "modern"
      ? await client.callTool(params, { ...options, toolDefinition, onprogress })
      : await client.request({ method: "tools/call", params }, ToolResult, options);
  } catch (error) {
    if (!started && error instanceof NoAccess)
      throw new Error(`The MCP server did not take the call: ${error.message}.`);
    throw !started && error instanceof ProtocolError && isRefusal(error) ? error : new OutcomeUnknown(messageOf(error));
  }
}

/** Makes one call. Any error but `OutcomeUnknown` means that the server refused it, or that the tool itself reports a failure. */
export async function callTool(
  { client, checker }: Link,
  listed: ListedTool,
  args: ToolArguments,
  options: CallOptions,
): Promise<ToolOutput> {
  if (!client.transport) throw new Error("The MCP server has exited, so the call was not made.");
  if (listed.execution?.taskSupport === "required")
    throw new Error("This tool runs only as an MCP task, which Holdpoint does not start. The call was not made.");
  const result = await send(client, listed, args, options);
  const { text, malformed, pictures } = readResult(result);
  const illustrated = (error: ToolError): ToolError => Object.assign(error, { pictures });
  if (result.isError)
    throw illustrated(
      raisedAfterStart(text) ? new OutcomeUnknown(text) : new ToolError(text || "The tool reported an error."),
    );
  const fault = malformed ? "Its result is malformed." : await outputFault(checker, listed, result.structuredContent);
  if (fault) throw illustrated(new OutcomeUnknown(text ? `${fault} The server said:\n${text}` : fault));
  const isStructured = result.structuredContent !== undefined && result.structuredContent !== null;
  return { text, pictures, ...(isStructured && { json: () => exactJson(result) }) };
}
