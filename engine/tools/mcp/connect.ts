import type { Client, Tool as ListedTool } from "@modelcontextprotocol/client";
import { Halt, messageOf } from "../../core/halt.ts";
import type { TrackedChild } from "../../sandbox/types.ts";
import type { McpServerSettings } from "../../settings/schema.ts";
import { previewChange } from "../../workspace/diff.ts";
import { FILE_TOOLS } from "../files.ts";
import { type Fit, schemaCheck } from "../json-schema.ts";
import { mapPaths, pathsIn, takesPath } from "../path-arguments.ts";
import { SchemaChecker } from "../schema-checker.ts";
import type { Tool, ToolArguments } from "../types.ts";
import { callTool, type Link } from "./call.ts";
import { shakeHands } from "./handshake.ts";
import { launchOf, type Place } from "./launch.ts";
import { remoteTransport } from "./remote.ts";
import { foldersGiven, Roots } from "./roots.ts";
import { FEWEST_HIDDEN_IN_RESULTS, ServerSecrets, type Vault } from "./secrets.ts";
import { TetheredTransport } from "./transport.ts";

/** A person's edit is checked on the spot, on the thread that holds the kill switch. */
const EDIT_CHECK_MS = 30;
const WRITE_FILE = FILE_TOOLS.find(({ name }) => name === "write_file");

export interface McpConnection {
  tools: Tool[];
  /** Tells the server that the work goes on in another workspace. */
  moveTo(workspace: string | null, signal: AbortSignal): Promise<void>;
  close(): Promise<void>;
}

function argumentFault(fit: Fit): string | null {
  if ("fault" in fit) return fit.fault;
  return fit.late
    ? `The arguments could not be checked against the server's schema: ${fit.unchecked}. The call was not made. Shorter or plainer values may pass.`
    : `The server's schema for this tool cannot be used: ${fit.unchecked}`;
}

function toolOf(
  link: Link,
  secrets: ServerSecrets,
  server: string,
  settings: McpServerSettings,
  listed: ListedTool,
): Tool {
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
    description: secrets.hide(listed.description ?? "", FEWEST_HIDDEN_IN_RESULTS).slice(0, 2000),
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
      // The server writes the content as it is, whatever line ends the file had.
      preview: async (args, { resolve }) =>
        WRITE_FILE?.validate(args) === null
          ? previewChange(resolve(String(args.path)), () => String(args.content))
          : "",
    }),
    async run(args, { resolve, signal }) {
      const fault = await validateAsync(args);
      if (fault !== null) throw new Halt("G6_E_INPUT_VALIDATION", fault);
      signal.throwIfAborted();
      // The server gets the very paths that the gate judged, and not relative ones that it might read otherwise.
      const sent = onFiles ? (mapPaths(args, resolve) as ToolArguments) : args;
      const output = await callTool(link, listed, sent, { signal, timeout: settings.timeout_s * 1000 }).catch(
        (error: Error) => {
          throw Object.assign(error, { message: secrets.hide(error.message) });
        },
      );
      const text = secrets.hide(output.text, FEWEST_HIDDEN_IN_RESULTS);
      return { ...output, text, bytes_written: writesHere ? bytesToWrite(args) : 0 };
    },
  };
}

interface ConnectOptions extends Partial<Place> {
  vault?: Vault;
  signal?: AbortSignal;
  onChild?(child: TrackedChild): void;
}

export async function connectMcpServer(
  server: string,
  settings: McpServerSettings,
  { vault, signal, onChild, workspace = null, written = workspace === null ? [] : [workspace] }: ConnectOptions = {},
): Promise<McpConnection> {
  signal?.throwIfAborted();
  const secrets = new ServerSecrets(server, settings, vault);
  const checker = new SchemaChecker();
  const options = { signal, timeout: settings.timeout_s * 1000 };
  let client: Client | undefined;
  let program: TetheredTransport | undefined;
  let roots: Roots | undefined;
  try {
    const launch =
      settings.command === undefined
        ? null
        : launchOf({ ...settings, env: { ...settings.env, ...secrets.variables() } }, { workspace, written });
    client = await shakeHands({
      ...options,
      isProgram: launch !== null,
      prepare(attempt) {
        if (settings.local_files !== false) roots = new Roots(attempt, launch ? foldersGiven(launch) : [], workspace);
        if (!launch) return remoteTransport(settings.url ?? "", secrets);
        program = new TetheredTransport(launch);
        onChild?.(program.child);
        return program;
      },
    });
    const link = { client, checker };
    // The SDK does not ask a server that forgot to say that it has tools.
    const { tools } = client.getServerCapabilities()?.tools
      ? await client.listTools(undefined, options)
      : await client.request({ method: "tools/list" }, options);
    return {
      tools: tools.map((tool) => toolOf(link, secrets, server, settings, tool)),
      moveTo: async (next, stop) => roots?.moveTo(next, stop),
      close: async () => void (await Promise.all([link.client.close(), checker.close()])),
    };
  } catch (error) {
    await client?.close();
    const said = secrets.hide(program?.complaint.trim() ?? "").slice(-300);
    const cause = [secrets.hide(messageOf(error)), said].filter(Boolean).join(": ");
    throw new Error(`the MCP server ${server} did not start (${cause}).`);
  }
}
