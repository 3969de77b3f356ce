import { homedir } from "node:os";
import { isAbsolute, relative, resolve } from "node:path";
import type { OutsideRule, OutsideSettings } from "../settings/schema.ts";
import { pathsIn } from "../tools/path-arguments.ts";
import { isInside, realLocation } from "../workspace/paths.ts";
import { looksSecret } from "../workspace/secrets.ts";
import type { Received } from "./socket/protocol.ts";

/** Claude Code's tools that only read or talk to the person, then those of the reference filesystem server. */
const READING_TOOLS = {
  hook: ["Read", "Glob", "Grep", "LS", "NotebookRead", "TodoRead", "TodoWrite", "AskUserQuestion", "ExitPlanMode"],
  proxy: [
    ...["read_file", "read_text_file", "read_media_file", "read_multiple_files", "get_file_info", "search_files"],
    ...["list_directory", "list_directory_with_sizes", "directory_tree", "list_allowed_directories"],
  ],
};

/** What would let `git status*` pass `git status; rm x`, or `src/*` pass `src/../x`. */
const SMUGGLING = /[;&|`$<>()\n\r]|\.\./;

export interface Ruling {
  action: OutsideRule["action"];
  code: string;
  reason: string;
  declared_by: "holdpoint" | "settings";
  /** Whether it is known only to read. */
  reads: boolean;
}

type Call = Pick<Received<"call">, "source" | "server" | "cwd" | "tool" | "arguments" | "definition">;

/** What the stars of `pattern` stand for in `text`, or null when it does not match as a whole. */
function starsIn(pattern: string, text: string): string[] | null {
  const [first = "", ...rest] = pattern.split("*");
  if (!text.startsWith(first)) return null;
  const stars: string[] = [];
  let position = first.length;
  for (const [index, part] of rest.entries()) {
    const found = index === rest.length - 1 ? text.length - part.length : text.indexOf(part, position);
    if (found < position || !text.startsWith(part, found)) return null;
    stars.push(text.slice(position, found));
    position = found + part.length;
  }
  return position === text.length ? stars : null;
}

function applies({ tool, argument, pattern = "*", action }: OutsideRule, call: Call): boolean {
  if (![call.tool, `${call.server}.${call.tool}`].slice(0, call.server ? 2 : 1).some((name) => starsIn(tool, name)))
    return false;
  if (argument === undefined) return true;
  if (!Object.hasOwn(call.arguments, argument)) return false;
  const value = call.arguments[argument];
  const stars = starsIn(pattern, typeof value === "string" ? value : JSON.stringify(value));
  return stars !== null && (action !== "pass" || !stars.some((text) => SMUGGLING.test(text)));
}

/** The data folder and secrets first, whatever the settings say; then the first rule that applies; then the defaults. */
export function ruleOn(call: Call, { rules, trusted_servers }: OutsideSettings, home: string): Ruling {
  const claimed = trusted_servers.includes(call.server ?? "") && call.definition?.annotations?.readOnlyHint === true;
  const reads = READING_TOOLS[call.source].includes(call.tool) || claimed;
  const ruling = (
    action: Ruling["action"],
    code: string,
    reason: string,
    declared_by: Ruling["declared_by"] = "holdpoint",
  ): Ruling => {
    return { action, code, reason, declared_by, reads };
  };
  const named = pathsIn(call.arguments);
  const real = named.map((path) => realLocation(resolve(call.cwd, path.replace(/^~(?=$|[\\/])/, homedir()))));
  const { command } = call.arguments;
  const inCommand =
    typeof command === "string" && [home, home.replace(homedir(), "~")].some((form) => command.includes(form));
  if (inCommand || real.some((path) => isInside(realLocation(home), path))) {
    return ruling("refuse", "G6_E_AGENT_OUTSIDE_WORKSPACE", "No agent may touch Holdpoint's data folder.");
  }
  const rule = rules.find((each) => applies(each, call));
  const byRule = `A rule for ${rule?.tool} in settings says to ${rule?.action} it.`;
  if (rule?.action === "refuse") return ruling("refuse", "G6_E_AGENT_POLICY_BLOCKED", byRule, "settings");
  // The project's own folder may be called anything.
  const secret = [...named, ...real].find((path) =>
    looksSecret(isAbsolute(path) && isInside(call.cwd, path) ? relative(call.cwd, path) : path),
  );
  if (secret) return ruling("hold", "G6_E_AGENT_HELD_SECRET", `${secret} looks as if it holds a key or a password.`);
  if (rule)
    return ruling(
      rule.action,
      rule.action === "pass" ? "G6_E_AGENT_TOOL_ALLOWED" : "G6_E_AGENT_HELD_EFFECT",
      byRule,
      "settings",
    );
  return reads
    ? ruling("pass", "G6_E_AGENT_TOOL_ALLOWED", "It only reads.")
    : ruling("hold", "G6_E_AGENT_HELD_EFFECT", "This call may change something, and no rule lets it pass.");
}
