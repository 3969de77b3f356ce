import { accessSync, chmodSync, constants, type Dirent, lstatSync, readdirSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { renameSync } from "../../core/rename.ts";
import { runsUnasked } from "../autorun.ts";
import { looksSecret } from "../secrets.ts";

/** Nothing in these is a secret, or is run unasked. */
export const UNGUARDED = new Set(["node_modules", "site-packages", "__pycache__"]);

/** `closed` is a folder that cannot be listed. A program could still open what is in it, so it is hidden whole. */
type Kind = "secret" | "closed" | "git" | "autorun";

/** What a confined program is kept from in a workspace, as absolute paths. */
export interface Guards {
  hide: string[];
  freeze: string[];
  /** One for each guarded file. A running program's confinement does not follow one that comes or is replaced. */
  stamps: string[];
}

/** Null for a folder that is there, and closed to us. */
function entriesOf(folder: string): Dirent[] | null {
  try {
    accessSync(folder, constants.R_OK | constants.X_OK);
    return readdirSync(folder, { withFileTypes: true });
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ENOENT" ? [] : null;
  }
}

function versionOf(path: string, time: "ctimeNs" | "birthtimeNs" = "ctimeNs"): string {
  try {
    const stats = lstatSync(path, { bigint: true });
    return `${stats.ino} ${stats[time]}`;
  } catch {
    return "";
  }
}

/** A program may have closed a folder, to keep what it put there from being set aside. */
const reopen = (folder: string): void => chmodSync(folder, lstatSync(folder).mode | 0o700);

/** Finds a workspace's secrets, git folders, and files that other programs run unasked. It follows no links. */
export class GuardedFiles {
  readonly #root: string;
  /** Judging a name costs more than listing it. */
  readonly #kinds = new Map<string, Kind | null>();
  /** Secret-looking files and git folders that the agent made itself, as it left them. */
  readonly #own = new Map<string, string>();
  #before = new Map<string, Kind>();

  constructor(root: string) {
    this.#root = root;
  }

  /** Call it before a program works. `allowed` are paths that a person has opened to it, which a git folder never is. */
  guards(allowed: readonly string[]): Guards {
    // The person may have put a real key in the agent's file.
    for (const [path, version] of this.#own) if (versionOf(path) !== version) this.#own.delete(path);
    this.#before = this.#find();
    const kept = [...this.#before].filter(([path, kind]) => kind === "git" || !allowed.includes(path));
    const hides = (kind: Kind): boolean => kind === "secret" || kind === "closed";
    return {
      hide: kept.flatMap(([path, kind]) => (hides(kind) ? path : [])),
      freeze: kept.flatMap(([path, kind]) => (hides(kind) ? [] : path)),
      // A new file often gets the number of one that was just deleted.
      stamps: kept.map(([path]) => `${path} ${versionOf(path, "birthtimeNs")}`),
    };
  }

  /**
   * Call it after. Confinement guards only files that exist, so a new one that others would run is renamed to
   * NAME.held, which nothing runs. Returns their paths from the workspace.
   */
  setAside(allowed: readonly string[]): string[] {
    const fresh = [...this.#find()].filter(([path]) => !this.#before.has(path) && !allowed.includes(path));
    const harmless = fresh.filter(([path, kind]) =>
      kind === "git" ? lstatSync(path).isDirectory() : kind === "closed" || !runsUnasked(path),
    );
    for (const [path, kind] of harmless) {
      if (kind !== "closed") this.#own.set(path, "");
      else {
        reopen(path);
        this.#before.set(path, kind);
      }
    }
    // What lies in those has yet to be looked at.
    if (harmless.length > 0) return this.setAside(allowed);
    for (const [path] of fresh) {
      let held = `${path}.held`;
      for (let copy = 2; lstatSync(held, { throwIfNoEntry: false }); copy++) held = `${path}.${copy}.held`;
      if ((lstatSync(dirname(path)).mode & 0o200) === 0) reopen(dirname(path));
      renameSync(path, held);
    }
    for (const path of this.#own.keys()) this.#own.set(path, versionOf(path));
    return fresh.map(([path]) => relative(this.#root, path));
  }

  #find(): Map<string, Kind> {
    const found = new Map<string, Kind>();
    // The list grows as it is read.
    const folders = [this.#root];
    for (const folder of folders) {
      const entries = entriesOf(folder);
      if (!entries) found.set(folder, "closed");
      for (const entry of entries ?? []) {
        const path = `${folder}/${entry.name}`;
        const isOwn = this.#own.has(path) && (entry.name !== ".git" || entry.isDirectory());
        const kind = isOwn ? null : this.#kindOf(path, entry);
        if (kind) found.set(path, kind);
        else if (entry.isDirectory() && !UNGUARDED.has(entry.name)) folders.push(path);
      }
    }
    return found;
  }

  #kindOf(path: string, entry: Dirent): Kind | null {
    const key = entry.isDirectory() ? `${path}/` : path;
    let kind = this.#kinds.get(key);
    if (kind === undefined) {
      const inside = path.slice(this.#root.length + 1);
      // A folder is closed whole only if even source code in it would be a secret.
      const isSecret = looksSecret(entry.isDirectory() ? join(inside, "a.py") : inside);
      kind = entry.name === ".git" ? "git" : isSecret ? "secret" : runsUnasked(path) ? "autorun" : null;
      this.#kinds.set(key, kind);
    }
    return kind;
  }
}
