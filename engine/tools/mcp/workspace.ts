import type { McpServerSettings } from "../../settings/schema.ts";

// biome-ignore lint/suspicious/noTemplateCurlyInString: settings spell it so.
export const WORKSPACE = "${workspace}";

/** Options by which a package runner is told where the server's own code is. */
export const PROJECT_OPTION =
  /^(-C|--(directory|project|prefix|cwd|dir|from|with|with-editable|package|manifest-path))$/;

/** Whether a server is started for one workspace, and so cannot serve another. */
export function namesWorkspace({ args, cwd = "" }: McpServerSettings): boolean {
  return [...args, cwd].some((text) => text.includes(WORKSPACE));
}
