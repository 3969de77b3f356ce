import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import { fileURLToPath } from "node:url";
import type { Effect } from "../policy/gate/effects.ts";
import { expandHome, type NamedPath } from "../workspace/paths.ts";

const PATH_KEY = /(^|_)(paths?|files?|filenames?|filepath|dir|directory|folder|destination|dest|dst|cwd)$/;
const SOURCE_KEY = /(^|_)(source|src)$/;
const TEXT_KEY = /(^|_)(new|old|cell|data|code|script|shader|html|page|text|event|lead|traffic|utm)_(source|src)$/;
const DESTINATION_KEY = /(^|_)(destination|dest|dst|target|to)(_|$)/;
const DEEP_TOOL = /(^|_)(search|(rip)?grep|tree|recursive(ly)?|move_file)(_|$)/;

const MOST_LOOSE_VALUES = 500;
const CLIMBS = /(^|[\\/])\.\.([\\/]|$)/;

const FILESYSTEM_READS = new Set([
  ...["read_file", "read_text_file", "read_media_file", "read_multiple_files", "get_file_info", "search_files"],
  ...["list_directory", "list_directory_with_sizes", "directory_tree", "list_allowed_directories"],
]);
const FILESYSTEM_WRITES = new Set(["write_file", "edit_file", "create_directory"]);

/** What an argument's name says of its value. A `source` may be a path or a program's text. */
type Kind = "path" | "source" | "other";

/** Only the end of an absurdly long name is looked at. */
function snakeCase(name: string): string {
  return name
    .slice(-128)
    .replace(/([a-z])([A-Z])/g, "$1_$2")
    .replace(/[-. ]/g, "_")
    .toLowerCase();
}

function kindOf(key: string, hasDestination: boolean): Kind {
  if (PATH_KEY.test(key)) return "path";
  if (!SOURCE_KEY.test(key) || TEXT_KEY.test(key)) return "other";
  return hasDestination ? "path" : "source";
}

function mapStrings(value: unknown, change: (text: string, isPath: boolean) => string, kind: Kind = "other"): unknown {
  // A line break excuses only a lone `source`. Otherwise "x\n/../.env" would hide a path that a server does open.
  if (typeof value === "string") return change(value, kind === "path" || (kind === "source" && !/[\r\n]/.test(value)));
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change, kind));
  if (typeof value !== "object" || value === null) return value;
  const entries = Object.entries(value).map(([name, part]) => ({ name, part, key: snakeCase(name) }));
  const hasDestination = entries.some(({ key }) => DESTINATION_KEY.test(key));
  return Object.fromEntries(
    entries.map(({ name, part, key }) => [name, mapStrings(part, change, kindOf(key, hasDestination))]),
  );
}

/** A copy of a tool's arguments in which each one whose name says that it is a path has been through `change`. */
export function mapPaths(value: unknown, change: (path: string) => string): unknown {
  return mapStrings(value, (text, isPath) => (isPath ? change(text) : text));
}

export function pathsIn(args: unknown): string[] {
  const paths: string[] = [];
  mapPaths(args, (path) => {
    paths.push(path);
    return path;
  });
  return paths;
}

/** Whether a JSON Schema has, at any depth, an argument whose name says that it is a path. */
export function takesPath(schema: object): boolean {
  const waiting: object[] = [schema];
  for (const part of waiting)
    for (const [key, value] of Object.entries(part)) {
      if (typeof value !== "object" || value === null) continue;
      if (key === "properties" && Object.keys(value).some((name) => PATH_KEY.test(snakeCase(name)))) return true;
      waiting.push(value);
    }
  return false;
}

/** For a tool with no argument named as a path: each value, since any might be opened as one. */
export function looseValues(args: unknown): string[] {
  const values = new Set<string>();
  mapStrings(args, (text) => {
    values.add(pathOfFileUri(text) ?? text);
    return text;
  });
  if (values.size > MOST_LOOSE_VALUES)
    throw new Error(
      `A call with no path may have ${MOST_LOOSE_VALUES} values, unless its server has local_files: false.`,
    );
  return [...values].filter(Boolean).map(expandHome);
}

/** Whether a value is a path by its look, whatever its argument is called. `/api/users` is not, unless there is such a file. */
export function isPlainlyPath(value: string): boolean {
  return CLIMBS.test(value) || (isAbsolute(value) && existsSync(value));
}

/** The path in a `file://` URI, or null for any other text. */
export function pathOfFileUri(text: string): string | null {
  if (!/^\s*file:\//i.test(text)) return null;
  try {
    return fileURLToPath(text);
  } catch {
    // Node refuses a host or an escaped slash, which a laxer server may accept.
    return decodeURIComponent(text.replace(/^\s*file:(\/\/[^/]*)?/i, "").replace(/%(?![0-7][0-9a-f])/gi, "%25"));
  }
}

/** The files that a call of an MCP tool names. `tool` is the server's own name for it. */
export function namedPaths(tool: string, args: unknown, use: NamedPath["use"]): NamedPath[] {
  const paths = new Set<string>();
  mapStrings(args, (text, isPath) => {
    const inUri = pathOfFileUri(text);
    if (inUri !== null) paths.add(inUri);
    // A server that knows no URIs takes one for a relative path, which `..` can lead elsewhere.
    if (isPath && (inUri === null || text.includes(".."))) paths.add(text);
    return text;
  });
  const deep = DEEP_TOOL.test(snakeCase(tool));
  return [...paths].map((path) => ({ path, use, deep }));
}

/** The effect of a tool of the reference filesystem server. `move_file` has none here, as it both writes and removes. */
export function filesystemServerEffect(tool: string): Effect | null {
  if (FILESYSTEM_READS.has(tool)) return "read";
  return FILESYSTEM_WRITES.has(tool) ? "write" : null;
}
