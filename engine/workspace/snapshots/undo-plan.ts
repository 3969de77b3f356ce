import { isAbsolute, posix, relative, resolve, sep } from "node:path";
import { Halt } from "../../core/halt.ts";
import { realLocation } from "../paths.ts";
import { flatten, same } from "./compare.ts";
import { foldersAbove, type State, statsAt } from "./entry.ts";
import { foldersOf, historyOf, isOnlyFolder, isStep, movesOf, type PathHistory } from "./history.ts";
import { CHANGED_SINCE, HOLDS_OTHERS, type Move } from "./restore.ts";
import type { Store } from "./store.ts";
import { listed, Snapshot, type SnapshotLimits } from "./take.ts";
import type { ChangeRecord, Selection, Step, Undo } from "./types.ts";

const PLAIN_FOLDER: State = { name: "", kind: "folder", mode: 0o755, size: 0, ino: 0, mtime: 0, ctime: 0 };

/** What to make of one path. */
interface Wish {
  path: string;
  to: State;
  /** What may be replaced, since it is nobody's work but the agent's. */
  replaces: State[];
  /** What needs no undoing, besides `to`. */
  settled: State[];
  /** Why it must be left as it is, whatever is there. */
  obstacle?: string;
  /** It is wished for only as the folder of another path. */
  incidental?: boolean;
  steps: Step[];
}

export interface FolderPlan {
  folder: string;
  moves: Move[];
  conflicts: Map<string, string>;
  /** The steps whose work it takes back. */
  steps: Step[];
}

function wishFor(store: Store, path: string, { edits, put }: PathHistory, from: number): Wish | null {
  const chosen = edits.filter(({ order }) => order >= from);
  const [first, last] = [chosen[0], chosen.at(-1)];
  if (!first || !last) return null;
  const putBack = (among: typeof edits): State[] =>
    among.map(({ before }) => before).filter((state) => put.some((each) => same(store, each, state)));
  const unbroken = chosen.every(
    ({ before }, index) =>
      index === 0 ||
      [chosen[index - 1]?.after ?? null, ...putBack(chosen.slice(0, index))].some((state) =>
        same(store, state, before),
      ),
  );
  if (unbroken && put.length === 0 && same(store, first.before, last.after)) return null;
  const obstacle = [
    chosen.some(({ unsure }) => unsure) &&
      "It changed after Holdpoint stopped in mid-call, so the change may be yours.",
    chosen.some(({ atCard }) => atCard) && "It changed while a host's card waited, so the change may be yours.",
    !unbroken && "It was changed between two of the agent's calls.",
  ].find((words) => words !== false);
  return {
    path,
    to: first.before,
    replaces: [last.after, ...putBack(chosen), ...put.filter((state) => state === null)],
    settled: putBack(edits.filter(({ order }) => order < from)),
    obstacle,
    steps: chosen.map(({ step }) => step),
  };
}

function obstacleTo({ to, replaces, obstacle }: Wish, now: State, store: Store): string | undefined {
  if ([to, now].some((state) => state?.kind === "git" && !state.hash)) return "Undo never touches your .git.";
  if (obstacle) return obstacle;
  if (!replaces.some((state) => same(store, state, now))) return CHANGED_SINCE;
  return to && to.kind !== "link" && to.kind !== "folder" && !to.hash ? "No copy of it was kept." : undefined;
}

/** Adds the folders that the moves need, and keeps every folder that would not be empty. */
function withFolders({ folder, moves, conflicts }: FolderPlan, present: Map<string, State>): Move[] {
  const planned = new Map(moves.map((move) => [move.path, move]));
  for (const path of new Set(moves.flatMap(({ path, to }) => (to ? foldersAbove(path) : [])))) {
    const [from = null, move] = [present.get(path), planned.get(path)];
    if (move ? move.to : from) continue;
    if (from?.kind === "folder") planned.delete(path);
    else planned.set(path, { path, from, to: PLAIN_FOLDER });
  }
  const innermostFirst = [...planned.values()].sort((one, other) => (one.path < other.path ? 1 : -1));
  for (const { path, from, to } of innermostFirst) {
    if (from?.kind !== "folder" || !from.hash || to?.kind === "folder") continue;
    if (listed(`${folder}/${path}`).every((name) => planned.get(`${path}/${name}`)?.to === null)) continue;
    planned.delete(path);
    if (to) conflicts.set(path, HOLDS_OTHERS);
  }
  return [...planned.values()];
}

/** Holds the wishes against what is on disk now, which it puts in the store. */
function planFolder(store: Store, folder: string, wishes: Wish[], limits: SnapshotLimits): FolderPlan {
  const plan: FolderPlan = { folder, moves: [], conflicts: new Map(), steps: [] };
  if (realLocation(folder) !== folder || !statsAt(folder)?.isDirectory()) {
    for (const { path } of wishes) plan.conflicts.set(path, "Its workspace is no longer where it was.");
    return plan;
  }
  const hasOwnGit = ({ replaces, to }: Wish): boolean =>
    [to, ...replaces].some((each) => each?.kind === "git" && each.hash);
  const ownGits = new Set(wishes.filter(hasOwnGit).map(({ path }) => path));
  const only = wishes.map(({ path }) => path);
  // A full store must not cost the way back, and most of this is in it already.
  const scope = { folder, only, limits: { ...limits, max_total_mb: Infinity } };
  const present = flatten(store, new Snapshot(store, scope, (path) => ownGits.has(path)).tree);
  const steps = new Set<Step>();
  for (const wish of wishes) {
    const { path, to } = wish;
    const now = present.get(path) ?? null;
    const isAmong = (states: State[]): boolean => states.some((state) => same(store, state, now));
    if (isAmong([to]) || (isAmong(wish.settled) && !isAmong(wish.replaces))) continue;
    if (wish.incidental && !(isOnlyFolder(now, to) && !(now && to))) continue;
    const obstacle = obstacleTo(wish, now, store);
    if (!obstacle) {
      plan.moves.push({ path, from: now, to });
      for (const step of wish.incidental ? [] : wish.steps) steps.add(step);
    } else if (!isOnlyFolder(now, to)) plan.conflicts.set(path, obstacle);
  }
  return { ...plan, moves: withFolders(plan, present), steps: [...steps] };
}

/** A full path may reach the workspace through a link. The links inside it are changes like any other. */
function pathIn(folder: string, given: string): string {
  const full = isAbsolute(given) ? resolve(given) : null;
  const ways = full ? [...foldersAbove(full), full] : [];
  const top = ways.find((way) => way !== "" && realLocation(way) === folder) ?? folder;
  const path = full ? relative(top, full) : given;
  return posix.normalize(path.replaceAll(sep, "/")).replace(/\/$/, "");
}

export function planUndo(
  store: Store,
  record: ChangeRecord,
  { paths, since }: Selection,
  limits: SnapshotLimits,
): FolderPlan[] {
  const from = since ? record.spans.findIndex(({ step }) => isStep(step, since)) : 0;
  if (from < 0) throw new Halt("G6_E_INPUT_VALIDATION", "That step changed no file.");
  const unknown = new Set(paths);
  const wished = foldersOf(record.spans).map((folder) => {
    const histories = historyOf(store, record, folder);
    const named = new Map(paths?.map((given) => [pathIn(folder, given), given]));
    const above = new Set([...named.keys()].flatMap(foldersAbove));
    const wishes = [...histories].flatMap(([path, history]) => {
      const namings = [".", ...foldersAbove(path), path].flatMap((each) => named.get(each) ?? []);
      for (const given of namings) unknown.delete(given);
      const incidental = paths !== undefined && namings.length === 0;
      const wish = incidental && !above.has(path) ? null : wishFor(store, path, history, from);
      return wish ? [{ ...wish, incidental }] : [];
    });
    return { folder, wishes };
  });
  if (unknown.size > 0)
    throw new Halt(
      "G6_E_INPUT_VALIDATION",
      `That run did not change ${[...unknown].join(", ")}.`,
      "Nothing was undone.",
    );
  return wished.map(({ folder, wishes }) => planFolder(store, folder, wishes, limits));
}

/** Takes an undo back, under the same care. `resumed`: an earlier attempt died half-way. */
export function planRedo(store: Store, undo: Undo, resumed: boolean, limits: SnapshotLimits): FolderPlan[] {
  return undo.trees.map((trees) => {
    const wishes = movesOf(store, trees).map(({ path, before, after }) => {
      const between = (resumed || !undo.finished) && before?.kind !== after?.kind ? [null] : [];
      return { path, to: before, replaces: [after, ...between], settled: [], steps: [] };
    });
    return planFolder(store, trees.folder, wishes, limits);
  });
}
