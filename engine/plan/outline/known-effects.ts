import type { Settings } from "../../settings/schema.ts";
import type { KnownEffects } from "./types.ts";

export function knownEffects({ mcp_servers }: Pick<Settings, "mcp_servers">): KnownEffects {
  return Object.fromEntries(
    Object.entries(mcp_servers).flatMap(([server, { effects }]) =>
      Object.entries(effects).map(([tool, effect]) => [`${server}.${tool}`, effect]),
    ),
  );
}
