import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { Tool as ListedTool } from "@modelcontextprotocol/sdk/types.js";
import type { jsonSchemaValidator } from "@modelcontextprotocol/sdk/validation";
import { Halt, messageOf } from "../core/halt.ts";
import { VERSION } from "../core/version.ts";
import type { TrackedChild } from "../sandbox/types.ts";
import type { McpServerSettings } from "../settings/schema.ts";
import { FILE_TOOLS } from "./files.ts";
import { type Fit, schemaCheck } from "./json-schema.ts";
import { callTool, type Link } from "./mcp-call.ts";
import { launchOf, type Place } from "./mcp-launch.ts";
import { foldersGiven, Roots } from "./mcp-roots.ts";
import { TetheredTransport } from "./mcp-transport.ts";
import { mapPaths, pathsIn, takesPath } from "./path-arguments.ts";
import { SchemaChecker } from "./schema-checker.ts";
import type { Tool, ToolArguments } from "./types.ts";

const MOST_PAGES = 100;
/** A person's edit is checked on the spot, on the thread that holds the kill switch. */
const EDIT_CHECK_MS = 30;
const WRITE_FILE = FILE_TOOLS.find(({ name }) => name === "write_file");

export interface McpConnection {
  tools: Tool[];
  /** Tells the server that the work goes on in another workspace. */
  moveTo(workspace: string | null, signal: AbortSignal): Promise<void>;
  close(): Promise<void>;
}

/** The SDK would compile and run output schemas on this thread, so it is given nothing to do. */
const CHECKS_NOTHING: jsonSchemaValidator = {
  getValidator: () => (data) => ({ valid: true, data: data as never, errorMessage: undefined }),
};

function argumentFault(fit: Fit): string | null {
  if ("fault" in fit) return fit.fault;
  return fit.late
    ? `The arguments could not be checked against the server's schema: ${fit.unchecked}. The call was not made. Shorter or plainer values may pass.`
    : `The server's schema for this tool cannot be used: ${fit.unchecked}`;
}

function toolOf(link: Link, server: string, settings: McpServerSettings, listed: ListedTool): Tool {
  const effect = Object.hasOwn(settings.effects, listed.name) ? (settings.effects[listed.name] ?? null) : null;
  // Elsewhere "source" or "path" may name anything, such as part of a URL.
  const local = settings.local_files !== false;
  const onFiles = local && (effect === "read" || effect === "write" || effect === "delete" || effect === null);
  const writesHere = local && effect === "write";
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
    pathless: local ? (effect === "read" && !takesPath(listed.inputSchema) ? "unnamed" : undefined) : "elsewhere",
    claims: listed.annotations,
    validate(args) {
      const fit = checkHere(args, EDIT_CHECK_MS);
      // What is too slow to check here is checked by `run`, before anything is sent.
      return "late" in fit && fit.late ? null : argumentFault(fit);
    },
    validateAsync,
    paths: (args) => (onFiles ? pathsIn(args) : []),
    ...(writesHere && {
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
      const output = await callTool(link, listed, sent, { signal, timeout: settings.timeout_s * 1000 });
      return { ...output, bytes_written: writesHere ? bytesToWrite(args) : 0 };
    },
  };
}

function httpTransport({ url = "", bearer_token_env }: McpServerSettings): StreamableHTTPClientTransport {
  const token = bearer_token_env && process.env[bearer_token_env];
  return new StreamableHTTPClientTransport(new URL(url), {
    requestInit: { headers: token ? { authorization: `Bearer ${token}` } : {} },
  });
}

interface ConnectOptions extends Partial<Place> {
  signal?: AbortSignal;
  onChild?(child: TrackedChild): void;
}

export async function connectMcpServer(
  server: string,
  settings: McpServerSettings,
  { signal, onChild, workspace = null, written = workspace === null ? [] : [workspace] }: ConnectOptions = {},
): Promise<McpConnection> {
  signal?.throwIfAborted();
  const client = new Client({ name: "holdpoint", version: VERSION }, { jsonSchemaValidator: CHECKS_NOTHING });
  const checker = new SchemaChecker();
  let transport: TetheredTransport | StreamableHTTPClientTransport | undefined;
  const options = { signal, timeout: settings.timeout_s * 1000 };
  try {
    const launch = settings.command === undefined ? null : launchOf(settings, { workspace, written });
    const roots =
      settings.local_files === false ? null : new Roots(client, launch ? foldersGiven(launch) : [], workspace);
    transport = launch ? new TetheredTransport(launch) : httpTransport(settings);
    if (transport instanceof TetheredTransport) onChild?.(transport.child);
    await client.connect(transport, options);
    const tools: Tool[] = [];
    let cursor: string | undefined;
    for (let page = 0; page === 0 || cursor; page++) {
      if (page === MOST_PAGES) throw new Error(`its list of tools has more than ${MOST_PAGES} pages`);
      const listed = await client.listTools({ cursor }, options);
      tools.push(...listed.tools.map((tool) => toolOf({ client, checker }, server, settings, tool)));
      cursor = listed.nextCursor;
    }
    return {
      tools,
      moveTo: async (next, stop) => roots?.moveTo(next, stop),
      close: async () => void (await Promise.all([client.close(), checker.close()])),
    };
  } catch (error) {
    await transport?.close();
    const said = transport instanceof TetheredTransport ? transport.complaint.trim() : "";
    throw new Error(`the MCP server ${server} did not start (${[messageOf(error), said].filter(Boolean).join(": ")}).`);
  }
}
