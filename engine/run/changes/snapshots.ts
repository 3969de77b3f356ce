import { join } from "node:path";
import Sqlite, { type Database } from "better-sqlite3";
import { compare, gitsIn } from "../../workspace/snapshots/compare.ts";
import { foldersAbove, type State } from "../../workspace/snapshots/entry.ts";
import { Heartbeat } from "../../workspace/snapshots/heartbeat.ts";
import { historyOf, isOnlyFolder, isUnsure, listChanges, netChange } from "../../workspace/snapshots/history.ts";
import { snapshotFolder } from "../../workspace/snapshots/place.ts";
import { type Move, Restorer } from "../../workspace/snapshots/restore.ts";
import { Store } from "../../workspace/snapshots/store.ts";
import { type Scope, Snapshot, type SnapshotLimits } from "../../workspace/snapshots/take.ts";
import type {
  ChangedFile,
  ChangeRecord,
  Selection,
  Step,
  StepId,
  Undo,
  UndoResult,
  UndoTrees,
} from "../../workspace/snapshots/types.ts";
import { type FolderPlan, planRedo, planUndo } from "../../workspace/snapshots/undo-plan.ts";
import { type Content, contentOf } from "./content.ts";

const UNDO_WAIT_MS = 600_000;
const UNREAD = "It could not be read, so what changed inside it is not known.";

export interface Outcome {
  after: string;
  /** The files that changed, packages and caches aside. */
  paths: string[];
  /** How many did among those. */
  bulk: number;
  /** The size of every file that was written. */
  bytes: number;
  cut_at?: number;
}

/** All that is done with the snapshot store. It runs on a thread of its own. */
export class Snapshots {
  readonly #home: string;
  readonly #store: Store;
  /** The inode of each `.git` that this task's agent made. */
  #ownGits = new Map<string, number>();
  #heartbeat: Heartbeat | undefined;
  #undoLock: Database | undefined;
  #plans: FolderPlan[] = [];

  constructor(home: string) {
    this.#home = home;
    this.#store = new Store(home);
  }

  before(runId: string, scope: Scope): { tree: string; gap: string | null } {
    return this.#take(runId, scope, (path, { ino }) => this.#ownGits.get(path) === ino);
  }

  /** What a call has changed since `before`. `cutOff`: its process died, and this is another. */
  after(runId: string, scope: Scope, before: string, cutOff = false): Outcome {
    this.#heartbeat?.stop();
    const cut_at = cutOff ? new Heartbeat(this.#home, runId).last() : undefined;
    const gits = gitsIn(this.#store, before);
    // A person's stays theirs when the folder around it is moved.
    const theirs = new Set([...gits.values()].flatMap(({ hash, ino }) => (hash ? [] : ino)));
    const own = new Map(scope.only ? this.#ownGits : []);
    const { tree: after } = this.#take(runId, scope, (path, { ino, ctimeMs }) => {
      const wasTheirs = theirs.has(ino) || (gits.has(path) && !gits.get(path)?.hash);
      if (!wasTheirs && ctimeMs < (cut_at ?? Infinity)) own.set(path, ino);
      return own.get(path) === ino;
    });
    this.#ownGits = own;
    const files = compare(this.#store, before, after).filter(
      (each) => !isOnlyFolder(each.before, each.after) && !isUnsure(each, cut_at),
    );
    const paths = files.flatMap(({ path, group }) => (group === undefined ? path : []));
    const written = files.filter(
      ({ before, after }) => after?.kind === "file" && (!after.hash || after.hash !== before?.hash),
    );
    const bytes = written.reduce((sum, each) => sum + (each.after?.size ?? 0), 0);
    return { after, paths, bulk: files.length - paths.length, bytes, cut_at };
  }

  writers(runId: string, folder: string): string[] {
    return this.#store.writers(runId, folder);
  }

  dropWriter(runId: string): void {
    this.#store.dropWriter(runId);
  }

  /** A call is about to write. With `alone`, it may not if another run writes there, and this gives false. */
  begin(runId: string, folder: string, alone: boolean): boolean {
    if (!this.#store.addWriter(runId, folder, alone)) return false;
    this.#heartbeat ??= new Heartbeat(this.#home, runId);
    this.#heartbeat.start();
    return true;
  }

  list(
    record: ChangeRecord,
    { grouped, step, most }: { grouped: boolean; step?: StepId; most?: number },
  ): { files: ChangedFile[]; total: number } {
    const files = listChanges(this.#store, record, grouped, step);
    return { files: files.slice(0, most), total: files.length };
  }

  content(
    record: ChangeRecord,
    folder: string,
    path: string,
    step?: StepId,
  ): Record<"before" | "after", Content | null> {
    const history = historyOf(this.#store, record, folder).get(path.replace(/\/$/, ""));
    const { before = null, after = null } = (history && netChange(this.#store, history, step)) ?? {};
    return { before: contentOf(this.#store, path, before), after: contentOf(this.#store, path, after) };
  }

  /** Waits until no other undo, in any process, is at work. The lock goes with this thread. */
  lockUndo(): void {
    this.#undoLock = new Sqlite(join(snapshotFolder(this.#home), "undo.lock"), { timeout: UNDO_WAIT_MS });
    this.#undoLock.exec("BEGIN IMMEDIATE");
  }

  /** Works out an undo, and stores all that it would replace. Nothing in a workspace changes until `apply`. */
  plan(
    runIds: string[],
    record: ChangeRecord,
    what: Selection | { redo: Undo },
    limits: SnapshotLimits,
  ): { undoTrees: UndoTrees[]; steps: Step[] } {
    const store = this.#store;
    const flat = (moves: Move[], side: (move: Move) => State): string =>
      store.putTree(
        moves.flatMap((move) => (side(move) ? [{ ...(side(move) as NonNullable<State>), name: move.path }] : [])),
      );
    return store.keeping(runIds, null, () => {
      const resumed = record.undos.some(({ finished }) => !finished);
      this.#plans =
        "redo" in what ? planRedo(store, what.redo, resumed, limits) : planUndo(store, record, what, limits);
      const undoTrees = this.#plans
        .filter(({ moves }) => moves.length > 0)
        .map(({ folder, moves }) => ({
          folder,
          before: flat(moves, ({ from }) => from),
          after: flat(moves, ({ to }) => to),
        }));
      const trees = undoTrees.flatMap(({ before, after }) => [before, after]);
      return { trees, undoTrees, steps: this.#plans.flatMap(({ steps }) => steps) };
    });
  }

  apply(runId: string): UndoResult & { failed: string[] } {
    const result: ReturnType<Snapshots["apply"]> = { restored: [], conflicts: [], reasons: [], failed: [] };
    for (const { folder, moves, conflicts } of this.#plans.splice(0)) {
      const failed = new Restorer(this.#store, folder, `.holdpoint-undo-${runId.slice(0, 8)}`).apply(moves);
      const holders = new Set(moves.flatMap(({ path }) => foldersAbove(path)));
      for (const { path, from, to } of moves) {
        const [why, isFolder] = [failed.get(path), isOnlyFolder(from, to)];
        if (why) result.failed.push(path);
        if (from?.kind === "folder" && !from.hash) conflicts.set(path, UNREAD);
        // A folder that stays for the sake of other files in it is no conflict.
        if (why && !(isFolder && !to)) conflicts.set(path, why);
        if (!why && !(isFolder && holders.has(path))) result.restored.push(isFolder ? `${path}/` : path);
      }
      for (const path of [...conflicts.keys()].sort()) {
        result.conflicts.push(path);
        result.reasons.push(conflicts.get(path) ?? "");
      }
    }
    result.restored.sort();
    return result;
  }

  runs(): string[] {
    return this.#store.runs();
  }

  sweep(runIds: string[]): void {
    this.#store.sweep(runIds);
    for (const runId of runIds) new Heartbeat(this.#home, runId).remove();
  }

  close(): void {
    this.#heartbeat?.stop();
    this.#undoLock?.close();
    this.#store.close();
  }

  #take(
    runId: string,
    scope: Scope,
    isOwnGit: ConstructorParameters<typeof Snapshot>[2],
  ): { tree: string; gap: string | null } {
    return this.#store.keeping([runId], scope.only ? null : scope.folder, () => {
      const { tree, gap } = new Snapshot(this.#store, scope, isOwnGit);
      return { trees: [tree], tree, gap };
    });
  }
}
