import { below, type Entry, type State } from "./entry.ts";
import type { Store } from "./store.ts";

/** Installed packages and caches. Their files are kept like any others, but are shown as one and not counted. */
const BULK = new Set(
  (
    "node_modules bower_components site-packages .venv __pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis " +
    ".tox .nox .cache .npm .pnpm-store .gradle .next .nuxt .turbo .parcel-cache .nyc_output"
  ).split(" "),
);
const BULK_MARKS = ["pyvenv.cfg", "CACHEDIR.TAG"];

export interface Difference {
  path: string;
  before: State;
  after: State;
  /** The folder of packages or caches that it is, or lies in. */
  group?: string;
}

export function same(store: Store, one: State, other: State): boolean {
  if (!one || !other || one.kind !== other.kind) return one === other;
  if (one.kind === "link") return one.target === other.target;
  if (one.kind === "git")
    return one.hash && other.hash ? compare(store, one.hash, other.hash).length === 0 : !one.hash && !other.hash;
  if (one.mode !== other.mode) return false;
  if (one.kind !== "file") return true;
  if (one.hash && other.hash) return one.hash === other.hash;
  return one.ino === other.ino && one.size === other.size && one.mtime === other.mtime && one.ctime === other.ctime;
}

/** Every path that differs between two trees, each folder before what is in it. */
export function compare(store: Store, beforeTree: string | undefined, afterTree: string | undefined): Difference[] {
  const found: Difference[] = [];
  const entriesOf = (tree: string | undefined): Map<string, Entry> =>
    new Map(tree ? store.tree(tree).map((entry) => [entry.name, entry]) : []);
  const isMarked = (tree: string | undefined): boolean =>
    !tree || store.tree(tree).some(({ name }) => BULK_MARKS.includes(name));
  const walk = (folder: string, trees: (string | undefined)[], outer: string | undefined): void => {
    const [was, is] = [entriesOf(trees[0]), entriesOf(trees[1])];
    for (const name of new Set([...was.keys(), ...is.keys()])) {
      const [before, after] = [was.get(name) ?? null, is.get(name) ?? null];
      const path = below(folder, name);
      const inner = [before, after].map((state) => (state?.kind === "folder" ? state.hash : undefined));
      // What an unreadable folder holds is not known, so it has neither come nor gone.
      const descends =
        inner[0] !== inner[1] && ![before, after].some((state) => state?.kind === "folder" && !state.hash);
      const group = outer ?? (descends && (BULK.has(name) || inner.every(isMarked)) ? path : undefined);
      if (!same(store, before, after)) found.push({ path, before, after, group });
      if (descends) walk(path, inner, group);
    }
  };
  if (beforeTree !== afterTree) walk("", [beforeTree, afterTree], undefined);
  return found;
}

/** Everything in a tree, by its path. */
export function flatten(store: Store, tree: string): Map<string, State> {
  return new Map(compare(store, undefined, tree).map(({ path, after }) => [path, after]));
}

/** Each `.git` in a tree, by its path. */
export function gitsIn(store: Store, tree: string, folder = "", found = new Map<string, Entry>()): Map<string, Entry> {
  for (const entry of store.tree(tree)) {
    if (entry.kind === "git") found.set(below(folder, entry.name), entry);
    if (entry.kind === "folder" && entry.hash) gitsIn(store, entry.hash, below(folder, entry.name), found);
  }
  return found;
}
