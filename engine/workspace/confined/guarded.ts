import { type Dirent, lstatSync, readdirSync, renameSync } from "node:fs";
import { join, relative } from "node:path";
import { runsUnasked } from "../autorun.ts";
import { looksSecret } from "../secrets.ts";

/** Nothing in these is a secret, or is run unasked. */
export const UNGUARDED = new Set(["node_modules", "site-packages", "__pycache__"]);

type Kind = "secret" | "git" | "autorun" | null;

/** What a confined program is kept from in a workspace, as absolute paths. */
export interface Guards {
  hide: string[];
  freeze: string[];
  /** Changes when a guarded file comes or is replaced, which a running program's confinement does not follow. */
  stamp: string;
}

function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

/** Finds a workspace's secrets, git folders, and files that other programs run unasked. It follows no links. */
export class GuardedFiles {
  readonly #root: string;
  /** Judging a name costs more than listing it. */
  readonly #kinds = new Map<string, Kind>();
  /** Secret-looking files and git folders that the agent made itself. */
  readonly #own = new Set<string>();
  #before = new Map<string, Kind>();

  constructor(root: string) {
    this.#root = root;
  }

  /** Call it before a program works. `allowed` are paths that a person has opened to it, which a git folder never is. */
  guards(allowed: readonly string[]): Guards {
    this.#before = this.#find();
    const kept = [...this.#before].filter(([path, kind]) => kind === "git" || !allowed.includes(path));
    return {
      hide: kept.flatMap(([path, kind]) => (kind === "secret" ? path : [])),
      freeze: kept.flatMap(([path, kind]) => (kind === "secret" ? [] : path)),
      stamp: kept.map(([path]) => `${path} ${lstatSync(path, { throwIfNoEntry: false })?.ino}`).join("\n"),
    };
  }

  /**
   * Call it after. Confinement guards only files that exist, so a new one that others would run is renamed to
   * NAME.held, which nothing runs. Returns their paths from the workspace.
   */
  setAside(allowed: readonly string[]): string[] {
    const fresh = [...this.#find()].filter(([path]) => !this.#before.has(path) && !allowed.includes(path));
    const harmless = fresh.filter(([path, kind]) =>
      kind === "git" ? lstatSync(path).isDirectory() : !runsUnasked(path),
    );
    for (const [path] of harmless) this.#own.add(path);
    // What lies in those has yet to be looked at.
    if (harmless.length > 0) return this.setAside(allowed);
    return fresh.map(([path]) => {
      let held = `${path}.held`;
      for (let copy = 2; lstatSync(held, { throwIfNoEntry: false }); copy++) held = `${path}.${copy}.held`;
      renameSync(path, held);
      return relative(this.#root, path);
    });
  }

  #find(): Map<string, Kind> {
    const found = new Map<string, Kind>();
    // The list grows as it is read.
    const folders = [this.#root];
    for (const folder of folders) {
      for (const entry of entriesOf(folder)) {
        const path = `${folder}/${entry.name}`;
        const isOwn = this.#own.has(path) && (entry.name !== ".git" || entry.isDirectory());
        const kind = isOwn ? null : this.#kindOf(path, entry);
        if (kind) found.set(path, kind);
        else if (entry.isDirectory() && !UNGUARDED.has(entry.name)) folders.push(path);
      }
    }
    return found;
  }

  #kindOf(path: string, entry: Dirent): Kind {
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
