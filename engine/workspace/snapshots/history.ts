import { compare, type Difference, same } from "./compare.ts";
import { foldersAbove, type State } from "./entry.ts";
import type { Store } from "./store.ts";
import type { ChangedFile, ChangeKind, ChangeRecord, Span, Step, StepId, UndoTrees } from "./types.ts";

/** All that a run, and its undoing, did to one path. */
export interface PathHistory {
  group?: string;
  /** `order` is its span's. `unsure`: it changed after Holdpoint died. `atCard`: while a card waited. */
  edits: (Difference & { step: Step; at: number; order: number; unsure: boolean; atCard: boolean })[];
  /** What undos have put there, or were about to when they died. */
  put: State[];
  /** What the last undo left there, unless a call has changed it since. */
  left?: State;
}

export const isStep = (one: StepId, other: StepId): boolean => one.run_id === other.run_id && one.item === other.item;

export const changeOf = (before: State, after: State): ChangeKind =>
  !before ? "added" : after ? "modified" : "deleted";

export const isOnlyFolder = (...states: State[]): boolean => states.every((state) => !state || state.kind === "folder");

/** A deletion has no time, and taking it back loses nothing, so it always counts as the call's. */
export const isUnsure = ({ after }: Difference, cutAt: number | undefined): boolean =>
  cutAt !== undefined && after !== null && after.ctime >= cutAt;

export function movesOf(store: Store, { before, after }: UndoTrees): Difference[] {
  const [was, is] = [before, after].map((tree) => new Map(store.tree(tree).map((entry) => [entry.name, entry])));
  const paths = new Set([...(was?.keys() ?? []), ...(is?.keys() ?? [])]);
  return [...paths].map((path) => ({ path, before: was?.get(path) ?? null, after: is?.get(path) ?? null }));
}

export const foldersOf = (spans: readonly Span[]): string[] => [...new Set(spans.map(({ folder }) => folder))];

export function historyOf(store: Store, { spans, undos }: ChangeRecord, folder: string): Map<string, PathHistory> {
  const paths = new Map<string, PathHistory>();
  for (const [order, span] of spans.entries())
    for (const difference of span.folder === folder ? compare(store, span.before, span.after) : []) {
      const history = paths.get(difference.path) ?? { group: difference.group, edits: [], put: [] };
      paths.set(difference.path, history);
      history.edits.push({
        ...difference,
        step: span.step,
        at: span.at,
        order,
        unsure: isUnsure(difference, span.cut_at),
        // An installer asks for one host while it unpacks from another.
        atCard: span.at_card === true && difference.group === undefined,
      });
    }
  for (const { trees, finished, failed, at } of undos) {
    const [own, left] = [trees.find((each) => each.folder === folder), new Set(failed)];
    for (const { path, before, after } of own ? movesOf(store, own) : []) {
      const history = paths.get(path);
      const done = finished && !left.has(path);
      // A file and a folder change places in two steps, with nothing there between them.
      history?.put.push(...(done || before?.kind === after?.kind ? [] : [null]), after);
      if (history && done && history.edits.every((edit) => edit.at <= at)) history.left = after;
    }
  }
  return paths;
}

/** What the run's calls, or one of them, did to a path in all. Null when that comes to nothing. */
export function netChange(store: Store, { edits, left }: PathHistory, step?: StepId) {
  const own = edits.filter((edit) => !edit.unsure && (!step || isStep(edit.step, step)));
  const [first, last] = [own[0], own.at(-1)];
  if (!first || !last || same(store, first.before, last.after)) return null;
  const undone = left !== undefined && same(store, left, first.before);
  return {
    before: first.before,
    after: last.after,
    first,
    last,
    steps: new Set(own.map(({ step }) => `${step.run_id} ${step.item}`)).size,
    undone,
  };
}

/** The files that a run changed, by path. With `grouped`, a folder of packages or caches stands for all in it. */
export function listChanges(store: Store, record: ChangeRecord, grouped: boolean, step?: StepId): ChangedFile[] {
  const spans = record.spans.filter((span) => !step || isStep(span.step, step));
  return foldersOf(spans).flatMap((folder) => {
    const histories = historyOf(store, { ...record, spans }, folder);
    const changes = [...histories].flatMap(([path, history]) => {
      const net = netChange(store, history, step);
      return net ? [{ path, group: history.group, ...net }] : [];
    });
    const holders = new Set(changes.flatMap(({ path }) => foldersAbove(path)));
    const whole = new Map(changes.map(({ path, before, after }) => [path, changeOf(before, after)]));
    const files: ChangedFile[] = [];
    const groups = new Map<string, ChangedFile & { files: number }>();
    for (const { path, group, before, after, first, last, steps, undone } of changes) {
      const isFolder = isOnlyFolder(before, after);
      // A folder that came or went with its files needs no row of its own.
      if (isFolder && !(before && after) && holders.has(path)) continue;
      const file = { folder, first: first.step, last: last.step, steps, undone };
      if (!grouped || group === undefined) {
        files.push({ ...file, path: isFolder ? `${path}/` : path, change: changeOf(before, after) });
        continue;
      }
      const row = groups.get(group) ?? { ...file, path: `${group}/`, change: whole.get(group) ?? "modified", files: 0 };
      groups.set(group, { ...row, last: last.step, files: row.files + 1, undone: row.undone && undone });
    }
    const byPath = (one: ChangedFile, other: ChangedFile): number => (one.path < other.path ? -1 : 1);
    return [...files.sort(byPath), ...[...groups.values()].sort(byPath)];
  });
}
