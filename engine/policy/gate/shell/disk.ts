import { type Dirent, lstatSync, opendirSync, type Stats } from "node:fs";
import { type Budget, MAX_PATH_LENGTH } from "./limits.ts";
import { wildcard } from "./wildcard.ts";
import { hasWildcard, unescaped } from "./words.ts";

export type Kind = "folder" | "file" | "link" | "missing" | "unknown";

/** The few looks at the disk that reading one line takes, all within its budget. */
export class Disk {
  readonly #budget: Budget;
  readonly #kinds = new Map<string, Kind>();
  readonly #listings = new Map<string, Dirent[] | null>();

  constructor(budget: Budget) {
    this.#budget = budget;
  }

  kind(path: string): Kind {
    const seen = this.#kinds.get(path);
    if (seen) return seen;
    if (!this.#budget.allows("calls")) return "unknown";
    let stats: Stats | undefined;
    try {
      stats = lstatSync(path, { throwIfNoEntry: false });
    } catch {
      // What cannot be looked at here cannot be opened by the command either.
    }
    const kind = !stats ? "missing" : stats.isSymbolicLink() ? "link" : stats.isDirectory() ? "folder" : "file";
    this.#kinds.set(path, kind);
    return kind;
  }

  /** An absolute path. `x/..` is collapsed only where x is a real folder: after a link, the system goes elsewhere. */
  locate(folder: string, path: string): string {
    const kept: string[] = [];
    for (const segment of (path.startsWith("/") ? path : `${folder}/${path}`).split("/")) {
      if (segment === "" || segment === "." || (segment === ".." && kept.length === 0)) continue;
      const up = segment === ".." && kept.at(-1) !== ".." && this.#budget.allows("steps", kept.length * 10);
      if (up && this.kind(`/${kept.join("/")}`) === "folder") kept.pop();
      else kept.push(segment);
    }
    return `/${kept.join("/")}`;
  }

  /** The words that a glob becomes, or null if finding them is too much work. `**` descends, as it does in zsh. */
  expand(folder: string, pattern: string, dotfiles: boolean): string[] | null {
    if (pattern.length > MAX_PATH_LENGTH) return null;
    const segments = pattern.split("/");
    const absolute = (start: string): string => (start.startsWith("/") ? start : `${folder}/${start}`);
    let found = [""];
    for (const [index, segment] of segments.entries()) {
      const slash = index < segments.length - 1 ? "/" : "";
      if (!this.#budget.allows("steps", found.length * 10)) return null;
      if (!hasWildcard(segment)) {
        found = found.map((start) => start + unescaped(segment) + slash);
        continue;
      }
      const matches = wildcard(segment);
      const hidden = dotfiles || unescaped(segment).startsWith(".");
      const descends = segment === "**" && slash !== "";
      const next = descends ? [...found] : [];
      for (const start of found) {
        const entries = this.#list(absolute(start));
        if (!entries) return null;
        // Before version 5.2, bash lets `.*` match the parent folder.
        if (segment.startsWith(".") && matches("..")) next.push(`${start}..${slash}`);
        for (const entry of entries) {
          if (!this.#budget.allows("steps", segment.length * entry.name.length)) return null;
          if ((entry.name.startsWith(".") && !hidden) || (slash && entry.isFile()) || !matches(entry.name)) continue;
          next.push(start + entry.name + slash);
          if (descends && entry.isDirectory()) found.push(`${start}${entry.name}/`);
        }
      }
      found = next;
    }
    if (!hasWildcard(segments.at(-1) ?? "")) found = found.filter((word) => this.kind(absolute(word)) !== "missing");
    return this.#budget.allows("matches", found.length) ? found.sort() : null;
  }

  #list(folder: string): Dirent[] | null {
    if (!this.#listings.has(folder)) this.#listings.set(folder, this.#read(folder));
    return this.#listings.get(folder) ?? null;
  }

  #read(folder: string): Dirent[] | null {
    if (!this.#budget.allows("calls", 2)) return null;
    const entries: Dirent[] = [];
    try {
      // Entry by entry, because readdir would read all of a huge folder before it could be stopped.
      const open = opendirSync(folder, { bufferSize: 128 });
      try {
        for (let entry = open.readSync(); entry; entry = open.readSync()) {
          if (!this.#budget.allows("entries")) return null;
          entries.push(entry);
        }
      } finally {
        open.closeSync();
      }
    } catch {
      // The shell too finds nothing in a folder that it cannot list.
    }
    return entries;
  }
}

/** The folder that a glob starts from: its segments before the first wildcard. */
export function staticBase(pattern: string): string {
  const segments = pattern.split("/");
  const fixed = segments.slice(0, segments.findIndex(hasWildcard));
  return fixed.length === 0 ? "." : `${unescaped(fixed.join("/"))}/`;
}
