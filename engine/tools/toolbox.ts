import { Halt, messageOf } from "../core/halt.ts";
import type { Effect, ToolFacts } from "../policy/gate/effects.ts";
import type { Children } from "../policy/stop/children.ts";
import type { McpServerSettings, Settings } from "../settings/schema.ts";
import { FILE_TOOLS } from "./files.ts";
import type { connectMcpServer, McpConnection } from "./mcp/connect.ts";
import type { Vault } from "./mcp/secrets.ts";
import { namesWorkspace } from "./mcp/workspace.ts";
import { PYTHON } from "./python.ts";
import { SHELL } from "./shell.ts";
import { PYTHON_SPEC, type ToolSpec } from "./spec.ts";
import type { Tool } from "./types.ts";

export interface DeclaredTool {
  tool: Tool;
  facts: ToolFacts;
  onceBy?: readonly string[];
}

/** What settings say of one tool of an MCP server. */
export function classified(
  { mcp_servers }: Settings,
  server: string | undefined,
  tool: string,
): { effect: Effect | null; onceBy?: string[]; localFiles: boolean } {
  const own = <T>(map: Record<string, T> | undefined, key: string): T | undefined =>
    map && Object.hasOwn(map, key) ? map[key] : undefined;
  const entry = own(mcp_servers, server ?? "");
  return {
    effect: own(entry?.effects, tool) ?? null,
    onceBy: own(entry?.once_by, tool),
    localFiles: entry?.local_files !== false,
  };
}

/** The run that servers are started for. Its kill ends them. */
type ServerOwner = { signal: AbortSignal; children: Children };

export type Connect = typeof connectMcpServer;

const connectForReal: Connect = async (...given) => (await import("./mcp/connect.ts")).connectMcpServer(...given);

function factsOf(tool: Pick<Tool, "effect" | "online" | "pathless" | "confined" | "step">, spec: ToolSpec): ToolFacts {
  return {
    known: tool.effect,
    declared: spec.effect,
    online: tool.online || spec.online,
    ...(tool.pathless && { pathless: true }),
    ...(tool.confined && { confined: true }),
    ...(tool.step && { step: true }),
  };
}

function missing(name: string, why: string, advice: string): Halt {
  return new Halt("G6_E_AGENT_SMOLAGENTS_TOOL_MISSING", `The tool ${name} is not available: ${why}`, advice);
}

/** Finds the tools that agents declare: the caller's own, the built-in ones, then those of MCP servers in settings. */
export class Toolbox {
  readonly #local: ReadonlyMap<string, Tool>;
  readonly #settings: Settings;
  readonly #servers: ReadonlyMap<string, McpServerSettings>;
  readonly #vault: Vault | undefined;
  readonly #connect: Connect;
  readonly #connections = new Map<string, McpConnection>();
  readonly #workspaces = new Set<string>();
  #opening: Promise<unknown> = Promise.resolve();

  constructor(settings: Settings, own: readonly Tool[] = [], vault?: Vault, connect = connectForReal) {
    this.#connect = connect;
    this.#vault = vault;
    this.#local = new Map([...FILE_TOOLS, SHELL, ...own].map((tool) => [tool.name, tool]));
    this.#settings = settings;
    this.#servers = new Map(Object.entries(settings.mcp_servers));
  }

  /** The same tools, with something else in place of the servers. */
  through(connect: Connect): Toolbox {
    return new Toolbox(this.#settings, [...this.#local.values()], this.#vault, connect);
  }

  /** What is known of a tool without starting its server. Throws when there can be no such tool. */
  describe(spec: ToolSpec): ToolFacts {
    const local = this.#localFor(spec);
    if (local) return factsOf(local, spec);
    const { effect, localFiles } = this.#classified(spec.name);
    return factsOf({ effect, online: false, pathless: localFiles ? undefined : "elsewhere" }, spec);
  }

  /** The servers in settings that these tools belong to, by name. */
  serversOf(specs: readonly ToolSpec[]): Map<string, McpServerSettings> {
    const names = specs.flatMap(({ name }) => (this.#local.has(name) ? [] : (/^[^.]+(?=\.)/.exec(name) ?? [])));
    return new Map([...this.#servers].filter(([server]) => names.includes(server)));
  }

  /** Throws if a remote server of a later task is down or wants a sign-in. The first task's open before any call anyway. */
  async reachAhead([first = [], ...later]: readonly (readonly ToolSpec[])[], { signal }: ServerOwner): Promise<void> {
    const opening = this.serversOf(first);
    for (const [server, settings] of this.serversOf(later.flat())) {
      if (settings.url === undefined || opening.has(server)) continue;
      const connection = await this.#connect(server, settings, { vault: this.#vault, signal }).catch((error) => {
        signal.throwIfAborted();
        throw missing(`${server}.*`, messageOf(error), `Check the MCP server ${server} in Settings.`);
      });
      await connection.close();
    }
  }

  /** Starts each server that the agent needs, once for the run, or once for each workspace if its settings name that. */
  open(
    specs: readonly ToolSpec[],
    run: ServerOwner,
    workspace: string | null = null,
  ): Promise<Map<string, DeclaredTool>> {
    // One at a time, or each item of a batch would start the server that the first is still starting.
    const opened = this.#opening.then(() => this.#open(specs, run, workspace));
    this.#opening = opened.catch(() => {});
    return opened;
  }

  async #open(
    specs: readonly ToolSpec[],
    run: ServerOwner,
    workspace: string | null,
  ): Promise<Map<string, DeclaredTool>> {
    run.signal.throwIfAborted();
    if (workspace !== null) this.#workspaces.add(workspace);
    const declared = new Map<string, DeclaredTool>();
    for (const spec of specs) {
      const tool = this.#localFor(spec) ?? (await this.#remote(spec.name, run, workspace));
      const onceBy = this.#localFor(spec) ? undefined : this.#classified(spec.name).onceBy;
      declared.set(spec.name, { tool, facts: factsOf(tool, spec), onceBy });
    }
    return declared;
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.#connections.values()].map((connection) => connection.close()));
  }

  #localFor(spec: ToolSpec): Tool | undefined {
    return spec === PYTHON_SPEC ? PYTHON : this.#local.get(spec.name);
  }

  #classified(name: string): ReturnType<typeof classified> {
    const { server, tool } = this.#serverFor(name);
    return classified(this.#settings, server, tool);
  }

  #serverFor(name: string): { server: string; settings: McpServerSettings; tool: string } {
    const [server = "", ...rest] = name.split(".");
    const settings = rest.length > 0 && this.#servers.get(server);
    if (settings) return { server, settings, tool: rest.join(".") };
    if (rest.length > 0) throw missing(name, `settings name no MCP server ${server}.`, "Add the server in Settings.");
    const names = [...this.#local.keys()].join(", ");
    throw missing(name, "there is no tool of that name.", `Use one of ${names}, or server.tool for an MCP server.`);
  }

  async #remote(name: string, run: ServerOwner, workspace: string | null): Promise<Tool> {
    const { server, settings } = this.#serverFor(name);
    const key = namesWorkspace(settings) ? `${server} ${workspace}` : server;
    let connection = this.#connections.get(key);
    try {
      connection ??= await this.#connect(server, settings, {
        workspace,
        written: [...this.#workspaces],
        vault: this.#vault,
        signal: run.signal,
        onChild: (child) => run.children.track(child, `MCP server ${server}`),
      });
    } catch (error) {
      run.signal.throwIfAborted();
      throw missing(name, messageOf(error), `Check the MCP server ${server} in Settings.`);
    }
    this.#connections.set(key, connection);
    await connection.moveTo(workspace, run.signal);
    const tool = connection.tools.find((each) => each.name === name);
    if (tool) return tool;
    throw missing(
      name,
      `${server} offers no such tool.`,
      `It offers ${connection.tools.map((each) => each.name).join(", ")}.`,
    );
  }
}
