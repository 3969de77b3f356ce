import { isAbsolute } from "node:path";
import { digestOf } from "../../core/digest.ts";
import { messageOf, refusalOf } from "../../core/halt.ts";
import type { Leaf } from "../../plan/leaves.ts";
import { Children } from "../../policy/stop/children.ts";
import type { McpServerSettings } from "../../settings/schema.ts";
import type { Vault } from "../../tools/mcp/secrets.ts";
import { namesWorkspace } from "../../tools/mcp/workspace.ts";
import type { Toolbox } from "../../tools/toolbox.ts";
import type { Tool } from "../../tools/types.ts";
import { expandHome, isInside, realLocation } from "../../workspace/paths.ts";
import type { Preparation } from "../preparation.ts";
import type { DryHost } from "./host.ts";
import { type Finding, NOT_CHECKED } from "./types.ts";

export type Offered = Pick<Tool, "name" | "description" | "parameters">;

/** What a server offered, or why it did not start. `inDoubt`: that may be only for want of the real workspace. */
type Offer = { tools: Offered[] } | { fault: string; inDoubt: boolean };

/** By `offerKey`, so that a server whose settings have changed counts as not looked at. Plain data, for a thread. */
export type Offers = ReadonlyMap<string, Offer>;

const offerKey = (name: string, settings: McpServerSettings): string => digestOf([name, settings]);

/** A program's tools are its own, and come from no server. */
export const specsOf = (leaves: readonly Leaf[]): Leaf["agent"]["tools"] =>
  [...new Set(leaves.map(({ agent }) => agent))].flatMap(({ tools, program }) => (program ? [] : tools));

export const serversOf = ({ toolbox }: Preparation, leaves: readonly Leaf[]): Map<string, McpServerSettings> =>
  toolbox.serversOf(specsOf(leaves));

function leansOnWorkspace(settings: McpServerSettings, workspaces: readonly string[]): boolean {
  const paths = [...settings.args, settings.cwd ?? ""]
    .map(expandHome)
    .filter(isAbsolute)
    .map((path) => realLocation(path));
  return namesWorkspace(settings) || paths.some((path) => workspaces.some((root) => isInside(root, path)));
}

/** Each server gets an empty folder as its workspace, since the plan is untrusted and nobody has approved its own. */
export async function listOffers(
  preparation: Preparation,
  vault: Vault | undefined,
  signal: AbortSignal,
): Promise<Offers> {
  const written = preparation.files?.workspaceRoots ?? [];
  const look = async ([name, settings]: [string, McpServerSettings]): Promise<[string, Offer]> => {
    const { listTools } = await import("../../tools/mcp/listing.ts");
    const offer = await listTools(name, settings, vault, { written, signal }).then(
      (tools) => ({ tools: tools.map(({ name, description, parameters }) => ({ name, description, parameters })) }),
      (error: unknown) => ({ fault: messageOf(error), inDoubt: leansOnWorkspace(settings, written) }),
    );
    return [offerKey(name, settings), offer];
  };
  const offers = await Promise.all([...serversOf(preparation, preparation.leaves)].map(look));
  signal.throwIfAborted();
  return new Map(offers);
}

/** A tool that can be described, and not called. */
export function inertTool(offered: Pick<Offered, "name"> & Partial<Offered>): Tool {
  const run = (): never => {
    throw new Error(`${offered.name} is not called here.`);
  };
  return {
    description: "",
    parameters: {},
    ...offered,
    effect: null,
    online: false,
    validate: () => null,
    paths: () => [],
    run,
  };
}

/** The run's own toolbox, with what the servers offered in their place. One that is unchecked has whatever the plan names. */
export function toolboxOf({ toolbox, leaves }: Preparation, offers: Offers): Toolbox {
  return toolbox.through(async (name, settings, { workspace = null } = {}) => {
    // It throws, as the run would, and starts nothing.
    if (workspace === null && namesWorkspace(settings))
      (await import("../../tools/mcp/launch.ts")).launchOf(settings, { workspace, written: [] });
    const offer = offers.get(offerKey(name, settings));
    if (offer && "fault" in offer && !offer.inDoubt) throw new Error(offer.fault);
    const tools = offer && "tools" in offer ? offer.tools : specsOf(leaves).map(({ name }) => ({ name }));
    return { tools: tools.map(inertTool), moveTo: async () => {}, close: async () => {} };
  });
}

/** The servers of these leaves whose tools are not known, and why. */
export function uncheckedServers(preparation: Preparation, offers: Offers, leaves: readonly Leaf[]): Finding[] {
  return [...serversOf(preparation, leaves)].flatMap(([name, settings]): Finding | [] => {
    const offer = offers.get(offerKey(name, settings));
    if (offer && !("fault" in offer && offer.inDoubt)) return [];
    const why = offer ? `Without the plan's workspace, ${offer.fault}` : `The MCP server ${name} has not been started.`;
    return {
      severity: "warns",
      node_id: null,
      code: NOT_CHECKED,
      message: `${why} It is not known whether it works, or has the tools that the plan names.`,
      suggested_action: offer
        ? "Only a run gives it the workspace."
        : "Check the servers, in the app or with holdpoint check.",
    };
  });
}

/** Opens every task's tools as the run would, and not only the first one's. */
export async function serverFindings(
  preparation: Preparation,
  { offers }: DryHost,
  leaves: readonly Leaf[],
): Promise<Finding[]> {
  const toolbox = toolboxOf(preparation, offers);
  const owner = { signal: new AbortController().signal, children: new Children() };
  const faults = new Map<string, Finding>();
  for (const leaf of new Map(leaves.toReversed().map((each) => [each.agent, each])).values())
    for (const spec of specsOf([leaf]))
      await toolbox.open([spec], owner, preparation.files?.workspaceRoot(leaf)).catch((error: unknown) => {
        const refusal = refusalOf(error);
        faults.set(refusal.message, { ...refusal, severity: "stops", node_id: leaf.node_id });
      });
  return [...faults.values(), ...uncheckedServers(preparation, offers, leaves)];
}
