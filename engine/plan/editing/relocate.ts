import { dirname, isAbsolute, relative, resolve, sep } from "node:path";
import { isScalar, type ParsedNode } from "yaml";
import type { Placed } from "../../core/document/values.ts";
import { isInside, realLocation } from "../../workspace/paths.ts";
import type { PlanText } from "../worker.ts";
import { Source } from "./source.ts";
import { respelt, type Splice, spliced } from "./splices.ts";

/** Where a node names something relative to the plan's file. `*` is each item of a list or map. */
const PATHS = [
  "inputs.*",
  "agent.permissions.workspace",
  "for_each.files",
  "for_each.rows",
  "needs.read.*",
  "rules.*.folder",
];
/** Only these two read `~` as the home folder. */
const TAKES_HOME = /^(needs|rules)/;

function under(placed: Placed, keys: string): Placed[] {
  const step = (found: Placed[], key: string): Placed[] =>
    found.flatMap(({ parts }) => (key === "*" ? [...(parts?.values() ?? [])] : (parts?.get(key) ?? [])));
  return keys.split(".").reduce(step, [placed]);
}

const nodesOf = (node: Placed): Placed[] => [node, ...under(node, "subtasks.*").flatMap(nodesOf)];

/**
 * A plan's text as it must read in the file `target`, for its paths to lead where they did. On its first save, a full
 * path within the new folder becomes relative, so that the folder can be moved as a whole.
 */
export function relocate({ text, path }: PlanText, target: string): string {
  const [from, to] = [path && dirname(path), realLocation(dirname(target))];
  const source = from === to ? null : Source.of(text, path);
  if (!source) return text;
  const moved = (written: string): string => {
    if (isAbsolute(written) === (from !== null)) return written;
    const full = from ? resolve(from, written) : realLocation(written);
    return from || isInside(to, full) ? relative(to, full).replaceAll(sep, "/") || "." : written;
  };
  // By node, since an alias shares its anchor's.
  const splices = new Map<ParsedNode, Splice>();
  for (const task of nodesOf(source.root))
    for (const keys of PATHS)
      for (const { node, value } of under(task, keys)) {
        if (!isScalar(node) || typeof value !== "string" || moved(value) === value) continue;
        if (TAKES_HOME.test(keys) && /^~($|[\\/])/.test(value)) continue;
        splices.set(node, [node.range[0], source.endOf(node), respelt(source, node, moved(value), true)]);
      }
  const relocated = spliced(text, [...splices.values()]);
  const asJson = path === null && !source.json && /\.json$/i.test(target) && Source.of(relocated, null);
  return asJson ? `${JSON.stringify(asJson.root.value, null, 2)}\n` : relocated;
}
