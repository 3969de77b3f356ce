import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { CallToolResultSchema, ErrorCode, type Tool as ListedTool, McpError } from "@modelcontextprotocol/sdk/types.js";
import type { jsonSchemaValidator } from "@modelcontextprotocol/sdk/validation";
import { Halt, messageOf } from "../core/halt.ts";
import { VERSION } from "../core/version.ts";
import type { TrackedChild } from "../sandbox/types.ts";
import type { McpServerSettings } from "../settings/schema.ts";
import { FILE_TOOLS } from "./files.ts";
import { type Fit, schemaCheck } from "./json-schema.ts";
import { TetheredTransport } from "./mcp-transport.ts";
import { mapPaths, pathsIn } from "./path-arguments.ts";
import { SchemaChecker } from "./schema-checker.ts";
import { OutcomeUnknown, type Tool, type ToolArguments } from "./types.ts";

const MOST_PAGES = 100;
/** A person's edit is checked on the spot, on the thread that holds the kill switch. */
const EDIT_CHECK_MS = 30;
const WRITE_FILE = FILE_TOOLS.find(({ name }) => name === "write_file");

export interface McpConnection {
  tools: Tool[];
  close(): Promise<void>;
}

/** The SDK would compile and run output schemas on this thread, so it is given nothing to do. */
const CHECKS_NOTHING: jsonSchemaValidator = {
  getValidator: () => (data) => ({ valid: true, data: data as never, errorMessage: undefined }),
};

interface Link {
  client: Client;
  checker: SchemaChecker;
}

function argumentFault(fit: Fit): string | null {
  if ("fault" in fit) return fit.fault;
  return fit.late
    ? `The arguments could not be checked against the server's schema: ${fit.unchecked}. The call was not made. Shorter or plainer values may pass.`
    : `The server's schema for this tool cannot be used: ${fit.unchecked}`;
}

async function requireFittingResult(
  checker: SchemaChecker,
  { outputSchema }: ListedTool,
  result: object,
): Promise<void> {
  const fit = outputSchema ? await checker.fit(outputSchema, result) : { fault: null };
  // The server has acted, so this must not read as a failure that is safe to try again.
  if ("unchecked" in fit)
    throw new OutcomeUnknown(`Its result could not be checked against the server's schema: ${fit.unchecked}.`);
  if (fit.fault) throw new Error(`Structured content does not match the tool's output schema: ${fit.fault}`);
}

/** The SDK has parsed the result already, so a number that it may have rounded can only be pointed out. */
function textOf(structured: object): string {
  try {
    const text = JSON.stringify(structured);
    return /[:,[]-?\d{16}/.test(text) ? `${text}\n[Numbers of 16 digits or more may have been rounded.]` : text;
  } catch {
    return "[The result is nested too deep to be shown.]";
  }
}

async function call(
  { client, checker }: Link,
  listed: ListedTool,
  args: ToolArguments,
  options: { signal: AbortSignal; timeout: number },
): Promise<string> {
  if (!client.transport) throw new Error("The MCP server has exited, so the call was not made.");
  const reply = await client
    .callTool({ name: listed.name, arguments: args }, CallToolResultSchema, options)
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
  if (structuredContent) await requireFittingResult(checker, listed, structuredContent);
  const text = parts.join("\n") || (structuredContent ? textOf(structuredContent) : "");
  if (isError) throw new Error(text || "The tool reported an error.");
  return text;
}

function toolOf(link: Link, server: string, settings: McpServerSettings, listed: ListedTool): Tool {
  const effect = Object.hasOwn(settings.effects, listed.name) ? (settings.effects[listed.name] ?? null) : null;
  // Elsewhere "source" or "path" may name anything, such as part of a URL.
  const onFiles = effect === "read" || effect === "write" || effect === "delete" || effect === null;
  const bytesToWrite = (args: ToolArguments): number =>
    Buffer.byteLength(typeof args.content === "string" ? args.content : JSON.stringify(args));
  const checkHere = schemaCheck(listed.inputSchema);
  const fitting = new WeakSet<ToolArguments>();
  const validateAsync = async (args: ToolArguments): Promise<string | null> => {
    const fault = fitting.has(args) ? null : argumentFault(await link.checker.fit(listed.inputSchema, args));
    if (fault === null) fitting.add(args);
    return fault;
  };
  return {
    name: `${server}.${listed.name}`,
    description: (listed.description ?? "").slice(0, 2000),
    parameters: listed.inputSchema,
    effect,
    online: false,
    claims: listed.annotations,
    validate(args) {
      const fit = checkHere(args, EDIT_CHECK_MS);
      // What is too slow to check here is checked by `run`, before anything is sent.
      return "late" in fit && fit.late ? null : argumentFault(fit);
    },
    validateAsync,
    paths: (args) => (onFiles ? pathsIn(args) : []),
    ...(effect === "write" && {
      bytesToWrite,
      preview: async (args, context) =>
        (WRITE_FILE?.validate(args) === null ? WRITE_FILE.preview?.(args, context) : "") ?? "",
    }),
    async run(args, { resolve, signal }) {
      const fault = await validateAsync(args);
      if (fault !== null) throw new Halt("G6_E_INPUT_VALIDATION", fault);
      signal.throwIfAborted();
      // The server gets the very paths that the gate judged, and not relative ones that it might read otherwise.
      const sent = onFiles ? (mapPaths(args, resolve) as ToolArguments) : args;
      const text = await call(link, listed, sent, { signal, timeout: settings.timeout_s * 1000 });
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
  const client = new Client({ name: "holdpoint", version: VERSION }, { jsonSchemaValidator: CHECKS_NOTHING });
  const checker = new SchemaChecker();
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
      tools.push(...listed.tools.map((tool) => toolOf({ client, checker }, server, settings, tool)));
      cursor = listed.nextCursor;
    }
    return { tools, close: async () => void (await Promise.all([client.close(), checker.close()])) };
  } catch (error) {
    await transport.close();
    const said = transport instanceof TetheredTransport ? transport.complaint.trim() : "";
    throw new Error(`the MCP server ${server} did not start (${[messageOf(error), said].filter(Boolean).join(": ")}).`);
  }
}
