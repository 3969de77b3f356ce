// What Claude Code's built-in tools do, after https://code.claude.com/docs/en/tools-reference.
import { isAbsolute } from "node:path";
import type { Effect } from "../policy/gate/effects.ts";
import { expandHome, globAlternatives, type NamedPath } from "../workspace/paths.ts";
import { looksSecret, secretNamedBy } from "../workspace/secrets.ts";
import { pathOfFileUri } from "./path-arguments.ts";

export interface ClaudeCodeCall {
  /** Null for a tool that we know of but cannot classify. */
  effect: Effect | null;
  paths: NamedPath[];
  /** Whether its `command` is a Bash line, from which the caller learns the paths. */
  shell: boolean;
  /** What it would make of its file's text. Throws when that cannot be worked out. */
  change: ((before: string) => string) | null;
}

type Arguments = Record<string, unknown>;

const list = (...lines: string[]): string[] => lines.join(" ").split(" ");

/** Claude Code runs these unasked, except ExitPlanMode, which itself asks the person. Old names are kept. */
const HARMLESS = new Set(
  list(
    "Agent Task SendMessage ListAgents SubagentHandback AskUserQuestion EnterPlanMode ExitPlanMode ExitWorktree",
    "TaskCreate TaskGet TaskList TaskUpdate TaskStop TaskOutput TodoRead TodoWrite BashOutput KillShell KillBash",
    "CronCreate CronDelete CronList ScheduleWakeup RemoteTrigger ToolSearch WaitForMcpServers ListMcpResourcesTool",
    "PushNotification ReportFindings SendFeedback EndConversation",
  ),
);
const PATH_KEYS = list("file_path filePath notebook_path path files");

/** Stands in when a call is too involved to say what it reaches. */
const ANYWHERE = { path: "/", deep: true };
const LONGEST_COMMAND = 100_000;
const MOST_WORDS = 2000;
/** Bounds on the work of previewing one call's edits. */
const MOST_EDITED_CHARACTERS = 4_000_000;
const MOST_REPLACEMENTS = 50_000;
const MOST_EDITS = 1000;

const asArguments = (value: unknown): Arguments => (typeof value === "object" && value ? (value as Arguments) : {});
const asText = (value: unknown): string => (typeof value === "string" ? value : "");
const folderOf = (args: Arguments): string => expandHome(asText(args.path) || ".");
/** Not `join`, which would drop a link that comes before `..`. */
const below = (folder: string, rest: string): string =>
  folder === "." ? rest || "." : rest ? `${folder.replace(/\/$/, "")}/${rest}` : folder;

function filesNamed(args: Arguments, use: NamedPath["use"]): NamedPath[] {
  return PATH_KEYS.flatMap((key) => args[key])
    .map(asText)
    .filter(Boolean)
    .map((path) => ({ path: expandHome(path), use, deep: false }));
}

function grepPaths(args: Arguments): NamedPath[] {
  const folder = folderOf(args);
  const secret = secretNamedBy(asText(args.glob));
  const searched: NamedPath = { path: folder, use: "read", deep: true };
  return secret === null ? [searched] : [searched, { path: below(folder, secret), use: "read", deep: false }];
}

function reachOfGlob(folder: string, pattern: string): NamedPath {
  const parts = pattern.split(process.platform === "win32" ? /[\\/]/ : "/");
  const wild = parts.findIndex((part) => /[*?[(\\]/.test(part));
  const fixed = wild < 0 ? parts : parts.slice(0, wild);
  const rest = parts.slice(fixed.length);
  // `**` may stand for no folder at all, so each later `..` may climb out of the base.
  const base = [...fixed, ...rest.filter((part) => part === "..")].join("/");
  return {
    path: isAbsolute(pattern) || pattern.startsWith("~/") ? expandHome(base || "/") : below(folder, base),
    use: "read",
    deep: rest.length > 1 || rest.some((part) => part.includes("**")),
  };
}

function globPaths(args: Arguments): NamedPath[] {
  const patterns = globAlternatives(asText(args.pattern) || "**");
  if (!patterns) return [{ ...ANYWHERE, use: "read" }];
  const reached = patterns.map((pattern) => reachOfGlob(folderOf(args), pattern === "~" ? "~/" : pattern));
  return [...new Map(reached.map((each) => [`${each.deep} ${each.path}`, each])).values()];
}

/** We do not parse PowerShell, so this finds only the paths that a command spells out. */
function powerShellPaths(command: string): NamedPath[] {
  if (command.length > LONGEST_COMMAND) return [{ ...ANYWHERE, use: "unknown" }];
  const words = new Set(command.replace(/\$\{([\w:]+)\}/g, "$$$1").match(/"[^"]*"|'[^']*'|[^\s"'|;&(),<>={}]+/g));
  if (words.size > MOST_WORDS) return [{ ...ANYWHERE, use: "unknown" }];
  const deep = [...words].some((word) => /^-(r|rec[a-z]*|depth)(:|$)/i.test(word));
  return [...words]
    .map((word) =>
      word
        .replace(/^-\w+:|^["']|["']$/g, "")
        .replaceAll("\\", "/")
        .replace(/^\$(home|env:home|env:userprofile)(?=\/|$)/i, "~"),
    )
    .filter((word) => !/^(-|https?:)/i.test(word) && (/\/|^[.~]|\.[a-z]\w{0,9}$/i.test(word) || looksSecret(word)))
    .map((word) => ({ path: expandHome(word), use: "unknown", deep }));
}

const tooMuchToPreview = (): Error => new Error("The edit is too large to preview.");

/** Where `wanted` starts in `text`, without overlaps. */
function placesOf(wanted: string, text: string, most: number): number[] {
  // Given a long and repetitive needle, `indexOf` takes quadratic time. So it gets a short one, and misses are counted.
  const start = wanted.slice(0, 200);
  const places: number[] = [];
  let compared = 0;
  for (let at = text.indexOf(start); at >= 0 && places.length < most; ) {
    const found = text.startsWith(wanted, at);
    if (found) places.push(at);
    else compared += wanted.length;
    if (compared > MOST_EDITED_CHARACTERS) throw tooMuchToPreview();
    at = text.indexOf(start, at + (found ? wanted.length : 1));
  }
  return places;
}

function withCrlf(text: string): string {
  const lines = text.split(/\r?\n/, MOST_REPLACEMENTS);
  if (lines.length === MOST_REPLACEMENTS) throw tooMuchToPreview();
  return lines.join("\r\n");
}

function applyEdit(text: string, { old_string, new_string, replace_all }: Arguments): string {
  if (typeof old_string !== "string" || typeof new_string !== "string")
    throw new Error("old_string and new_string must be text.");
  if (old_string === "") {
    // An empty old_string asks for a new file.
    if (text.trim() === "") return new_string;
    throw new Error("old_string is empty, but the file is not.");
  }
  // The model writes LF whatever the file has, and the file keeps its own line ends.
  const asGiven = (part: string): string => part;
  const mixed = /(?<!\r)\n/.test(text);
  const spellings = !text.includes("\r\n") ? [asGiven] : mixed ? [asGiven, withCrlf] : [withCrlf];
  for (const spell of spellings) {
    const [from, to] = [spell(old_string), spell(new_string)];
    const places = placesOf(from, text, replace_all === true || replace_all === "true" ? MOST_REPLACEMENTS : 1);
    if (places.length === 0) continue;
    if (places.length === MOST_REPLACEMENTS || places.length * to.length > MOST_EDITED_CHARACTERS)
      throw tooMuchToPreview();
    const starts = [0, ...places.map((place) => place + from.length)];
    return starts.map((start, index) => text.slice(start, places[index])).join(to);
  }
  throw new Error("old_string was not found in the file.");
}

function applyEdits(before: string, edits: unknown[]): string {
  if (edits.length > MOST_EDITS) throw tooMuchToPreview();
  let text = before;
  let searched = 0;
  for (const edit of edits) {
    searched += text.length;
    if (searched > MOST_EDITED_CHARACTERS) throw tooMuchToPreview();
    text = applyEdit(text, asArguments(edit));
  }
  return text;
}

/** The facts of one call, or null for a tool that is not Claude Code's own. Arguments of any shape are safe. */
export function describeClaudeCodeCall(tool: string, untrusted: unknown): ClaudeCodeCall | null {
  const args = asArguments(untrusted);
  const call = (effect: Effect | null, paths: NamedPath[] = []): ClaudeCodeCall => ({
    effect,
    paths,
    shell: false,
    change: null,
  });
  const write = (change: ClaudeCodeCall["change"]): ClaudeCodeCall => ({
    ...call("write", filesNamed(args, "change")),
    change,
  });
  const { content, edits } = args;
  switch (tool) {
    case "Read":
    case "NotebookRead":
    case "LSP":
    case "SendUserFile":
      return call("read", filesNamed(args, "read"));
    case "LS":
      return call("read", [{ path: folderOf(args), use: "read", deep: false }]);
    case "Grep":
      return call("read", grepPaths(args));
    case "Glob":
      return call("read", globPaths(args));
    case "ReadMcpResourceTool": {
      const path = pathOfFileUri(asText(args.uri));
      return path === null ? call("none") : call("read", [{ path, use: "read", deep: false }]);
    }
    case "Write":
      return write(typeof content === "string" ? () => content : null);
    case "Edit":
      return write((before) => applyEdits(before, [args]));
    case "MultiEdit":
      return write(Array.isArray(edits) ? (before) => applyEdits(before, edits) : null);
    case "NotebookEdit":
      return write(null);
    case "Bash":
      return { ...call("shell"), shell: true };
    case "Monitor":
      // It watches either a command or a WebSocket.
      return args.ws && !args.command ? call("network") : { ...call("shell"), shell: true };
    case "PowerShell":
      return call("shell", powerShellPaths(asText(args.command)));
    case "WebFetch":
    case "WebSearch":
      return call("network");
    case "Skill":
    case "Artifact":
    case "Workflow":
    case "EnterWorktree":
    case "ShareOnboardingGuide":
      return call(null, filesNamed(args, "unknown"));
    default:
      return HARMLESS.has(tool) ? call("none") : null;
  }
}
