import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { CallToolResultSchema, ErrorCode, type Tool as ListedTool, McpError } from "@modelcontextprotocol/sdk/types.js";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import { messageOf } from "../core/halt.ts";
import { VERSION } from "../core/version.ts";
import type { TrackedChild } from "../sandbox/types.ts";
import type { McpServerSettings } from "../settings/schema.ts";
import { FILE_TOOLS } from "./files.ts";
import { TetheredTransport } from "./mcp-transport.ts";
import { mapPaths, pathsIn } from "./path-arguments.ts";
import { OutcomeUnknown, type Tool, type ToolArguments } from "./types.ts";

const MOST_PAGES = 100;
const WRITE_FILE = FILE_TOOLS.find(({ name }) => name === "write_file");

export interface McpConnection {
  tools: Tool[];
  close(): Promise<void>;
}

function validatorFor({ inputSchema }: ListedTool): Tool["validate"] {
  let check: ReturnType<AjvJsonSchemaValidator["getValidator"]> | undefined;
  return (args) => {
    try {
      const { $schema: _dialect, ...schema } = inputSchema;
      check ??= new AjvJsonSchemaValidator().getValidator(schema);
      return check(args).errorMessage ?? null;
    } catch (error) {
      return `The server's schema for this tool cannot be used: ${messageOf(error)}`;
    }
  };
}

async function call(
  client: Client,
  name: string,
  args: ToolArguments,
  options: { signal: AbortSignal; timeout: number },
): Promise<string> {
  if (!client.transport) throw new Error("The MCP server has exited, so the call was not made.");
  const reply = await client
    .callTool({ name, arguments: args }, CallToolResultSchema, options)
    .catch((error: unknown) => {
      const refusals = [
        ErrorCode.InvalidParams,
        ErrorCode.InvalidRequest,
        ErrorCode.MethodNotFound,
        ErrorCode.InternalError,
      ];
      throw error instanceof McpError && refusals.includes(error.code) ? error : new OutcomeUnknown(messageOf(error));
    });
  const { content, structuredContent, isError } = CallToolResultSchema.parse(reply);
  const parts = content.map((part) => (part.type === "text" ? part.text : `[${part.type} content, not shown]`));
  const text = parts.join("\n") || (JSON.stringify(structuredContent) ?? "");
  if (isError) throw new Error(text || "The tool reported an error.");
  return text;
}

function toolOf(client: Client, server: string, settings: McpServerSettings, listed: ListedTool): Tool {
  const effect = Object.hasOwn(settings.effects, listed.name) ? (settings.effects[listed.name] ?? null) : null;
  // Elsewhere "source" or "path" may name anything, such as part of a URL.
  const onFiles = effect === "read" || effect === "write" || effect === "delete" || effect === null;
  const bytesToWrite = (args: ToolArguments): number =>
    Buffer.byteLength(typeof args.content === "string" ? args.content : JSON.stringify(args));
  return {
    name: `${server}.${listed.name}`,
    description: (listed.description ?? "").slice(0, 2000),
    parameters: listed.inputSchema,
    effect,
    online: false,
    claims: listed.annotations,
    validate: validatorFor(listed),
    paths: (args) => (onFiles ? pathsIn(args) : []),
    ...(effect === "write" && {
      bytesToWrite,
      preview: async (args, context) =>
        (WRITE_FILE?.validate(args) === null ? WRITE_FILE.preview?.(args, context) : "") ?? "",
    }),
    async run(args, { resolve, signal }) {
      // The server gets the very paths that the gate judged, and not relative ones that it might read otherwise.
      const sent = onFiles ? (mapPaths(args, resolve) as ToolArguments) : args;
      const text = await call(client, listed.name, sent, { signal, timeout: settings.timeout_s * 1000 });
      return { text, bytes_written: effect === "write" ? bytesToWrite(args) : 0 };
    },
  };
}

function transportFor({
  command,
  args,
  pass_env,
  url = "",
  bearer_token_env,
}: McpServerSettings): TetheredTransport | StreamableHTTPClientTransport {
  if (command !== undefined) return new TetheredTransport(command, args, pass_env);
  const token = bearer_token_env && process.env[bearer_token_env];
  return new StreamableHTTPClientTransport(new URL(url), {
    requestInit: { headers: token ? { authorization: `Bearer ${token}` } : {} },
  });
}

export async function connectMcpServer(
  server: string,
  settings: McpServerSettings,
  { signal, onChild }: { signal?: AbortSignal; onChild?: (child: TrackedChild) => void } = {},
): Promise<McpConnection> {
  signal?.throwIfAborted();
  const client = new Client({ name: "holdpoint", version: VERSION });
  const transport = transportFor(settings);
  if (transport instanceof TetheredTransport) onChild?.(transport.child);
  const options = { signal, timeout: settings.timeout_s * 1000 };
  try {
    await client.connect(transport, options);
    const tools: Tool[] = [];
    let cursor: string | undefined;
    for (let page = 0; page === 0 || cursor; page++) {
      if (page === MOST_PAGES) throw new Error(`its list of tools has more than ${MOST_PAGES} pages`);
      const listed = await client.listTools({ cursor }, options);
      tools.push(...listed.tools.map((tool) => toolOf(client, server, settings, tool)));
      cursor = listed.nextCursor;
    }
    return { tools, close: () => client.close() };
  } catch (error) {
    await transport.close();
    const said = transport instanceof TetheredTransport ? transport.complaint.trim() : "";
    throw new Error(`the MCP server ${server} did not start (${[messageOf(error), said].filter(Boolean).join(": ")}).`);
  }
}
