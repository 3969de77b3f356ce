import { closeSync, constants, openSync, readdirSync, readlinkSync, readSync, type Stats } from "node:fs";
import { UNGUARDED } from "../confined/guarded.ts";
import { below, type Entry, isGitName, matchesStats, nameOf, onDisk, statsAt } from "./entry.ts";
import { PIECE_BYTES, type Store } from "./store.ts";

/** File systems round times: some to a clock tick, and some to two seconds. */
const FRESH_MS = { fine: 50, coarse: 2500 };

export interface SnapshotLimits {
  max_workspace_mb: number;
  max_total_mb: number;
}

export interface Scope {
  /** The workspace's real path. */
  folder: string;
  /** Paths from there. Without it, everything. */
  only?: readonly string[];
  limits: SnapshotLimits;
}

/** The names to look at in a folder, each with those below it. */
type Names = Map<string, Names>;

function namesOf(paths: readonly string[]): Names {
  const top: Names = new Map();
  for (const path of paths)
    path.split("/").reduce((names, name) => names.get(name) ?? names.set(name, new Map()).get(name) ?? names, top);
  return top;
}

export function listed(folder: string): string[] {
  const names = readdirSync(onDisk(folder));
  return names.some((name) => name.includes("\ufffd")) ? readdirSync(onDisk(folder), "buffer").map(nameOf) : names;
}

/** Hands a file's bytes to `put`, and gives the hash that they go by. */
export function readPieces(path: string, size: number, put: (bytes: Buffer) => string): { hash: string; size: number } {
  // A link or a pipe may have taken its place.
  const file = openSync(onDisk(path), constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const hashes: string[] = [];
    let read = 0;
    for (let full = true; full && (read < size || hashes.length === 0); ) {
      const piece = Buffer.allocUnsafe(Math.min(PIECE_BYTES, size - read));
      let filled = 0;
      for (let got = 1; got > 0 && filled < piece.length; filled += got)
        got = readSync(file, piece, filled, piece.length - filled, null);
      if (filled > 0 || read === 0) hashes.push(put(piece.subarray(0, filled)));
      read += filled;
      full = filled === PIECE_BYTES;
    }
    return { hash: read > PIECE_BYTES ? put(Buffer.from(hashes.join("\n"))) : (hashes[0] ?? ""), size: read };
  } finally {
    closeSync(file);
  }
}

/** One walk through a workspace. It follows no link, and reads only the files that differ from the last snapshot. */
export class Snapshot {
  readonly tree: string;
  /** Why something is not kept, if anything is not. */
  gap: string | null = null;
  readonly #store: Store;
  readonly #scope: Scope;
  readonly #isOwnGit: (path: string, stats: Stats) => boolean;
  readonly #room: { workspace: number; total: number };

  /** `isOwnGit` says whether the agent made a `.git`. No other is looked into. */
  constructor(store: Store, scope: Scope, isOwnGit: (path: string, stats: Stats) => boolean) {
    const { folder, only, limits } = scope;
    this.#store = store;
    this.#scope = scope;
    this.#isOwnGit = isOwnGit;
    this.#room = { workspace: limits.max_workspace_mb * 1e6, total: limits.max_total_mb * 1e6 - store.size() };
    const last = only ? undefined : store.latest(folder);
    this.tree = statsAt(folder)?.isDirectory() ? this.#folder("", last, only && namesOf(only)) : store.putTree([]);
  }

  #folder(path: string, last: string | undefined, only: Names | undefined): string {
    const before = last ? this.#store.tree(last) : [];
    const known = new Map(before.map((entry) => [entry.name, entry]));
    const names = only ? [...only.keys()] : listed(`${this.#scope.folder}/${path}`);
    const entries: Entry[] = [];
    for (const name of names.sort()) {
      const entry = this.#entry(below(path, name), name, known.get(name), only?.get(name));
      if (entry) entries.push(entry);
    }
    const same = entries.length === before.length && entries.every((entry, index) => entry === before[index]);
    return last && same ? last : this.#store.putTree(entries);
  }

  #entry(path: string, name: string, last: Entry | undefined, only: Names | undefined): Entry | null {
    const real = `${this.#scope.folder}/${path}`;
    const stats = this.#trying(path, () => statsAt(real));
    if (!stats) return null;
    const unchanged = last && !last.fresh && matchesStats(last, stats) ? last : undefined;
    if (unchanged?.kind === "file" && unchanged.hash) {
      this.#room.workspace -= stats.size;
      return unchanged;
    }
    const { size, ino, mtimeMs: mtime, ctimeMs: ctime } = stats;
    const seen = { name, mode: stats.mode & 0o7777, size, ino, mtime, ctime };
    const isGit = isGitName(name);
    if (isGit && !(stats.isDirectory() && this.#isOwnGit(path, stats))) {
      if (path.split("/").some((part) => UNGUARDED.has(part))) this.gap ??= `${path} is neither kept nor read-only`;
      return unchanged && !unchanged.hash ? unchanged : { ...seen, kind: "git" };
    }
    if (stats.isDirectory()) {
      const inner = last?.kind === "file" ? undefined : last?.hash;
      const hash = this.#trying(path, () => this.#folder(path, inner, isGit ? undefined : only));
      return unchanged && unchanged.hash === hash ? unchanged : { ...seen, kind: isGit ? "git" : "folder", hash };
    }
    if (stats.isSymbolicLink()) {
      const target = this.#trying(path, () => nameOf(readlinkSync(onDisk(real), "buffer")));
      return target === undefined ? null : unchanged?.target === target ? unchanged : { ...seen, kind: "link", target };
    }
    if (!stats.isFile()) return unchanged ?? { ...seen, kind: "other" };
    const fresh = Date.now() - ctime < (ctime % 1000 === 0 ? FRESH_MS.coarse : FRESH_MS.fine);
    const read =
      this.#fits(path, size) && this.#trying(path, () => readPieces(real, size, (bytes) => this.#store.put(bytes)));
    return read
      ? { ...seen, kind: "file", ...read, ...(fresh && { fresh }) }
      : (unchanged ?? { ...seen, kind: "file" });
  }

  #fits(path: string, size: number): boolean {
    const room = this.#room;
    const { max_workspace_mb, max_total_mb } = this.#scope.limits;
    if (size > room.workspace)
      this.gap ??= `${path} does not fit in the ${max_workspace_mb} MB that are kept of a workspace`;
    else if (size > room.total)
      this.gap ??= `snapshots have filled their ${max_total_mb} MB, which deleting old runs frees`;
    else {
      room.workspace -= size;
      room.total -= size;
      return true;
    }
    return false;
  }

  /** Undefined when the system refuses. A fault of the store itself is thrown. */
  #trying<Value>(path: string, read: () => Value): Value | undefined {
    try {
      return read();
    } catch (error) {
      const { code, syscall } = error as NodeJS.ErrnoException;
      if (!syscall) throw error;
      if (code !== "ENOENT") this.gap ??= `${path} cannot be read (${code})`;
      return undefined;
    }
  }
}
