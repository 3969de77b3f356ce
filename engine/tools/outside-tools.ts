import type { Effect, ToolFacts } from "../policy/gate/effects.ts";
import type { Source, ToolProfile } from "../policy/gate/facts.ts";
import type { Settings } from "../settings/schema.ts";
import { previewChange } from "../workspace/diff.ts";
import { describeClaudeCodeCall } from "./claude-code.ts";
import { FILE_TOOLS } from "./files.ts";
import { filesystemServerEffect, namedPaths } from "./path-arguments.ts";
import { pathUse } from "./profile.ts";
import type { ToolSpec } from "./spec.ts";
import { classified } from "./toolbox.ts";
import type { ToolArguments } from "./types.ts";

const SHELL_NAME = /^(bash|sh|shell|(run|execute|exec)_(shell_|terminal_)?(command|cmd))$/i;

export interface OutsideTool {
  source: Source;
  tool: string;
  arguments: ToolArguments;
  /** For the proxy: its server's name, and what that server says of the tool. */
  server?: string;
  claims?: Record<string, unknown>;
  /** For the client: the tool as its plan declares it, which can only make the effect graver. */
  declared?: ToolSpec;
}

/** Claude Code calls a server's tool `mcp__server__tool`, and a plan calls it `server.tool`. */
function serverAndName({ tool, server }: OutsideTool): [server: string | undefined, name: string] {
  if (server !== undefined) return [server, tool];
  const [, named, name] = /^mcp__(.+?)__(.+)$/.exec(tool) ?? /^([^.]+)\.(.+)$/.exec(tool) ?? [];
  return [named, name ?? tool];
}

/** The effect of a tool that settings do not classify, where its name or a trusted server tells. */
function effectByName({ source, tool, server = "", claims }: OutsideTool, { outside }: Settings): Effect | null {
  if (source === "hook") return null;
  if (outside.trusted_servers.includes(server) && claims?.readOnlyHint === true) return "read";
  const builtIn = source === "proxy" ? undefined : FILE_TOOLS.find(({ name }) => name === tool);
  return builtIn?.effect ?? filesystemServerEffect(tool);
}

function previewOf(change: ((before: string) => string) | null): ToolProfile["preview"] {
  return async (_args, paths) => {
    const [path, other] = paths.filter(({ possible }) => !possible);
    return change && path && !other ? previewChange(path.real, change) : undefined;
  };
}

/** What the gate is told of a call that an outside agent makes. Such a call cannot be edited. */
export function profileOfOutside(call: OutsideTool, settings: Settings): ToolProfile {
  const { source, tool, arguments: args, claims, declared } = call;
  const factsOf = (known: Effect | null): ToolFacts => ({
    known,
    declared: declared?.effect ?? "none",
    online: declared?.online ?? false,
  });
  const [server, name] = serverAndName(call);
  const own = server === undefined ? describeClaudeCodeCall(tool, args) : null;
  if (own) {
    const shell = own.shell ? (source === "hook" ? "bash" : "other") : undefined;
    return { facts: factsOf(own.effect), shell, paths: () => own.paths, preview: previewOf(own.change) };
  }

  const { effect, onceBy, localFiles } = classified(settings, server, name);
  const facts: ToolFacts = {
    ...factsOf(effect ?? effectByName(call, settings)),
    ...(!localFiles && { pathless: true }),
  };
  const onFiles = facts.known === null || ["read", "write", "delete"].includes(facts.known);
  const paths = localFiles ? namedPaths(name, args, onFiles ? pathUse(facts) : "read") : [];
  const { content } = args;
  return {
    facts,
    onceBy,
    claims,
    alias: server === undefined ? undefined : `${server}.${name}`,
    shell: facts.known === "shell" || (facts.known === null && SHELL_NAME.test(name)) ? "other" : undefined,
    paths: () => (onFiles ? paths : []),
    possiblePaths: () => (onFiles ? [] : paths),
    preview: previewOf(facts.known === "write" && typeof content === "string" ? () => content : null),
  };
}
