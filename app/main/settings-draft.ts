import type { Settings } from "../../engine/settings/schema.ts";
import type { CallInput } from "../shared/ipc.ts";

/**
 * What the Settings screen's draft becomes on disk. Cards, the Rules screen and the person's own editor all change
 * what the gate reads while a draft is open, so those keys are taken from `saved`, with only what was edited on top.
 */
export function mergeDraft(saved: Settings, { settings, servers = {} }: CallInput<"saveSettings">): unknown {
  const merged = Object.entries(settings.mcp_servers ?? {}).map(([name, { once_by: _stale, ...server }]) => {
    const edits = servers[name];
    const before = saved.mcp_servers[edits?.saved_as ?? name]?.once_by;
    const onceBy = Object.entries({ ...before, ...edits?.once_by }).filter(([, names]) => names.length > 0);
    return [name, onceBy.length > 0 ? { ...server, once_by: Object.fromEntries(onceBy) } : server];
  });
  const { rules, accepted_plan_rules, earlier_prices } = saved;
  return { ...settings, mcp_servers: Object.fromEntries(merged), rules, accepted_plan_rules, earlier_prices };
}
