import * as fs from "node:fs";
import { dirname } from "node:path";
import { messageOf } from "../../core/halt.ts";
import { renameSync } from "../../core/rename.ts";
import { type Entry, foldersAbove, matchesStats, onDisk, type State, statsAt } from "./entry.ts";
import { hashOf, type Store } from "./store.ts";
import { readPieces } from "./take.ts";

/** Past this many, files are not flushed one by one. Their bytes stay in the store whatever happens. */
const MOST_FLUSHED = 1000;
export const CHANGED_SINCE = "It was changed since.";
export const HOLDS_OTHERS = "It is a folder that holds other files.";

/** One path to put back. `from` is what was seen there, and is in the store. */
export interface Move {
  path: string;
  from: State;
  to: State;
}

const isFolder = (state: State): boolean => state?.kind === "folder";

/** Puts paths back in one workspace, each in one step where the system has one. It follows no link. */
export class Restorer {
  readonly #store: Store;
  readonly #root: string;
  /** A draft that a crash left behind has the same name, and goes when the undo is tried again. */
  readonly #draftName: string;
  #flush = true;

  constructor(store: Store, root: string, draftName: string) {
    this.#store = store;
    this.#root = root;
    this.#draftName = draftName;
  }

  /** Returns why each path that was left alone was. */
  apply(moves: readonly Move[]): Map<string, string> {
    this.#flush = moves.length <= MOST_FLUSHED;
    const failed = new Map<string, string>();
    const attempt = (move: Move, work: (real: string) => void): void => {
      try {
        if (!failed.has(move.path)) this.#inFolderOf(move, work);
      } catch (error) {
        const { code } = error as NodeJS.ErrnoException;
        const words = code === "ENOTEMPTY" ? HOLDS_OTHERS : `The system refused (${code}).`;
        failed.set(move.path, code ? words : messageOf(error));
      }
    };
    const outermostFirst = moves.toSorted((one, other) => (one.path < other.path ? -1 : 1));
    // A file is replaced by a rename. Anything else must first make way.
    const makesWay = ({ from, to }: Move): boolean =>
      from !== null && (!to || from.kind === "git" || to.kind === "git" || isFolder(from) !== isFolder(to));
    for (const move of outermostFirst.filter(makesWay).reverse())
      attempt(move, (real) => this.#remove(real, move.from));
    for (const move of outermostFirst) {
      const { from, to } = move;
      if (to) attempt(move, (real) => this.#place(real, makesWay(move) ? null : from, to));
    }
    return failed;
  }

  #inFolderOf({ path }: Move, work: (real: string) => void): void {
    for (const above of foldersAbove(path))
      if (!statsAt(`${this.#root}/${above}`)?.isDirectory()) throw new Error(`${above} is no longer a folder.`);
    const real = `${this.#root}/${path}`;
    const folder = onDisk(dirname(real));
    const { mode } = fs.lstatSync(folder);
    const closed = (mode & 0o200) === 0;
    if (closed) fs.chmodSync(folder, mode | 0o200);
    try {
      work(real);
    } finally {
      if (closed) fs.chmodSync(folder, mode);
    }
  }

  /** A person may have saved it since it was looked at. */
  #expect(real: string, seen: State): void {
    const stats = statsAt(real);
    const still = (entry: Entry, now: fs.Stats): boolean =>
      isFolder(entry)
        ? now.isDirectory()
        : matchesStats(entry, now) && (!entry.fresh || readPieces(real, now.size, hashOf).hash === entry.hash);
    // Removing one name of a file changes the time of its others.
    const relinked = (entry: Entry, now: fs.Stats): boolean =>
      now.isFile() && (now.mode & 0o7777) === entry.mode && readPieces(real, now.size, hashOf).hash === entry.hash;
    if (seen && stats ? !still(seen, stats) && !relinked(seen, stats) : seen || stats) throw new Error(CHANGED_SINCE);
  }

  #remove(real: string, seen: State): void {
    this.#expect(real, seen);
    if (isFolder(seen)) fs.rmdirSync(onDisk(real));
    else if (seen?.kind !== "git") fs.unlinkSync(onDisk(real));
    else this.#withDraft(real, (draft) => renameSync(onDisk(real), onDisk(draft)));
  }

  #place(real: string, seen: State, entry: Entry): void {
    if (isFolder(entry)) {
      this.#expect(real, seen);
      if (!seen) fs.mkdirSync(onDisk(real), entry.mode);
      fs.chmodSync(onDisk(real), entry.mode);
    } else
      this.#withDraft(real, (draft) => {
        this.#write(draft, entry);
        this.#expect(real, seen);
        renameSync(onDisk(draft), onDisk(real));
      });
  }

  #withDraft(real: string, work: (draft: string) => void): void {
    const draft = `${dirname(real)}/${this.#draftName}`;
    const clear = (): void => fs.rmSync(onDisk(draft), { recursive: true, force: true });
    clear();
    try {
      work(draft);
    } finally {
      clear();
    }
  }

  #write(real: string, entry: Entry): void {
    const path = onDisk(real);
    if (entry.kind === "link") fs.symlinkSync(onDisk(entry.target ?? ""), path);
    else if (entry.kind === "file") {
      const file = fs.openSync(path, "wx", 0o600);
      try {
        for (const piece of this.#store.content(entry)) fs.writeFileSync(file, piece);
        fs.fchmodSync(file, entry.mode);
        if (this.#flush) fs.fsyncSync(file);
      } finally {
        fs.closeSync(file);
      }
    } else if (entry.hash) {
      fs.mkdirSync(path);
      for (const inner of this.#store.tree(entry.hash)) this.#write(`${real}/${inner.name}`, inner);
      fs.chmodSync(path, entry.mode);
    }
  }
}
