const PATH_KEY = /^(.*_)?(paths?|files?|filenames?|filepath|dir|directory|folder|source|destination|src|dest|dst|cwd)$/;

const namesPaths = (key: string): boolean => PATH_KEY.test(key.replace(/([a-z])([A-Z])/g, "$1_$2").toLowerCase());

/** A copy of a tool's arguments in which each one whose name says that it is a path has been through `change`. */
export function mapPaths(value: unknown, change: (path: string) => string, key = ""): unknown {
  if (typeof value === "string") return namesPaths(key) ? change(value) : value;
  if (Array.isArray(value)) return value.map((item) => mapPaths(item, change, key));
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([name, part]) => [name, mapPaths(part, change, name)]));
}

export function pathsIn(args: unknown): string[] {
  const paths: string[] = [];
  mapPaths(args, (path) => {
    paths.push(path);
    return path;
  });
  return paths;
}
